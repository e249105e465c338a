package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"golang.org/x/term"

	"github.com/lakeqlgo/lakeql-go/cmd/lakeql/internal/display"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// The functions here return no error: a.out keeps the first one, and run reports it.

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// notify prints notices to standard error.
func notify(notices ...string) {
	for _, notice := range noticesOf(notices) {
		fmt.Fprintln(os.Stderr, "lakeql:", display.Escape(notice))
	}
}

// say prints one line of a result.
func (a *app) say(format string, args ...any) {
	_, _ = fmt.Fprintln(a.out, display.Escape(fmt.Sprintf(format, args...)))
}

func (a *app) table(rows ...[]string) { _ = display.Table(a.out, rows...) }

func (a *app) printJSON(object any) {
	a.printed = true
	_, _ = a.out.WriteString(encodeJSON(object, "") + "\n")
}

// encodeJSON also escapes the control characters that JSON allows and a terminal obeys.
func encodeJSON(object any, indent string) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(object); err != nil {
		return encodeJSON(map[string]failure{"error": failureOf(err)}, indent)
	}
	return display.EscapeLines(strings.TrimSpace(text.String()))
}

// list makes a nil slice [] in JSON.
func list[S ~[]E, E any](items S) S { return append(S{}, items...) }

// printResult prints what a load or a publish did. Rejects is where skipped rows went, or "".
func (a *app) printResult(result lakeql.Result, rejects string) {
	if a.json {
		result.Tables, result.Notices = list(result.Tables), noticesOf(result.Notices)
		a.printJSON(struct {
			lakeql.Result
			DryRun bool `json:"dry_run"`
		}{result, a.dryRun})
		return
	}
	switch result.Status {
	case lakeql.AlreadyLoaded:
		a.say("Already loaded; nothing changed.")
	case lakeql.NothingToDo:
		a.say("Nothing to do; nothing changed.")
	case lakeql.Staged:
		a.say("Staged: %s. `lakeql publish` commits the load.", rowCounts(result))
	case lakeql.Planned:
		a.say("Dry run; nothing changed. The input passed its checks: %s.", plannedCounts(result))
	default:
		a.say("Committed: %s.", rowCounts(result))
	}
	var facts [][]string
	for _, table := range result.Tables {
		facts = append(facts, []string{"  table", table.Table + " in " + table.Location})
	}
	if result.Strategy != "" {
		facts = append(facts, []string{"  strategy", fmt.Sprintf("%s, by %s", result.Strategy, result.WriteStrategy)})
	}
	if rejects != "" {
		facts = append(facts, []string{"  rejects", rejects})
	}
	if result.LoadID != "" {
		result.LoadIDs = []string{result.LoadID}
	}
	for _, id := range result.LoadIDs {
		facts = append(facts, []string{"  load id", id})
	}
	a.table(facts...)
	if result.Plan != nil {
		a.printPlan(result.Plan)
	}
}

func plannedCounts(result lakeql.Result) string {
	counts := display.Count(result.RowsWritten, "row") + " to write, "
	if result.Strategy == lakeql.SCD2 {
		counts += humanize.Comma(result.RowsDeleted) + " to close, "
	} else if result.RowsDeleted > 0 {
		counts += humanize.Comma(result.RowsDeleted) + " to delete, "
	}
	return counts + humanize.Comma(result.RowsRejected) + " rejected"
}

func rowCounts(result lakeql.Result) string {
	counts := display.Count(result.RowsWritten, "row") + " written"
	if result.Strategy == lakeql.SCD2 {
		counts = display.Count(result.RowsWritten, "version") + " added, " + humanize.Comma(result.RowsDeleted) + " closed"
	} else if result.RowsDeleted > 0 {
		counts += ", " + display.Count(result.RowsDeleted, "row") + " deleted"
	}
	if result.RowsRejected > 0 {
		counts += ", " + display.Count(result.RowsRejected, "row") + " rejected"
	}
	return counts
}

func (a *app) printPlan(plan *lakeql.Plan) {
	if len(plan.Columns) > 0 {
		a.say("")
		a.printColumns(plan.Columns)
	}
	a.say("")
	if len(plan.Partitioning) > 0 {
		a.say("Partitioned by %s.", plan.Partitioning)
	}
	a.say("The plan:")
	a.printSteps(plan.Steps)
	a.printSQL(plan.SQL)
}

func (a *app) printColumns(columns schema.Schema) {
	rows := [][]string{{"column", "type"}}
	for _, column := range columns {
		row := []string{column.Name, column.Type.String()}
		if column.Required {
			row = append(row, "required")
		}
		rows = append(rows, row)
	}
	a.table(rows...)
}

// printSteps prints each step as a sentence.
func (a *app) printSteps(steps []string) {
	for _, step := range steps {
		first, size := utf8.DecodeRuneInString(step)
		a.say("  %c%s.", unicode.ToUpper(first), strings.TrimSuffix(step[size:], "."))
	}
}

func (a *app) printSQL(statements []string) {
	for _, statement := range statements {
		_, _ = fmt.Fprintf(a.out, "\n%s;\n", display.EscapeLines(strings.TrimRight(statement, "; \n")))
	}
}

// printReport prints what a command did to a table, and in a dry run its SQL too.
func (a *app) printReport(report lakeql.Report, err error) error {
	switch {
	case err != nil:
	case a.json:
		report.Tables, report.Steps = list(report.Tables), list(report.Steps)
		a.printJSON(struct {
			lakeql.Report
			DryRun bool `json:"dry_run"`
		}{report, a.dryRun})
	case a.dryRun:
		a.say("Dry run; nothing changed. The plan:")
		a.printSteps(report.Steps)
		a.printSQL(report.SQL)
	case len(report.Steps) == 0:
		a.say("Nothing to do for %s.", strings.Join(report.Tables, " and "))
	default:
		a.say("Done:")
		a.printSteps(report.Steps)
	}
	return err
}
