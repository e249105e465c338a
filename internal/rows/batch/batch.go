// Package batch has the few operations on whole Arrow batches that several packages need.
package batch

import (
	"iter"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// Filter returns the rows for which keep is true; it is asked about each row once, in order. The
// result may share memory with record.
func Filter(record arrow.RecordBatch, keep func(row int) bool) (arrow.RecordBatch, error) {
	type run struct{ start, end int64 }
	var runs []run
	var kept int64
	for row := range record.NumRows() {
		if !keep(int(row)) {
			continue
		}
		if kept++; len(runs) > 0 && runs[len(runs)-1].end == row {
			runs[len(runs)-1].end++
		} else {
			runs = append(runs, run{row, row + 1})
		}
	}
	switch len(runs) {
	case 0:
		return record.NewSlice(0, 0), nil
	case 1:
		return record.NewSlice(runs[0].start, runs[0].end), nil
	}
	columns := make([]arrow.Array, record.NumCols())
	pieces := make([]arrow.Array, len(runs))
	for i, column := range record.Columns() {
		for j, r := range runs {
			pieces[j] = array.NewSlice(column, r.start, r.end)
		}
		var err error
		if columns[i], err = array.Concatenate(pieces, memory.DefaultAllocator); err != nil {
			return nil, err
		}
	}
	return array.NewRecordBatch(record.Schema(), columns, kept), nil
}

// Reader returns a reader of batches, which it neither retains nor releases. Releasing the reader
// ends the sequence, so that its deferred calls run if it was started.
func Reader(columns *arrow.Schema, batches iter.Seq2[arrow.RecordBatch, error]) array.RecordReader {
	next, stop := iter.Pull2(batches)
	return newReader(columns, next, stop)
}

// Limit returns a reader of the first n rows of in, or of all if n is 0. It takes over in.
func Limit(in array.RecordReader, n int64) array.RecordReader {
	if n <= 0 {
		return in
	}
	return newReader(in.Schema(), func() (arrow.RecordBatch, error, bool) {
		if n == 0 {
			return nil, nil, false
		}
		if !in.Next() {
			return nil, in.Err(), false
		}
		record := in.RecordBatch()
		if record.NumRows() > n {
			record = record.NewSlice(0, n)
		}
		n -= record.NumRows()
		return record, nil, true
	}, in.Release)
}

type reader struct {
	columns *arrow.Schema
	next    func() (arrow.RecordBatch, error, bool)
	stop    func()
	refs    atomic.Int64
	current arrow.RecordBatch
	err     error
}

func newReader(columns *arrow.Schema, next func() (arrow.RecordBatch, error, bool), stop func()) *reader {
	r := &reader{columns: columns, next: next, stop: stop}
	r.Retain()
	return r
}

func (r *reader) Next() (ok bool) {
	if r.err == nil {
		r.current, r.err, ok = r.next()
	}
	return ok && r.err == nil
}

func (r *reader) Release() {
	if r.refs.Add(-1) == 0 {
		r.stop()
	}
}

func (r *reader) Retain()                        { r.refs.Add(1) }
func (r *reader) Schema() *arrow.Schema          { return r.columns }
func (r *reader) RecordBatch() arrow.RecordBatch { return r.current }
func (r *reader) Record() arrow.RecordBatch      { return r.current }
func (r *reader) Err() error                     { return r.err }
