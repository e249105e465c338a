// Package values reads rows that come as Go values: structs, maps and the rows of database/sql.
package values

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/input/records"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/value/convert"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// How much of an input that can be read only once is held back to infer its types.
const (
	sampleRows  = 10_000
	sampleBytes = 32 << 20
)

// feed is the records of one kind of input.
type feed interface {
	// declare tells root what is known before any record, and reports whether records can tell more.
	declare(root *column, notice func(string)) (open bool, err error)
	// start begins a pass, whose next adds a record to root, or returns io.EOF. An error that is not
	// the record's fault is a feedError.
	start(root *column) (*pass, error)
}

type feedError struct{ error }

// pass is one run through a feed.
type pass struct {
	root  *column
	next  func() error
	stop  func()
	rows  int64
	ended bool
	// check, if set, is called after each record that may have changed a type.
	check     func() error
	strangers strangers
}

func newRoot(from feed, want schema.Schema, options rows.Options) (root *column, open bool, err error) {
	root = &column{gathering: &gathering{}, want: schema.Type{Kind: schema.Struct, Fields: want}, mapping: options.Mapping}
	if options.Partial {
		root.absent = lacking
	}
	if open, err = from.declare(root, options.Notice); err != nil {
		return nil, false, errs.Config("%w", err)
	}
	return root, open, nil
}

// batch returns the next records, or io.EOF.
func (p *pass) batch(ctx context.Context) (arrow.RecordBatch, error) {
	for !p.ended && p.root.records < convert.BatchRows && p.root.bytes < convert.BatchBytes {
		if err := cmp.Or(ctx.Err(), p.step()); err != nil {
			return nil, err
		}
	}
	if p.root.records == 0 {
		return nil, io.EOF
	}
	return p.root.finishBatch(), nil
}

func (p *pass) step() error {
	before := p.root.bytes
	err := p.next()
	p.ended = err == io.EOF //nolint:errorlint // a feed wraps any other error
	if p.ended {
		return nil
	}
	p.rows++
	if failure, ok := errors.AsType[feedError](err); ok {
		return fmt.Errorf("reading record %d of the input: %w", p.rows, failure.error)
	}
	if err == nil && p.root.lastIsStranger() {
		p.strangers.add(p.rows)
	}
	switch {
	case err != nil:
		return errs.Validation("%s:%d: %w", records.Name, p.rows, err)
	case p.root.bytes-before > rows.MaxRowBytes:
		return convert.TooLarge(records.Name, p.rows)
	case p.root.changed && p.check != nil:
		p.root.changed = false
		return p.check()
	}
	return nil
}

type reader struct {
	feed         feed
	repeatable   bool
	options      rows.Options
	own, columns schema.Schema
	digest       string

	// first is the only pass of a feed that is not repeatable, and sample what it has read so far.
	first  *pass
	sample []arrow.RecordBatch
	once   records.Once
}

func open(ctx context.Context, from feed, repeatable bool, options rows.Options) (rows.Reader, error) {
	root, open, err := newRoot(from, options.Known, options)
	if err != nil {
		return nil, err
	}
	r := &reader{feed: from, repeatable: repeatable, options: options}
	if open {
		if err := r.infer(ctx, root); err != nil {
			return nil, errors.Join(err, r.Close())
		}
	}
	r.own, err = convert.MapColumns(root.columns(options.Notice), options.Mapping)
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	r.columns = convert.WithKnown(r.own, options.Known)
	_, isQuery := from.(*query)
	for _, field := range root.fields {
		if !isQuery && field.stated.Kind != "" && field.stated.Equal(field.want) { // a tag is the user's word
			r.options.Declared = append(slices.Clip(r.options.Declared), options.Mapping.Name(field.name))
		}
	}
	return r, nil
}

// infer looks at every record if they can be read again, and otherwise keeps the first.
func (r *reader) infer(ctx context.Context, root *column) error {
	p, err := r.feed.start(root)
	if err != nil {
		return err
	}
	if r.repeatable {
		defer p.stop()
	} else {
		r.first = p
	}
	for held := int64(0); r.repeatable || p.rows < sampleRows && held < sampleBytes; held += convert.BatchBytes {
		batch, err := p.batch(ctx)
		if err == io.EOF { //nolint:errorlint // see step
			break
		} else if err != nil {
			return err
		}
		if !r.repeatable {
			r.sample = append(r.sample, batch)
		}
	}
	return nil
}

// seen returns the columns that the records of the only pass have shown so far.
func (r *reader) seen() (schema.Schema, error) {
	return convert.MapColumns(r.first.root.columns(func(string) {}), r.options.Mapping)
}

// unchanged fails once the values need other columns than the load has been told of.
func (r *reader) unchanged() error {
	seen, err := r.seen()
	if err != nil {
		return err
	}
	for _, column := range convert.WithKnown(seen, r.options.Known) {
		told := r.columns
		if told.Index(column.Name) < 0 {
			told = r.options.Known
		}
		if at := told.Index(column.Name); at < 0 || !told[at].Type.Equal(column.Type) {
			err := errs.Validation("%s:%d: column %s needs type %s, which the first records did not show",
				records.Name, r.first.rows, errs.Quote(column.Name), column.Type)
			return errs.Hint(err, "This input can be read only once. State the column's type in Load.Types, or use input.Slice.")
		}
	}
	return nil
}

func (r *reader) Columns() schema.Schema        { return r.columns }
func (r *reader) Own() schema.Schema            { return r.own }
func (r *reader) Conventions() rows.Conventions { return rows.Conventions{} }

// Absent cannot tell before Read which keys later records of an iterator will have.
func (r *reader) Absent(target schema.Schema) []rows.Absence {
	switch {
	case r.first == nil:
		return records.Absent(r.columns, target)
	case r.first.ended:
		seen, _ := r.seen() // unchanged has had the same error
		return records.Absent(seen, target)
	}
	return nil
}

func (r *reader) Read(ctx context.Context, target schema.Schema, sink rows.Sink) error {
	p := r.first
	if p != nil {
		if err := r.once.Use(); err != nil {
			return err
		}
		p.check = r.unchanged
	} else {
		root, _, err := newRoot(r.feed, target, r.options)
		if err != nil {
			return err
		}
		if p, err = r.feed.start(root); err != nil {
			return err
		}
		defer p.stop()
	}
	chunks := records.Chunks{File: records.Name, Target: target, Options: r.options, Next: func() (arrow.RecordBatch, error) {
		if len(r.sample) == 0 {
			return p.batch(ctx)
		}
		batch := r.sample[0]
		r.sample = r.sample[1:]
		return batch, nil
	}}
	defer chunks.Close()
	if slices.ContainsFunc(r.columns, func(f schema.Field) bool { return target.Index(f.Name) < 0 }) {
		sink = rows.Before(sink, p.strangers.mark)
	}
	if err := rows.Pump(ctx, r.options.Workers, sink, chunks.Decoder); err != nil {
		return err
	}
	r.digest = records.Digest(chunks.Rows)
	return nil
}

func (r *reader) Digest(ctx context.Context) (string, error) {
	if r.digest != "" {
		return r.digest, nil
	}
	err := r.Read(ctx, nil, rows.Discard{})
	return r.digest, err
}

func (r *reader) Close() error {
	if r.first != nil {
		r.first.stop()
	}
	return nil
}
