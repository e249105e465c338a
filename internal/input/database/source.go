package database

import (
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/input/records"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/value/condition"
	"github.com/lakeqlgo/lakeql-go/internal/value/convert"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Digest is that of every database, whose rows move on between a load and its retry.
const Digest = "database"

// Stat implements rows.Source.
func (r *Relation) Stat(context.Context) (rows.Stat, error) {
	return rows.Stat{Bytes: r.Bytes, Repeatable: true, Values: true, Key: r.Key}, nil
}

// Open implements rows.Source. A column that is to be a string is read as the server prints it.
func (r *Relation) Open(_ context.Context, options rows.Options) (rows.Reader, error) {
	columns := slices.Clone(r.Columns)
	for i, column := range columns {
		name, loaded := options.Mapping.Field(column.Name)
		if !loaded {
			continue
		}
		if first := slices.IndexFunc(columns[:i], func(c Column) bool { return c.As != "" && schema.SameName(c.As, name) }); first >= 0 {
			return nil, errs.Hint(errs.Validation("%s has the columns %s and %s, which would have one name in a table",
				r.Name, errs.Quote(columns[first].Name), errs.Quote(column.Name)), "Give one another name, in a query if need be.")
		}
		known := options.Known.Index(name)
		if known >= 0 && options.Known[known].Type.Kind == schema.String && column.Type.Kind != schema.String {
			columns[i] = TextColumn(column.Name)
		}
		columns[i].As = name
	}
	own, err := options.Mapping.Columns(schemaOf(columns))
	return &reader{relation: r, options: options, columns: columns, own: own}, err
}

// schemaOf has the server's names.
func schemaOf(columns []Column) (fields schema.Schema) {
	for _, column := range columns {
		fields = append(fields, schema.Field{Name: column.Name, Type: column.Type})
	}
	return fields
}

type reader struct {
	relation *Relation
	options  rows.Options
	columns  []Column
	own      schema.Schema
	where    []string
}

func (r *reader) Own() schema.Schema     { return r.own }
func (r *reader) Columns() schema.Schema { return convert.WithKnown(r.own, r.options.Known) }
func (r *reader) HasDeletes() bool       { return r.relation.Deletes }

func (r *reader) Absent(target schema.Schema) []rows.Absence {
	return records.Absent(append(slices.Clone(r.own), rows.DeleteColumn), target)
}

func (*reader) Digest(context.Context) (string, error) { return Digest, nil }
func (*reader) Conventions() rows.Conventions          { return rows.Conventions{} }
func (*reader) Close() error                           { return nil }

// Only implements Narrower.
func (r *reader) Only(c *condition.Condition) error {
	where, err := r.relation.Dialect.where(c, r.columns)
	if err == nil {
		r.where = append(r.where, "("+where+")")
	}
	return err
}

// Narrow is Only, for a caller that tests the rows too.
func (r *reader) Narrow(c *condition.Condition) {
	if SameTypes(c, r.own, r.Columns()) {
		_ = r.Only(c)
	}
}

// SameTypes reports whether a condition means the same for an input's own columns as for the loaded ones.
func SameTypes(c *condition.Condition, own, loaded schema.Schema) bool {
	return !slices.ContainsFunc(c.Columns(), func(name string) bool {
		i, j := own.Index(name), loaded.Index(name)
		return i < 0 || j < 0 || !own[i].Type.Equal(loaded[j].Type)
	})
}

func (r *reader) Read(ctx context.Context, target schema.Schema, sink rows.Sink) error {
	columns := slices.DeleteFunc(slices.Clone(r.columns), func(c Column) bool { return !r.relation.Whole && (c.As == "" || target.Index(c.As) < 0) })
	workers := max(r.options.Workers, 1)
	// Each worker and each connection holds a chunk.
	queue := &Queue{ChunkBytes: int(records.ChunkBytes(r.options) * 3 / 4), full: make(chan Chunk), free: make(chan []byte, 2*workers)}
	p := &pass{relation: r.relation, options: r.options, columns: columns, target: target, queue: queue}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		err := r.relation.Fetch(ctx, Fetch{Columns: columns, Where: strings.Join(r.where, " AND "), Connections: workers}, queue)
		if err == nil {
			close(queue.full)
		}
		return err
	})
	group.Go(func() error { return rows.Pump(ctx, workers, sink, p.decoder) })
	return group.Wait()
}
