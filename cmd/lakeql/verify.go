package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/lakeqlgo/lakeql-go/cmd/lakeql/internal/display"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/source"
)

func (a *app) verifyCommand() *cobra.Command {
	var o mirrorLine
	cmd := &cobra.Command{
		Use:   "verify --from SOURCE --tables TABLES [--schema SCHEMA]",
		Short: "Compare every value of some tables with their mirrors",
		Long: `Compare every value of some tables with their mirrors, and exit with 1 if any differs.

Changes that a mirror does not have yet are differences too, so run it while the source is quiet.`,
		Example: `  lakeql verify --from shop --tables 'public.*' --schema mirror`,
		Args:    operands(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if o.origin == "" || len(o.tables) == 0 {
				return errors.New("name the source with --from, and its tables with --tables")
			}
			a.started = true
			return a.usingBoth(cmd.Context(), o.origin, func(to, from *source.Source) error {
				comparisons, err := to.Verify(cmd.Context(), from, lakeql.Verify{Tables: o.tables, Shapes: o.shapes, Memory: a.memory})
				if err != nil {
					return err
				}
				return a.printComparisons(comparisons)
			})
		},
	}
	o.addTo(cmd.Flags())
	return cmd
}

func (a *app) printComparisons(comparisons []lakeql.Comparison) error {
	var differing []string
	for _, c := range comparisons {
		if !c.Equal {
			differing = append(differing, c.Table)
		}
		if !a.json {
			a.printComparison(c)
		}
	}
	if a.json {
		a.printJSON(map[string]any{"equal": len(differing) == 0, "tables": comparisons})
	}
	if len(differing) == 0 {
		return nil
	}
	return errs.Hint(fmt.Errorf("not equal to the source: %s", strings.Join(differing, ", ")),
		"If the source has changed since, bring the mirror up to date. Otherwise drop it, and it is copied again.")
}

func (a *app) printComparison(c lakeql.Comparison) {
	if c.Equal {
		a.say("%s equals %s: %s.", c.Table, c.From, display.Count(c.Rows, "row"))
		return
	}
	a.say("%s differs from %s: %s missing, %s extra, %s changed.", c.Table, c.From, humanize.Comma(c.Missing), humanize.Comma(c.Extra), humanize.Comma(c.Changed))
	var rows [][]string
	for _, difference := range c.Differences {
		rows = append(rows, []string{"  " + strings.ReplaceAll(difference.Kind, "_", " "), difference.Key})
	}
	a.table(rows...)
}
