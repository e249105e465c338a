package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/lakeqlgo/lakeql-go/cmd/lakeql/internal/display"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
)

// outcome is how one of several pieces of work ended.
type outcome struct {
	Name   string   `json:"name"`
	Status string   `json:"status"`
	Result any      `json:"result,omitempty"`
	Error  *failure `json:"error,omitempty"`
	LoadID string   `json:"load_id,omitempty"`

	summary string
}

// outcomeOf also prints the error, if there is one.
func outcomeOf(name, status, summary string, result any, err error) outcome {
	if err == nil {
		return outcome{Name: name, Status: status, Result: result, summary: summary}
	}
	f := failureOf(err)
	fmt.Fprintln(os.Stderr, display.EscapeLines(strings.TrimSpace("lakeql: "+name+": "+f.Message+"\n"+f.Hint)))
	return outcome{Name: name, Status: "failed", Error: &f, LoadID: errs.Typed(err).LoadID, summary: fmt.Sprintf("exit code %d", f.ExitCode)}
}

// printOutcomes prints the summary, and returns an error with the highest exit code, if any failed.
func (a *app) printOutcomes(noun string, outcomes []outcome) error {
	var failed []string
	gravest := failure{}
	rows := [][]string{{noun, "status", "result"}}
	for _, o := range outcomes {
		rows = append(rows, []string{o.Name, o.Status, o.summary})
		if o.Error == nil {
			continue
		}
		failed = append(failed, o.Name)
		if o.Error.ExitCode > gravest.ExitCode {
			gravest = *o.Error
		}
	}
	if a.json {
		a.printJSON(map[string]any{noun + "s": outcomes, "failed": len(failed), "exit_code": gravest.ExitCode, "dry_run": a.dryRun})
	} else {
		if a.dryRun {
			a.say("Dry run; nothing changed.")
		}
		a.table(rows...)
	}
	if len(failed) == 0 {
		return nil
	}
	var kind error
	for _, k := range kinds {
		if k.name == gravest.Kind {
			kind = k.kind
		}
	}
	return errs.New(kind, "%d of %s failed: %s", len(failed), display.Count(int64(len(outcomes)), noun), strings.Join(failed, ", "))
}
