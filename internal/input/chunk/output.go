package chunk

import (
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/value/cell"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// A batch ends at whichever of these it reaches first.
const (
	batchRows  = 4096
	batchCells = 512 << 10
	batchBytes = 1 << 20
)

// Output gathers one goroutine's rows into batches.
type Output struct {
	Target schema.Schema
	Rule   *cell.Rule
	Record *cell.Record
	// Emit takes each batch.
	Emit func(rows.Batch) error
	// Unforeseen decides on a misfit that a look at the whole input might remove. It returns the error
	// that ends the pass, or nil for a bad row.
	Unforeseen func(file string, line int64, misfit *cell.Misfit) error
	Notice     func(text string)

	chunk    *Chunk
	original func(record []byte) []byte
	spans    []span
	bad      []rows.Bad
	most     int
}

type span struct{ start, end int32 }

// NewOutput returns an output whose functions are still to be set.
func NewOutput(target schema.Schema, rule *cell.Rule) *Output {
	return &Output{Target: target, Rule: rule, Record: cell.NewRecord(target, rule),
		most: min(batchRows, max(batchCells/max(countFields(target), 1), 64))}
}

func countFields(fields schema.Schema) int {
	count := len(fields)
	for _, field := range fields {
		count += countFields(field.Type.Fields)
	}
	return count
}

// Start begins a chunk. Original turns a record's text into what [rows.Origin] asks for.
func (o *Output) Start(c *Chunk, original func(record []byte) []byte) {
	o.chunk, o.original = c, original
}

// Rows returns how many rows the batch has, which is also the number of the next.
func (o *Output) Rows() int { return len(o.spans) }

// Room returns how many more rows the batch takes.
func (o *Output) Room() int {
	if n := len(o.spans); n > 0 && o.spans[n-1].end-o.spans[0].start >= batchBytes {
		return 0
	}
	return o.most - len(o.spans)
}

// Add adds the row whose record lies there in the chunk.
func (o *Output) Add(start, end int) { o.spans = append(o.spans, span{int32(start), int32(end)}) }

// Reject marks a row that has been added as bad, or else ends the pass.
func (o *Output) Reject(row int, misfit *cell.Misfit) error {
	if misfit.Cause != cell.WrongValue {
		file, line := o.Place(row)
		if err := o.Unforeseen(file, line, misfit); err != nil {
			return err
		}
	}
	misfit.Row = row
	o.bad = append(o.bad, misfit.Bad)
	return nil
}

// Flush sends the batch, if it has rows.
func (o *Output) Flush() error {
	if len(o.spans) == 0 {
		return nil
	}
	err := o.Emit(rows.Batch{Record: o.Record.Batch(len(o.spans)), Origin: o, Bad: o.bad})
	o.Record.Reset()
	o.spans, o.bad = o.spans[:0], o.bad[:0]
	return err
}

// Place implements [rows.Origin].
func (o *Output) Place(row int) (string, int64) {
	return o.chunk.File, o.chunk.Line(int(o.spans[row].start))
}

// Original implements [rows.Origin].
func (o *Output) Original(row int) []byte {
	return o.original(o.chunk.Data[o.spans[row].start:o.spans[row].end])
}
