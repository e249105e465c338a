// Package recordstest reads typed inputs as a load does, and keeps what they send.
package recordstest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lakeqlgo/lakeql-go/internal/input/format"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/value/convert"
	"github.com/lakeqlgo/lakeql-go/internal/value/render"
	"github.com/lakeqlgo/lakeql-go/schema"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// Result is what an input gave, in the order of its chunks.
type Result struct {
	Columns schema.Schema
	// Rows holds the good rows as JSON, Bad a line for each bad value, and Originals the rows of those.
	Rows, Bad, Originals []string
	Notices              []string
	Chunks               int

	turns rows.Turns
}

// Types spells the columns and their types.
func (r *Result) Types() string { return schema.Type{Kind: schema.Struct, Fields: r.Columns}.String() }

// Columns parses "name: type, ...".
func Columns(text string) schema.Schema {
	t, err := schema.ParseType("struct<" + text + ">")
	if err != nil {
		panic(err)
	}
	return t.Fields
}

func (r *Result) complete(options rows.Options) rows.Options {
	options.Workers = max(options.Workers, 3)
	options.Notice, options.Progress = func(text string) { r.Notices = append(r.Notices, text) }, func(int64) {}
	return options
}

// Read reads a source into the columns that it reports.
func Read(ctx context.Context, source rows.Source, options rows.Options) (*Result, error) {
	r := &Result{}
	reader, err := source.Open(ctx, r.complete(options))
	if err != nil {
		return r, err
	}
	r.Columns = reader.Columns()
	return r, errors.Join(reader.Read(ctx, r.Columns, r), reader.Close())
}

// ReadFile is Read for the content of a file, which is named "file". A sink that is not nil gets the rows.
func ReadFile(ctx context.Context, open format.Open, content []byte, options rows.Options, sink func(schema.Schema) rows.Sink) (*Result, error) {
	r := &Result{}
	options = r.complete(options)
	file, err := open(ctx, "file", object{bytes.NewReader(content)}, options)
	if err != nil {
		return r, err
	}
	r.Columns = withText(convert.WithKnown(file.Columns(), options.Known))
	decoders := file.Decoders(r.Columns)
	var to rows.Sink = r
	if sink != nil {
		to = sink(r.Columns)
	}
	return r, rows.Pump(ctx, options.Workers, to, decoders)
}

// withText makes strings of the fields of the null type, as a load does when no other file gives them a type.
func withText(fields schema.Schema) schema.Schema {
	fields = fields.Clone()
	for i := range fields {
		fields[i].Type.Kind = cmp.Or(fields[i].Type.Kind, schema.String)
		fields[i].Type.Fields = withText(fields[i].Type.Fields)
	}
	return fields
}

type object struct{ *bytes.Reader }

func (o object) Info() storage.Info { return storage.Info{Size: o.Size()} }
func (object) Close() error         { return nil }

// Worker implements [rows.Sink].
func (r *Result) Worker() rows.Worker { return &worker{all: r} }

type worker struct {
	all                  *Result
	rows, bad, originals []string
}

func (w *worker) Write(_ context.Context, batch rows.Batch) error {
	slices.SortStableFunc(batch.Bad, func(a, b rows.Bad) int { return a.Row - b.Row })
	for row := range int(batch.Record.NumRows()) {
		if len(batch.Bad) == 0 || batch.Bad[0].Row != row {
			w.rows = append(w.rows, string(render.Row(nil, batch.Record, row)))
			continue
		}
		w.originals = append(w.originals, string(batch.Origin.Original(row)))
		for ; len(batch.Bad) > 0 && batch.Bad[0].Row == row; batch.Bad = batch.Bad[1:] {
			file, line := batch.Origin.Place(row)
			w.bad = append(w.bad, fmt.Sprintf("%s:%d: %s: %s", file, line, batch.Bad[0].Column, batch.Bad[0].Reason))
		}
	}
	return nil
}

func (w *worker) EndChunk(ctx context.Context, chunk int) error {
	return w.all.turns.Do(ctx, chunk, func() error {
		all := w.all
		all.Rows, all.Bad, all.Originals = append(all.Rows, w.rows...), append(all.Bad, w.bad...), append(all.Originals, w.originals...)
		all.Chunks++
		*w = worker{all: all}
		return nil
	})
}
