package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lakeqlgo/lakeql-go/cmd/lakeql/internal/display"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/source"
)

func (a *app) listSchemasCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list-schemas",
		Short:   "List the source's schemas",
		Example: "  lakeql list-schemas --source trino",
		Args:    operands(0, 0),
		RunE: a.withSource(func(ctx context.Context, src *source.Source, _ []string) error {
			names, err := src.Schemas(ctx)
			return a.printNames("schemas", names, err)
		}),
	}
}

func (a *app) listCommand(what string, listing func(*source.Source, context.Context, string) ([]string, error)) *cobra.Command {
	return &cobra.Command{
		Use:     "list-" + what + " [SCHEMA]",
		Short:   "List the " + what + " of one schema, or of all",
		Example: "  lakeql list-" + what + " shop",
		Args:    operands(0, 1),
		RunE: a.withSource(func(ctx context.Context, src *source.Source, args []string) error {
			names, err := listing(src, ctx, append(args, a.settings.Schema)[0])
			return a.printNames(what, names, err)
		}),
	}
}

func (a *app) printNames(what string, names []string, err error) error {
	if err != nil {
		return err
	}
	if a.json {
		a.printJSON(map[string]any{what: list(names)})
		return nil
	}
	for _, name := range names {
		a.say("%s", name)
	}
	return nil
}

func (a *app) capabilitiesCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "capabilities",
		Short:   "Print what the source can do, and what it cannot promise",
		Example: "  lakeql capabilities --source hive",
		Args:    operands(0, 0),
		RunE: a.withSource(func(ctx context.Context, src *source.Source, _ []string) error {
			can, err := src.Capabilities(ctx)
			if err != nil {
				return err
			}
			if a.json {
				a.printJSON(can)
			} else {
				a.printCapabilities(can)
			}
			return nil
		}),
	}
}

func (a *app) printCapabilities(can lakeql.Capabilities) {
	fact := func(name string, holds bool) []string {
		if holds {
			return []string{name, "yes"}
		}
		return []string{name, "no"}
	}
	a.table([]string{"type", can.Type}, fact("read-only", can.ReadOnly), fact("query", can.Query),
		fact("views", can.Views), fact("time travel", can.TimeTravel), fact("rollback", can.Rollback))
	for _, path := range can.Paths {
		rows := [][]string{
			{"write strategy", string(path.WriteStrategy)},
			{"  load strategies", strings.ReplaceAll(strings.Trim(fmt.Sprint(path.Strategies), "[]"), " ", ", ")},
			fact("  atomic loads", path.Atomic),
			fact("  atomic T_all and T_latest", path.AtomicPair),
			fact("  atomic schema change", path.AtomicSchemaChange),
			fact("  concurrent writers", path.ConcurrentWriters),
			fact("  staging", path.Stage),
		}
		for _, limit := range path.Limits {
			rows = append(rows, []string{"  limit", limit})
		}
		a.say("")
		a.table(rows...)
	}
}

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "doctor",
		Short:   "Try the source's storage, catalog and engine, and say what to fix",
		Example: "  lakeql doctor --lake s3://data/lake --catalog postgres://lakeql@db/catalog",
		Args:    operands(0, 0),
		RunE: a.withSource(func(ctx context.Context, src *source.Source, _ []string) error {
			checks := src.Doctor(ctx)
			var failed []string
			for i, check := range checks {
				if !check.OK {
					checks[i].Detail, checks[i].Hint = redact(check.Detail), redact(check.Hint)
					failed = append(failed, check.Name)
				}
			}
			if a.json {
				a.printJSON(map[string]any{"ok": failed == nil, "checks": list(checks)})
			} else {
				a.printChecks(checks)
			}
			if failed != nil {
				return fmt.Errorf("%s failed: %s", display.Count(int64(len(failed)), "check"), strings.Join(failed, ", "))
			}
			return nil
		}),
	}
}

func (a *app) printChecks(checks []lakeql.Check) {
	for _, check := range checks {
		mark := "FAIL"
		if check.OK {
			mark = "ok"
		}
		text := check.Name + ": " + check.Detail + "\n" + check.Hint
		for line := range strings.Lines(strings.TrimSpace(text)) {
			a.say("%-4s  %s", mark, strings.TrimSuffix(line, "\n"))
			mark = ""
		}
	}
}
