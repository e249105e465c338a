package shaping

import (
	"cmp"
	"context"
	"slices"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/rows/mapping"
	"github.com/lakeqlgo/lakeql-go/internal/value/infer"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// reader is a shaped input that is open.
type reader struct {
	rows.Reader
	config  Config
	options rows.Options
	// kept names the columns that the input delivers whole, for a condition. Strict is the mapping without
	// that exception, and omissions the same for fields that have their new names already.
	kept              []string
	strict, omissions *mapping.Map
	constants         *infer.Plan
}

// Columns implements [rows.Reader].
func (r *reader) Columns() schema.Schema {
	columns := slices.Clone(r.omissions.Prune(r.Reader.Columns()))
	if len(columns) == 0 {
		return nil
	}
	selected := r.config.Rules.Select
	place := func(f schema.Field) int {
		return slices.IndexFunc(selected, func(path string) bool { return schema.SameName(path, f.Name) || within(path, f.Name) })
	}
	columns = append(columns, r.constants.Columns...)
	slices.SortStableFunc(columns, func(a, b schema.Field) int { return cmp.Compare(uint(place(a)), uint(place(b))) })
	return columns
}

// within reports whether a path leads to a field of a column.
func within(path, column string) bool {
	return len(path) > len(column) && path[len(column)] == '.' && schema.SameName(path[:len(column)], column)
}

// Hidden returns the columns that are left out, and that Read's target may have all the same.
func (r *reader) Hidden() (hidden schema.Schema) {
	if inner, ok := r.Reader.(interface{ Hidden() schema.Schema }); ok {
		hidden = inner.Hidden()
	}
	for _, column := range r.Reader.Columns() {
		if !r.omissions.Loads(column.Name) && named(r.config.Rules.Keep, column.Name) {
			hidden = append(hidden, column)
		}
	}
	return hidden
}

// Absent implements [rows.Reader].
func (r *reader) Absent(target schema.Schema) []rows.Absence {
	return r.Reader.Absent(slices.DeleteFunc(slices.Clone(target), r.isConstant))
}

// Read implements [rows.Reader].
func (r *reader) Read(ctx context.Context, target schema.Schema, sink rows.Sink) error {
	p, err := r.newPass(target, sink)
	if err != nil {
		return err
	}
	if err := r.Reader.Read(ctx, p.read, p); err != nil {
		return err
	}
	if err := r.checkConstants(); err != nil {
		return err
	}
	if r.config.Finish != nil && (p.filled.Load() || len(r.Reader.Columns()) > 0) {
		err = r.config.Finish(Input{slices.Concat(r.Reader.Columns(), r.constants.Columns), r.options.Mapping, r.options.Notice})
	}
	if dropped := p.dropped.Load(); dropped > 0 && err == nil {
		r.options.Notice("Load.Where left out " + errs.Rows(dropped))
	}
	return err
}

// HasDeletes implements [rows.ChangeReader].
func (r *reader) HasDeletes() bool {
	changes, ok := r.Reader.(rows.ChangeReader)
	return ok && changes.HasDeletes()
}

// Own implements [rows.TypedReader].
func (r *reader) Own() schema.Schema {
	if typed, ok := r.Reader.(rows.TypedReader); ok {
		return r.omissions.Prune(typed.Own())
	}
	return nil
}

// withInterfaces returns r as a reader of the same sort as the input's own.
func (r *reader) withInterfaces() rows.Reader {
	switch inner := r.Reader.(type) {
	case spooledFiles:
		return struct {
			*reader
			fileMethods
		}{r, inner}
	case rows.PositionReader:
		return struct {
			*reader
			positionMethods
		}{r, inner}
	}
	return r
}

type spooledFiles interface {
	rows.FileReader
	rows.SpooledReader
}

type fileMethods interface {
	rows.SpooledReader
	Files() []rows.File
	DigestAlone(i int) string
	StartsWith(ctx context.Context, i int, loaded rows.File) (bool, error)
	Headings() ([]rows.Heading, bool)
}

type positionMethods interface{ Position() string }
