package main

import (
	"github.com/spf13/pflag"
)

func (o *loadFlags) inputFlags(f *pflag.FlagSet) {
	in := &o.input
	f.StringVar(&in.Format, "format", "", "the input's `FORMAT`, where it does not show: csv, tsv, json, jsonl, parquet, arrow, avro or xlsx")
	f.StringVar(&in.Delimiter, "delimiter", "", "the `CHARACTER` between cells, or tab, or \\x01")
	f.StringVar(&in.Quote, "quote", "", "the `CHARACTER` that encloses cells, or none")
	f.StringVar(&in.Escape, "escape", "", "backslash, for text in the `STYLE` of PostgreSQL's COPY and MySQL's OUTFILE")
	value(f, &in.SkipRows, "skip-rows", "skip `N` lines above the header", optional(parseCount[int]))
	value(f, &in.SkipFooter, "skip-footer", "skip the last `N` lines; 0 keeps every row, totals too", optional(parseCount[int]))
	f.BoolVar(&in.NoHeader, "no-header", false, "take the first row as data")
	f.StringVar(&in.Decimal, "decimal", "", "the decimal `MARK`: . or ,")
	f.StringVar(&in.DateFormat, "date-format", "", "how dates are written, as a `FORMAT` such as %d/%m/%Y or dmy")
	f.StringArrayVar(&in.Null, "null", nil, "a `TEXT` that is null in every column; may be repeated")
	f.StringVar(&in.Encoding, "encoding", "", "the text's `ENCODING`, such as windows-1252 (default UTF-8)")
	f.StringVar(&in.Sheet, "sheet", "", "the `NAME` of a workbook's sheet (default the first)")
	f.StringVar(&in.Records, "records", "", "the `PATH` of the array that holds a JSON file's records, such as data.items")
}
