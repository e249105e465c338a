package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/spf13/cobra"

	"github.com/lakeqlgo/lakeql-go/cmd/lakeql/internal/display"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/source"
)

func (a *app) scanCommand() *cobra.Command {
	var scan lakeql.Scan
	cmd := &cobra.Command{
		Use:   "scan TABLE",
		Short: "Print a table's rows",
		Example: `  lakeql scan sales --limit 10
  lakeql scan sales --output csv --as-of 2025-01-16T08:00:00Z > before.csv
  lakeql scan stats --latest-by day,campaign_id`,
		Args: operands(1, 1),
		RunE: a.withSource(func(ctx context.Context, src *source.Source, args []string) error {
			if a.rows.Limit != nil {
				scan.Limit = max(*a.rows.Limit, 1)
			}
			scan.Memory = a.memory
			reader, err := src.Scan(ctx, args[0], scan)
			if err != nil {
				return err
			}
			return a.printRows(reader)
		}),
	}
	f := cmd.Flags()
	rowFlags(cmd, &a.rows)
	f.Func("as-of", "read the table as it was at this `SNAPSHOT|TIME`", func(text string) error { return parseAsOf(text, &scan) })
	f.StringVar(&scan.Staged, "staged", "", "read the rows of the staged load with this `ID`")
	f.StringSliceVar(&scan.LatestBy, "latest-by", nil, "keep only the row loaded last for each value of these `COLUMNS`")
	cmd.MarkFlagsMutuallyExclusive("as-of", "staged")
	return cmd
}

func (a *app) queryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "query SQL",
		Short:   "Run one SQL statement on the source's engine",
		Example: `  lakeql query --source trino 'SELECT country, count(*) FROM shop.sales GROUP BY 1' --output csv`,
		Args:    operands(1, 1),
		RunE: a.withSource(func(ctx context.Context, src *source.Source, args []string) error {
			if a.dryRun {
				// A source with no SQL is left to refuse the statement.
				if can, err := src.Capabilities(ctx); err != nil || can.Query {
					return a.printReport(lakeql.Report{Steps: []string{"run the statement"}, SQL: []string{redact(args[0])}}, err)
				}
			}
			reader, err := src.Query(ctx, args[0])
			if err != nil {
				return err
			}
			return a.printRows(reader)
		}),
	}
	rowFlags(cmd, &a.rows)
	return cmd
}

func rowFlags(cmd *cobra.Command, rows *display.Rows) {
	choice(cmd, cmd.Flags(), &rows.Format, "output", "the rows' `FORMAT`: table (default), csv or jsonl", display.Aligned, display.CSV, display.JSONL)
	value(cmd.Flags(), &rows.Limit, "limit", "print at most `N` rows", optional(parseCount[int64]))
}

// printRows streams rows. With --json and no --output they are inside the one object, which ends
// with the error if reading breaks off.
func (a *app) printRows(reader array.RecordReader) error {
	defer reader.Release()
	rows := a.rows
	rows.To, rows.Terminal, a.printed = a.out, isTerminal(os.Stdout), true
	if !a.json || rows.Format != "" {
		rows.Format = cmp.Or(rows.Format, display.Aligned)
		return rows.Write(reader)
	}
	rows.Format = display.JSONItems
	_, _ = fmt.Fprintf(a.out, "{\"columns\":%s,\"rows\":[\n", encodeJSON(display.Names(reader), ""))
	err := rows.Write(reader)
	end := "]}\n"
	if err != nil {
		end = `],"error":` + encodeJSON(failureOf(err), "") + "}\n"
	}
	_, _ = a.out.WriteString(end)
	return err
}

var loadableOutput = regexp.MustCompile(`--output[ =](csv|jsonl)\b`)

// breakOff ends the CSV or JSON Lines of a failed scan or query in something that load refuses, as
// the next program of a pipeline does not see the exit code.
func (a *app) breakOff(cmd *cobra.Command, args []string) {
	// After a wrong flag, the parser has not seen those that follow.
	asked := !a.started && loadableOutput.MatchString(strings.Join(args, " ")+" --output="+os.Getenv("LAKEQL_OUTPUT"))
	loadable := asked || a.rows.Format == display.CSV || a.rows.Format == display.JSONL
	if !loadable || cmd.Flags().Lookup("output") == nil || isTerminal(os.Stdout) {
		return
	}
	a.printed = true
	_, _ = a.out.WriteString(rows.BrokenOff)
}
