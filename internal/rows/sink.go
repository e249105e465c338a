package rows

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeqlgo/lakeql-go/schema"
)

// Sink receives the rows of one pass over an input.
type Sink interface {
	// Worker returns the receiver for one goroutine. It is safe for concurrent use.
	Worker() Worker
}

// Worker receives whole chunks, one after another. Chunks are numbered 0, 1, 2, ... in the input's
// order, across all workers. A chunk is up to some 16 MiB of values: enough for a row group.
type Worker interface {
	// Write takes the next batch of the current chunk. The batch's memory is reused once Write
	// returns, so whatever is kept must be copied; Retain is not enough.
	Write(ctx context.Context, batch Batch) error
	// EndChunk ends the current chunk, which may have had no batch. It may wait for earlier chunks
	// (see Turns), and must stop waiting when ctx ends.
	EndChunk(ctx context.Context, chunk int) error
}

// Batch is some rows of a chunk: few enough to stay in the processor's cache.
type Batch struct {
	Chunk int
	// Record's arrays may be slices of larger ones, and hold anything under a null.
	Record arrow.RecordBatch
	// Origin and Bad are for the load's checks. A destination gets only good rows, and no Origin.
	Origin Origin
	// Bad lists the rows of Record that did not decode, in any order; a row may be there twice. Their
	// cells hold anything.
	Bad []Bad
	// Lacks lists the cells that the input does not have at all. A ChangeReader may set it, and so does
	// any reader under Options.Partial.
	Lacks []Lack
	// Moved is nil, or has an entry for each row of a ChangeReader's batch. It is true for a row whose
	// key has changed: the row before it removes the old key, from which it takes the cells that it lacks.
	Moved []bool
}

// Origin knows where the rows of a batch came from. It is asked only about bad rows.
type Origin interface {
	// Place returns the file, and the line on which the row starts (or its number, from 1).
	Place(row int) (file string, line int64)
	// Original returns the record as the input has it, as one line of JSON: an object that loads as
	// the same row once it is fixed. For a record too broken for that, it is a string of its text.
	Original(row int) []byte
}

// Bad is a value that does not fit.
type Bad struct {
	Row int
	// Column is a name or a path such as "owner.mail". It is empty when the row as a whole is wrong.
	Column string
	Value  string
	// Reason is a whole clause, with the value if there is one: `"Hello Gabi" is not a double`.
	Reason string
	// Hint is an optional sentence on a remedy other than fixing or skipping the row.
	Hint string
	// Wider is the path of the field and a type that holds the value, if the table could take that type.
	Wider *schema.Field
}

// Before returns a sink that passes each batch on to next once step has seen it, and perhaps changed it. All
// workers call step.
func Before(next Sink, step func(*Batch) error) Sink {
	return stepSink{next: next, step: step}
}

// stepSink is a sink, and its worker.
type stepSink struct {
	next   Sink
	worker Worker
	step   func(*Batch) error
}

func (s stepSink) Worker() Worker {
	s.worker = s.next.Worker()
	return s
}

func (s stepSink) EndChunk(ctx context.Context, chunk int) error {
	return s.worker.EndChunk(ctx, chunk)
}

func (s stepSink) Write(ctx context.Context, batch Batch) error {
	if err := s.step(&batch); err != nil {
		return err
	}
	return s.worker.Write(ctx, batch)
}

// Discard is a Sink that drops all rows.
type Discard struct{}

// Worker implements Sink.
func (Discard) Worker() Worker { return Discard{} }

// Write implements Worker.
func (Discard) Write(context.Context, Batch) error { return nil }

// EndChunk implements Worker.
func (Discard) EndChunk(context.Context, int) error { return nil }
