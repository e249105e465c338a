package main

import (
	"os"
	"strings"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
)

// redact blanks the secrets out of an error or a notice. The sources know their own secrets; this
// adds those that were typed where none belongs. Rows never pass through it.
func redact(message string) string {
	var settings []string
	for i, arg := range os.Args[1:] {
		// The values of these flags start with a column's name, which may be "token" or "password".
		if before := os.Args[i]; before != "--type" && before != "--rename" {
			settings = append(settings, arg)
		}
	}
	for _, variable := range os.Environ() {
		if strings.HasPrefix(variable, "LAKEQL_") {
			settings = append(settings, variable)
		}
	}
	return errs.Redact(message, errs.SecretsIn(settings...)...)
}
