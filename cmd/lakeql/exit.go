package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lakeqlgo/lakeql-go/cmd/lakeql/internal/display"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

const (
	exitFailed  = 1
	exitUsage   = 2
	exitRefused = 3
	exitUnknown = 4
)

// kinds gives each kind of error its name in JSON and its exit code.
var kinds = []struct {
	kind error
	name string
	code int
}{
	{lakeql.ErrOutcomeUnknown, "outcome_unknown", exitUnknown},
	{lakeql.ErrValidation, "validation", exitRefused},
	{lakeql.ErrConfig, "config", exitUsage},
	{lakeql.ErrUnsupported, "unsupported", exitUsage},
	{lakeql.ErrNotFound, "not_found", exitFailed},
	{lakeql.ErrAuth, "auth", exitFailed},
	{lakeql.ErrQuery, "query", exitFailed},
	{lakeql.ErrNetwork, "network", exitFailed},
	{lakeql.ErrTimeout, "timeout", exitFailed},
	{lakeql.ErrCancelled, "cancelled", exitFailed},
	{lakeql.ErrConflict, "conflict", exitFailed},
}

// failure is an error as --json shows it.
type failure struct {
	Kind     string         `json:"kind"`
	Message  string         `json:"message"`
	Hint     string         `json:"hint,omitempty"`
	Option   string         `json:"option,omitempty"`
	Row      *lakeql.BadRow `json:"row,omitempty"`
	ExitCode int            `json:"exit_code"`
}

func failureOf(err error) failure {
	typed := errs.Typed(err)
	f := failure{
		Kind:     "other",
		Message:  redact(withFlags(typed.Message)),
		Hint:     redact(withFlags(typed.Hint)),
		Row:      typed.Row,
		ExitCode: exitFailed,
	}
	if typed.Option != "" {
		f.Option = flagFor(typed.Option)
	}
	for _, k := range kinds {
		if errors.Is(typed.Kind, k.kind) {
			f.Kind, f.ExitCode = k.name, k.code
		}
	}
	return f
}

// loadError is the failure of a load or a publish, with what that had done by then.
type loadError struct {
	error
	result lakeql.Result
	// partial marks a stream that has committed some of its batches.
	partial bool
}

func (e loadError) Unwrap() error { return e.error }

// fail prints an error, and returns its exit code.
func (a *app) fail(err error) int {
	f := failureOf(err)
	report := struct {
		LoadID      string   `json:"load_id,omitempty"`
		Error       failure  `json:"error"`
		RowsWritten int64    `json:"rows_written,omitempty"`
		Notices     []string `json:"notices,omitempty"`
	}{LoadID: errs.Typed(err).LoadID, Error: f}

	advice := f.Hint
	if load, ok := errors.AsType[loadError](err); ok {
		report.Notices = noticesOf(load.result.Notices)
		report.LoadID = cmp.Or(report.LoadID, load.result.LoadID)
		if load.partial {
			report.RowsWritten = load.result.RowsWritten
		} else if f.ExitCode != exitUnknown && !strings.Contains(advice, "Nothing was") {
			advice = strings.TrimSpace("Nothing was written. " + advice)
		}
	}
	// Drivers and the flag parser indent with tabs, which would be spelled out.
	lines := []string{"lakeql: " + strings.ReplaceAll(strings.TrimSpace(f.Message), "\n\t", "\n  ")}
	if advice != "" {
		lines = append(lines, advice)
	}
	if report.LoadID != "" && f.ExitCode != exitUsage {
		lines = append(lines, "Load id: "+report.LoadID)
	}
	if a.json && !a.printed {
		a.printJSON(report)
	}
	_ = a.out.Flush() // Rows that were printed come before the error; a failure here may be that error.
	fmt.Fprintln(os.Stderr, display.EscapeLines(strings.Join(lines, "\n")))
	return f.ExitCode
}

func usageError(cmd *cobra.Command, err error) error {
	message := err.Error()
	if strings.HasPrefix(message, "unknown shorthand flag") { // the rest may be a password, as in -pPASSWORD
		message, _, _ = strings.Cut(message, " in -")
	}
	return errs.Hint(errs.Config("%s", redact(message)), "See `%s --help`.", cmd.CommandPath())
}
