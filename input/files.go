// Package input makes the rows of a load from files, byte streams, Arrow readers and Go values.
//
// No value changes on the way in: a value that does not fit its column is a bad row, and text that
// reads two ways is refused until an option settles it.
package input

import (
	"io"

	"github.com/lakeqlgo/lakeql-go/internal/input/files"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// Options overrides what lakeql finds out from the files themselves. The zero value suits most.
// A wrong option fails the load with [lakeql.ErrConfig].
type Options struct {
	// Format is csv, tsv, json, jsonl, parquet, arrow, avro or xlsx. By default a file's first bytes and its
	// name tell. gzip and zstd are always undone.
	Format string
	// Delimiter is the ASCII character between cells; "tab" and `\t` mean a tab, and `\x01` that byte.
	// By default it is whichever of comma, semicolon, tab, pipe and \x01 the file uses.
	Delimiter string
	// Quote is the ASCII character that encloses cells, or "none" if quotes are plain text. By default
	// it is the double quote, and a file is refused if its quotes seem to swallow rows.
	Quote string
	// Escape is "backslash" for text in which \n is a line end, \N null, and \, a comma, as PostgreSQL's
	// COPY, MySQL's OUTFILE and Redshift's UNLOAD write it.
	Escape string
	// SkipRows is the number of lines, or of a sheet's rows, above the header: new(2), say. By default
	// title rows are found, and skipped with a notice.
	SkipRows *int
	// SkipFooter is the number of lines to leave out at the end of each file; new(0) keeps every row.
	// By default totals that add up are left out, and other footers are refused.
	SkipFooter *int
	// NoHeader makes the first row data. The columns are then column_1, column_2, and so on.
	NoHeader bool
	// Decimal is the decimal mark, "." or ",". The other one may then separate thousands.
	Decimal string
	// DateFormat says how dates that are not ISO 8601 are written: "%d/%m/%Y", "MM/DD/YY" or "dmy".
	DateFormat string
	// Null lists texts that are null in every column.
	Null []string
	// Encoding names the text's encoding, such as "windows-1252". The default is UTF-8, or UTF-16 after
	// a byte-order mark.
	Encoding string
	// Sheet names a workbook's sheet. The default is the first visible one that has cells.
	Sheet string
	// Records is the path of the array that holds a JSON file's records: "Records" or "data.items".
	Records string
	// Storage says how to reach inputs that are URLs.
	Storage storage.Config
}

// Files returns the rows of files, folders, zip and tar archives, patterns such as "logs/**/*.csv.gz",
// and s3://, abfss:// and sftp:// URLs, in the order given. Within a folder, an archive or a pattern,
// files go by name, and hidden files, temporary files and markers such as _SUCCESS are left out. Each
// real file is read once. Folders such as day=2025-03-01 in a file's path are columns, unless the file
// has them.
func Files(paths ...string) lakeql.Input { return Options{}.Files(paths...) }

// Stream returns the rows in a stream of bytes. A stream is read once, so its types are inferred
// from its start, and a later value that needs another type fails the load.
func Stream(bytes io.Reader) lakeql.Input { return Options{}.Stream(bytes) }

// Files is like the function [Files], with these options.
func (o Options) Files(paths ...string) lakeql.Input {
	return rows.InputOf(files.Files(files.Settings(o), paths))
}

// Stream is like the function [Stream], with these options.
func (o Options) Stream(bytes io.Reader) lakeql.Input {
	return rows.InputOf(files.Stream(files.Settings(o), bytes))
}
