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
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/source"
)

func (a *app) scanCommand() *cobra.Command {
	var scan lakeql.Scan
	cmd := &cobra.Command{
		Use:   "scan TABLE",
		Short: "Print a table's rows, or write them to a file",
		Example: `  lakeql scan sales --limit 10
  lakeql scan sales --where "country = 'DE'" --select day,amount --to germany.parquet
  lakeql scan sales --output csv --as-of 2025-01-16T08:00:00Z > before.csv
  lakeql scan stats --latest-by day,campaign_id`,
		Args: operands(1, 1),
		RunE: a.withSource(func(ctx context.Context, src *source.Source, args []string) error {
			if a.rows.Limit != nil {
				scan.Limit = max(*a.rows.Limit, 1)
			}
			scan.Memory = a.memory
			return a.deliver(ctx, func() (array.RecordReader, error) { return src.Scan(ctx, args[0], scan) })
		}),
	}
	f := cmd.Flags()
	rowFlags(cmd, &a.rows)
	f.StringVar(&scan.Where, "where", "", "keep the rows that meet this `CONDITION`, such as \"country = 'DE'\"")
	f.StringSliceVar(&scan.Select, "select", nil, "read only these `COLUMNS`, in this order")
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
			return a.deliver(ctx, func() (array.RecordReader, error) { return src.Query(ctx, args[0]) })
		}),
	}
	rowFlags(cmd, &a.rows)
	return cmd
}

func rowFlags(cmd *cobra.Command, rows *display.Rows) {
	choice(cmd, cmd.Flags(), &rows.Format, "output", "the rows' `FORMAT`: table (default), csv, jsonl, parquet or arrow",
		display.Aligned, display.CSV, display.JSONL, display.Parquet, display.Arrow)
	cmd.Flags().StringVar(&rows.File, "to", "", "write the rows to this `FILE` or URL, whole or not at all; its name may tell the format")
	value(cmd.Flags(), &rows.Limit, "limit", "print at most `N` rows", optional(parseCount[int64]))
}

// deliver reads rows once it knows that they have a place to go.
func (a *app) deliver(ctx context.Context, read func() (array.RecordReader, error)) (err error) {
	var file *export
	if a.rows.File != "" {
		file, err = a.newExport()
	} else if a.rows.Format.Binary() && isTerminal(os.Stdout) {
		err = errs.Hint(errs.Config("--output %s is not text, and this is a terminal", a.rows.Format), "Name a file with --to, or redirect the output.")
	}
	if err != nil {
		return err
	}
	reader, err := read()
	if err != nil {
		return err
	}
	defer reader.Release()
	if file == nil {
		return a.printRows(ctx, reader)
	}
	count, err := file.write(ctx, reader, a.dryRun)
	if err == nil {
		a.printExported(count)
	}
	return err
}

// printRows streams rows. With --json and no --output they are inside the one object, which ends
// with the error if reading breaks off.
func (a *app) printRows(ctx context.Context, reader array.RecordReader) error {
	printer := a.rows
	printer.To, printer.Terminal, a.printed = a.out, isTerminal(os.Stdout), true
	if !a.json || printer.Format != "" {
		printer.Format = cmp.Or(printer.Format, display.Aligned)
		return printer.Write(ctx, reader)
	}
	printer.Format = display.JSONItems
	_, _ = fmt.Fprintf(a.out, "{\"columns\":%s,\"rows\":[\n", encodeJSON(display.Names(reader), ""))
	err := printer.Write(ctx, reader)
	end := "]}\n"
	if err != nil {
		end = `],"` + rows.BrokenOffKey + `":true,"error":` + encodeJSON(failureOf(err), "") + "}\n"
	}
	_, _ = a.out.WriteString(end)
	return err
}

var loadableOutput = regexp.MustCompile(`--output[ =](csv|jsonl|parquet|arrow)\b`)

// breakOff ends the loadable output of a failed scan or query in something that load refuses, as
// the next program of a pipeline does not see the exit code.
func (a *app) breakOff(cmd *cobra.Command, args []string) {
	// After a wrong flag, the parser has not seen those that follow.
	asked := !a.started && loadableOutput.MatchString(strings.Join(args, " ")+" --output="+os.Getenv("LAKEQL_OUTPUT"))
	loadable := asked || a.rows.Format == display.CSV || a.rows.Format == display.JSONL || a.rows.Format.Binary()
	if !loadable || a.rows.File != "" || cmd.Flags().Lookup("output") == nil || isTerminal(os.Stdout) {
		return
	}
	a.printed = true
	_, _ = a.out.WriteString(rows.BrokenOff)
}
