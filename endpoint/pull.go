package endpoint

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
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

// Pull returns an endpoint of version 2.0 that appends to a table, or upserts if the table remembers a
// key; for the pair of a full_load_append, one with that strategy. The notices name what endpoint.json
// cannot say exactly. A name that it cannot hold is an error.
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
	return fromTable(info, pair)
}

func fromTable(table lakeql.TableInfo, pair bool) (e *Endpoint, notices []string, err error) {
	p := &puller{}
	e = &Endpoint{
		Version: version2, Catalog: cmp.Or(table.Catalog, "iceberg"), Schema: table.Schema, TableName: table.Name,
		Mutation: &Mutation{LoadStrategy: lakeql.Append, BasePath: basePath(table), Key: table.Key},
	}
	switch {
	case pair:
		e.Mutation.LoadStrategy = lakeql.FullLoadAppend
	case len(table.Key) > 0:
		e.Mutation.Upsert = true
		p.notices = append(p.notices, "lakeql upserts by this endpoint; LakeQL has no upsert, and would append")
	}
	e.Fields = p.fields(table.Columns, "")
	p.autoFill(e, table)
	p.partitioning(e, table)
	if _, err := e.Load(); err != nil {
		return nil, nil, errs.Hint(errs.Unsupported("%s.%s cannot be written as an %w", table.Schema, table.Name, err),
			"Rename such columns with `lakeql alter`.")
	}
	return e, p.notices, nil
}

var inLayout = regexp.MustCompile(`^\w+://[^/]+/(.+)/(?:all|latest)(?:\.parquet|-[0-9a-f-]{36})$`)

// basePath is where in its bucket a Hive table has its folders. LakeQL wants one for any table.
func basePath(table lakeql.TableInfo) string {
	if match := inLayout.FindStringSubmatch(table.Location); match != nil {
		return match[1]
	}
	return table.Schema + "/" + table.Name
}

// writeTime is the column in which version 1.0 has the time of the load.
const writeTime = "load_timestamp"

// autoFill sees to the fields that a load fills, so that no input needs them. A table shows one by its companions.
func (p *puller) autoFill(e *Endpoint, table lakeql.TableInfo) {
	remove := func(name string) {
		e.Fields = slices.DeleteFunc(e.Fields, func(f Field) bool { return f.Name == name })
	}
	var filled []string
	lacks := func(f Field) bool { return table.Columns.Index(f.Name) < 0 }
	for _, f := range e.Fields {
		if f.Name != table.LoadedAtColumn && !slices.ContainsFunc(companions(f.Name), lacks) {
			filled = append(filled, f.Name)
		}
	}
	// Any load fills this one, so it is declared only for the partitioning to name it.
	if e.Mutation.autoFills() && slices.ContainsFunc(table.Partitioning, func(f partition.Field) bool { return f.Column == table.LoadedAtColumn }) {
		filled = append(filled, table.LoadedAtColumn)
	} else {
		remove(table.LoadedAtColumn)
	}
	for _, name := range filled {
		f := fieldNamed(e.Fields, name)
		if f == nil || f.Type != "DateTime" || !e.Mutation.autoFills() {
			continue
		}
		f.Options = Options{AutoFill: "write_timestamp"}
		if name != writeTime && name != table.LoadedAtColumn {
			p.notices = append(p.notices, fmt.Sprintf("field %q has the companions of an autoFill field, and is written as one; change that if it is not the time of the load", name))
		}
		for _, companion := range companions(name) {
			remove(companion.Name)
		}
	}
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
		element := t.Fields[0].Type
		if element.Kind == schema.List { // which LakeQL refuses
			p.notices = append(p.notices, fmt.Sprintf("field %q is a %s, which endpoint.json does not have; its items are written as String", path, t))
			element = schema.Type{Kind: schema.String}
		}
		return &Items{Type: "Array", Items: p.shape(element, path)}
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

// partitioning finds the segments that give the table's own spec. Where there are none it is false,
// with which a load follows an existing table.
func (p *puller) partitioning(e *Endpoint, table lakeql.TableInfo) {
	var segments []string
	for _, f := range table.Partitioning {
		finest := slices.Index(components, partition.Component(f.Transform))
		if finest < 0 {
			segments = append(segments, f.Column)
		}
		for _, component := range components[:finest+1] {
			segments = append(segments, f.Column+":"+string(component))
		}
	}
	e.Mutation.Partitioning = Partitioning{None: true}
	if len(segments) == 0 {
		return
	}
	form := Mutation{Partitioning: Partitioning{By: strings.Join(segments, "/")}}
	if folders, err := form.folders(version2, e.Fields); err == nil && folders.Spec("").Equal(table.Partitioning) {
		e.Mutation.Partitioning = form.Partitioning
		return
	}
	p.notices = append(p.notices, fmt.Sprintf("endpoint.json cannot say partitioning by %s; loads into this table keep it all the same", table.Partitioning))
}
