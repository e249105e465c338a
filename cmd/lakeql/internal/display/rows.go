package display

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/internal/value/render"
)

// Format is a way to write rows.
type Format string

// The formats.
const (
	Aligned Format = "table"
	CSV     Format = "csv"
	JSONL   Format = "jsonl"
	// JSONItems is the inside of a JSON array.
	JSONItems Format = "json"
	Parquet   Format = "parquet"
	// Arrow is the IPC stream format, and ArrowFile the IPC file format.
	Arrow     Format = "arrow"
	ArrowFile Format = "arrow file"
)

// Rows writes rows as they arrive, in bounded memory.
type Rows struct {
	To     io.Writer
	Format Format
	// Terminal escapes control characters in the formats that otherwise keep every byte.
	Terminal bool
	// Limit is the most rows to write; nil means all.
	Limit *int64
	// File is where the rows go in place of the standard output, if anywhere. The caller opens it.
	File string
}

// Names returns the names of a reader's columns.
func Names(reader array.RecordReader) []string {
	names := []string{}
	for _, field := range reader.Schema().Fields() {
		names = append(names, field.Name)
	}
	return names
}

// Write writes the rows of reader. After a failure, text that it wrote ends with a whole row.
func (r Rows) Write(ctx context.Context, reader array.RecordReader) error {
	names := Names(reader)
	switch r.Format {
	case Parquet:
		return r.parquet(ctx, reader)
	case Arrow, ArrowFile:
		return r.arrow(reader)
	case Aligned:
		return r.aligned(reader, names)
	case CSV:
		if err := r.text(render.CSVHeader(nil, names)); err != nil {
			return err
		}
		return r.lines(ctx, reader, func(dst []byte, record arrow.RecordBatch, _ int) []byte { return render.CSV(dst, record) })
	case JSONItems:
		return r.lines(ctx, reader, jsonItems)
	}
	return r.lines(ctx, reader, func(dst []byte, record arrow.RecordBatch, _ int) []byte { return render.JSONLines(dst, record, "") })
}

// jsonItems puts a comma before each row but the very first.
func jsonItems(dst []byte, record arrow.RecordBatch, number int) []byte {
	dst = render.JSONLines(dst, record, ",")
	if number == 0 {
		return slices.Delete(dst, 0, 1)
	}
	return dst
}

func (r Rows) text(lines []byte) error {
	if r.Terminal {
		lines = []byte(EscapeLines(string(lines)))
	}
	_, err := r.To.Write(lines)
	return err
}

func (r Rows) each(reader array.RecordReader, visit func(record arrow.RecordBatch, row int) error) error {
	return r.batches(reader, func(record arrow.RecordBatch) error {
		for row := range int(record.NumRows()) {
			if err := visit(record, row); err != nil {
				return err
			}
		}
		return nil
	})
}

// aligned takes the columns' widths from the first rows, so that it need not hold them all.
func (r Rows) aligned(reader array.RecordReader, names []string) error {
	const sampleRows, sampleBytes = 1000, 4 << 20
	sample, held := [][]string{names}, 0
	var widths grid
	err := r.each(reader, func(record arrow.RecordBatch, row int) error {
		cells := make([]string, record.NumCols())
		for i, column := range record.Columns() {
			cells[i] = shown(column, row)
			held += len(cells[i])
		}
		if widths != nil {
			return widths.write(r.To, cells)
		}
		if sample = append(sample, cells); len(sample) < sampleRows && held < sampleBytes {
			return nil
		}
		widths = newGrid(sample)
		return widths.write(r.To, sample...)
	})
	if widths == nil && len(names) > 0 && (err == nil || len(sample) > 1) {
		return cmp.Or(err, Table(r.To, sample...))
	}
	return err
}

// shown quotes the text that a reader of the table could take for null, or would not see.
func shown(column arrow.Array, row int) string {
	if column.IsNull(row) {
		return "NULL"
	}
	text := string(render.Text(nil, column, row))
	if text == "" || text == "NULL" || text != strings.TrimSpace(text) {
		return `"` + text + `"`
	}
	return text
}
