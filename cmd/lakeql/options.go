package main

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
)

// flagOf has the flags that are not simply the field's name in lower case, with dashes.
var flagOf = map[string]string{
	"Load.ID": "load-id", "Load.Types": "type", "Load.Columns": "endpoint", "Load.MaxShrinkPercent": "max-shrink",
	"Load.MinRows": "expect-rows", "Load.MaxRows": "expect-rows", "Alter.Types": "type", "Alter.Renames": "rename",
	"Load.Renames": "rename", "Load.Units": "unit", "Load.TableProperties": "table-property", "Alter.TableProperties": "table-property",
	"From.Table": "from-table", "From.LookBackBy": "look-back", "Replicate.Shapes": "type",
	"Rollback.Snapshot": "to", "Config.Endpoint": "s3-endpoint",
}

var (
	wordStart   = regexp.MustCompile(`([a-z])([A-Z])`)
	commandCall = regexp.MustCompile("`Source\\.(\\w+)([^`]*?) with ")
)

// flagFor spells one of the library's options as the command line does.
func flagFor(option string) string {
	_, name, _ := strings.Cut(option, ".")
	return "--" + cmp.Or(flagOf[option], strings.ToLower(wordStart.ReplaceAllString(name, "$1-$2")))
}

// withFlags spells the options and the commands in one of the library's messages as the command line does.
func withFlags(message string) string {
	message = commandCall.ReplaceAllStringFunc(message, func(call string) string {
		parts := commandCall.FindStringSubmatch(call)
		return "`lakeql " + strings.ToLower(parts[1]) + parts[2] + " "
	})
	return errs.Respell(strings.ReplaceAll(message, "a reader that waits for the program", "--exec 'COMMAND'"), flagFor)
}

// noticesOf returns the library's notices as they are printed.
func noticesOf(notices []string) (shown []string) {
	for _, notice := range notices {
		shown = append(shown, redact(withFlags(notice)))
	}
	return shown
}
