package endpoint

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/engine"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Source is where [Pull] finds a table. Every adapter is one.
type Source interface {
	Describe(ctx context.Context, table string) (lakeql.TableInfo, error)
}

// Pull returns an endpoint that appends to a table, or upserts if the table remembers a key; for the
// pair of a full_load_append, one with that strategy. The notices name what endpoint.json cannot say
// exactly. A name that it cannot hold is an error.
func Pull(ctx context.Context, source Source, table string) (e *Endpoint, notices []string, err error) {
	name, err := driver.ParseName(table)
	if err != nil {
		return nil, nil, err
	}
	history, latest := engine.PairOf(name)
	info, err := source.Describe(ctx, table)
	// An endpoint for T_latest alone would append to it and bypass the history. T_all has the partitioning.
	pair := err == nil && strings.EqualFold(info.Name, latest.Table)
	if pair {
		info, err = source.Describe(ctx, history.String())
		info.Name = name.Table
	}
	if err != nil {
		return nil, nil, err
	}
	if e, notices, err = fromTable(info); err == nil && pair {
		e.Mutation.LoadStrategy = lakeql.FullLoadAppend
	}
	return e, notices, err
}

func fromTable(table lakeql.TableInfo) (e *Endpoint, notices []string, err error) {
	p := &puller{}
	e = &Endpoint{
		Version: version, Catalog: cmp.Or(table.Catalog, "iceberg"), Schema: table.Schema, TableName: table.Name,
		Mutation: &Mutation{LoadStrategy: lakeql.Append, Key: table.Key},
	}
	if len(table.Key) > 0 {
		e.Mutation.LoadStrategy = lakeql.Upsert
	}
	// A load fills this column in any table that has it, so an input does not have it.
	columns := slices.DeleteFunc(slices.Clone(table.Columns), func(f schema.Field) bool { return f.Name == table.LoadedAtColumn })
	e.Fields = p.fields(columns, "")
	p.partitioning(e, table)
	if _, err := e.Load(); err != nil {
		return nil, nil, errs.Hint(errs.Unsupported("%s.%s cannot be written as an %w", table.Schema, table.Name, err),
			"Rename such columns with `lakeql alter`.")
	}
	return e, p.notices, nil
}

type puller struct{ notices []string }

func (p *puller) fields(columns schema.Schema, prefix string) []Field {
	fields := make([]Field, len(columns))
	for i, column := range columns {
		shape := p.shape(column.Type, prefix+column.Name)
		fields[i] = Field{
			Name: column.Name, Type: shape.Type, Fields: shape.Fields, Items: shape.Items,
			Options: Options{Required: column.Required},
		}
	}
	return fields
}

// nearest has the types that endpoint.json lacks, but has a wider one for.
var nearest = map[schema.Kind]string{schema.Int: "Integer", schema.Float: "Float", schema.Timestamp: "DateTime"}

func (p *puller) shape(t schema.Type, path string) *Items {
	switch t.Kind {
	case schema.Struct:
		return &Items{Type: "Object", Fields: p.fields(t.Fields, path+".")}
	case schema.List:
		return &Items{Type: "Array", Items: p.shape(t.Fields[0].Type, path)}
	}
	for name, kind := range kinds {
		if kind == t.Kind {
			return &Items{Type: name}
		}
	}
	// Text holds any other value without changing it.
	name := cmp.Or(nearest[t.Kind], "String")
	p.notices = append(p.notices, fmt.Sprintf("field %q is a %s, which endpoint.json does not have; it is written as %s", path, t, name))
	return &Items{Type: name}
}

// partitioning finds the form that gives the table's own spec. Where there is none it is false,
// with which a load follows an existing table.
func (p *puller) partitioning(e *Endpoint, table lakeql.TableInfo) {
	var segments []string
	var format string
	for _, f := range table.Partitioning {
		var names []string
		for _, component := range components[:slices.Index(components, partition.Component(f.Transform))+1] {
			names, segments = append(names, string(component)), append(segments, f.Column+":"+string(component))
		}
		if format = strings.Join(names, "/"); format == "" {
			segments = append(segments, f.Column)
		}
	}
	var forms []Mutation
	if len(table.Partitioning) == 1 && format != "" && strings.HasPrefix(defaultFormat, format) {
		forms = []Mutation{{PartitioningFormat: format}, {Partitioning: Partitioning{By: table.Partitioning[0].Column}, PartitioningFormat: format}}
	}
	if len(segments) > 0 {
		forms = append(forms, Mutation{Partitioning: Partitioning{By: strings.Join(segments, "/")}})
	}
	for _, form := range forms {
		if folders, err := form.folders(e.Fields); err == nil && folders.Spec(table.LoadedAtColumn).Equal(table.Partitioning) {
			e.Mutation.Partitioning, e.Mutation.PartitioningFormat = form.Partitioning, form.PartitioningFormat
			return
		}
	}
	if e.Mutation.Partitioning.None = true; len(segments) > 0 {
		p.notices = append(p.notices, fmt.Sprintf("endpoint.json cannot say partitioning by %s; loads into this table keep it all the same", table.Partitioning))
	}
}
