// Package records reads rows that come as Arrow records.
package records

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/value/convert"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Name is what messages call an input that is no file.
const Name = "input"

// Digest returns the digest of an input of values.
func Digest(rowCount int64) string { return "rows:" + strconv.FormatInt(rowCount, 10) }

// Absent returns the columns of target that an input with these columns lacks.
func Absent(columns, target schema.Schema) (absent []rows.Absence) {
	for _, column := range target {
		if columns.Index(column.Name) < 0 {
			absent = append(absent, rows.Absence{File: Name, Column: column.Name})
		}
	}
	return absent
}

// Once guards an input that can be read only once, which a second load would take for empty.
type Once struct{ used atomic.Bool }

// Use fails from its second call on.
func (o *Once) Use() error {
	if o.used.Swap(true) {
		return errs.Hint(errs.Config("the input has been read already, and cannot be read again"), "Make a new input for each load.")
	}
	return nil
}

// Source returns a reader's records as an input. The caller keeps its own reference to the reader.
func Source(records array.RecordReader) rows.Source { return &source{records: records} }

type source struct {
	records array.RecordReader
	once    Once
}

func (*source) Stat(context.Context) (rows.Stat, error) {
	return rows.Stat{Bytes: -1, Values: true}, nil
}

func (s *source) Open(_ context.Context, options rows.Options) (rows.Reader, error) {
	if s.records == nil {
		return nil, errs.Config("the Arrow reader is nil")
	}
	layout := s.records.Schema()
	if layout == nil {
		return nil, fmt.Errorf("reading the Arrow input: %w", cmp.Or(s.records.Err(), errors.New("it has no schema")))
	}
	own, err := convert.Mapped(layout, options)
	if err != nil {
		return nil, err
	}
	r := &reader{source: s, options: options, fields: layout.Fields(), own: own, columns: convert.WithKnown(own, options.Known)}
	if err := r.units.Note(Name, Durations(layout, options.Mapping), options); err != nil {
		return nil, err
	}
	return r, nil
}

type reader struct {
	*source
	options      rows.Options
	fields       []arrow.Field
	own, columns schema.Schema
	digest       string
	units        Units
}

func (r *reader) Columns() schema.Schema                     { return r.columns }
func (r *reader) Own() schema.Schema                         { return r.own }
func (r *reader) Absent(target schema.Schema) []rows.Absence { return Absent(r.columns, target) }
func (*reader) Close() error                                 { return nil }

func (r *reader) Conventions() rows.Conventions {
	return rows.Conventions{Durations: r.units.With(r.options.Conventions.Durations)}
}

func (r *reader) Read(ctx context.Context, target schema.Schema, sink rows.Sink) error {
	if err := r.once.Use(); err != nil {
		return err
	}
	chunks := Chunks{Next: r.next, File: Name, Target: target, Options: r.options}
	defer chunks.Close()
	if err := rows.Pump(ctx, r.options.Workers, sink, chunks.Decoder); err != nil {
		return err
	}
	r.digest = Digest(chunks.Rows)
	return nil
}

func (r *reader) next() (arrow.RecordBatch, error) {
	if !r.records.Next() {
		if err := r.records.Err(); err != nil && err != io.EOF { //nolint:errorlint // a wrapped EOF is a cut-off input
			return nil, fmt.Errorf("reading the Arrow input: %w", err)
		}
		return nil, io.EOF
	}
	record := r.records.RecordBatch()
	if !slices.EqualFunc(record.Schema().Fields(), r.fields, func(a, b arrow.Field) bool { return a.Name == b.Name }) {
		return nil, errs.Validation("an Arrow record has other columns than its reader's schema")
	}
	record.Retain()
	return record, nil
}

func (r *reader) Digest(ctx context.Context) (string, error) {
	if r.digest != "" {
		return r.digest, nil
	}
	err := r.Read(ctx, nil, rows.Discard{})
	return r.digest, err
}
