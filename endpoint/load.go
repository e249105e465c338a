package endpoint

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

var kinds = map[string]schema.Kind{
	"String": schema.String, "Integer": schema.Long, "Float": schema.Double, "Boolean": schema.Boolean,
	"Date": schema.Date, "DateTime": schema.Timestamptz, "Object": schema.Struct, "Array": schema.List,
}

// Load returns the load that the endpoint describes, to which the caller adds an id and other
// options. A read-only endpoint is refused with [lakeql.ErrUnsupported].
func (e *Endpoint) Load() (lakeql.Load, error) {
	// A program may have built or changed e, so it gets the checks of a file.
	data, err := json.Marshal(e)
	if err == nil {
		_, err = Parse(data)
	}
	if err != nil {
		return lakeql.Load{}, errs.Config("endpoint: %w", err)
	}
	if e.Mutation == nil {
		return lakeql.Load{}, errs.Hint(errs.Unsupported(`endpoint %s is read-only: its "mutation" is false or absent`, e.TableName),
			`To load it, give it one, such as "mutation": {"loadStrategy": "append"}.`)
	}
	load := lakeql.Load{
		Table:         e.Catalog + "." + e.Schema + "." + e.TableName,
		Strategy:      e.Mutation.strategy(),
		WriteStrategy: e.Mutation.WriteMethod,
		Key:           e.Mutation.Key,
		BasePath:      e.Mutation.BasePath,
	}
	var fields []Field
	for _, f := range e.Fields {
		fields = append(fields, f)
		if f.Options.AutoFill != "" && e.Version == version2 {
			fields = append(fields, companions(f.Name)...)
		}
	}
	load.Columns = declare(&load, fields, "")
	load.Folders, err = e.Mutation.folders(e.Version, e.Fields)
	return load, err
}

func (m *Mutation) strategy() lakeql.Strategy {
	if m.Upsert {
		return lakeql.Upsert
	}
	return m.LoadStrategy
}

func (m *Mutation) autoFills() bool {
	return slices.Contains([]lakeql.Strategy{"", lakeql.Append, lakeql.FullLoadAppend}, m.strategy())
}

// companions returns the fields that go with one that has the time of the load.
func companions(name string) []Field {
	return []Field{{Name: name + "_year", Type: "Integer"}, {Name: name + "_month", Type: "Integer"}}
}

// declare returns the fields as columns, and adds their options to load.
func declare(load *lakeql.Load, fields []Field, prefix string) schema.Schema {
	columns := make(schema.Schema, len(fields))
	for i, f := range fields {
		path, options := prefix+f.Name, f.Options
		columns[i] = schema.Field{
			Name: f.Name,
			Type: typeOf(load, Items{Type: f.Type, Fields: f.Fields, Items: f.Items}, path),
			// No input could give a read-only field the value that it requires.
			Required: options.Required && !options.ReadOnly,
		}
		if options.ReadOnly {
			load.ReadOnlyFields = append(load.ReadOnlyFields, path)
		}
		if options.AutoFill != "" {
			load.AutoFill = append(load.AutoFill, path)
		}
		for _, v := range options.Validations {
			load.Validations = append(load.Validations, lakeql.Validation{Field: path, Rule: v.Type, Value: v.Value.String(), Pattern: v.Pattern})
		}
	}
	return columns
}

func typeOf(load *lakeql.Load, shape Items, path string) schema.Type {
	switch kind := kinds[shape.Type]; kind {
	case schema.Struct:
		return schema.Type{Kind: kind, Fields: declare(load, shape.Fields, path+".")}
	case schema.List:
		return schema.ListOf(typeOf(load, *shape.Items, path))
	default:
		return schema.Type{Kind: kind}
	}
}

const defaultFormat = "year/month/day"

var components = []partition.Component{
	partition.YearComponent, partition.MonthComponent, partition.DayComponent,
	partition.HourComponent, partition.MinuteComponent, partition.SecondComponent,
}

func (m *Mutation) folders(version string, fields []Field) (partition.Folders, error) {
	by := m.Partitioning.By
	if m.Partitioning.None || by == "" && (version == version2 || m.WriteMethod == lakeql.WriteInsert) {
		return nil, nil
	}
	var folders partition.Folders
	// The first files of version 2.0 could still name a date field alone, with a format.
	if f := fieldNamed(fields, by); by == "" || f != nil && f.dated() && (version != version2 || m.PartitioningFormat != "") {
		for component := range strings.SplitSeq(cmp.Or(m.PartitioningFormat, defaultFormat), "/") {
			folders = append(folders, partition.Folder{Column: by, Component: partition.Component(component)})
		}
		return folders, nil
	}
	for segment := range strings.SplitSeq(by, "/") {
		name, component, hasComponent := strings.Cut(segment, ":")
		folder := partition.Folder{Column: name, Component: partition.Component(component)}
		switch f := fieldNamed(fields, name); {
		case f == nil || f.nested():
			return nil, fmt.Errorf("%s is not a field with a single value", errs.Quote(name))
		case hasComponent && !slices.Contains(components, folder.Component):
			return nil, fmt.Errorf("%s is not one of %v", errs.Quote(component), components)
		case hasComponent && !f.dated():
			return nil, fmt.Errorf("%q is not a Date or DateTime field, and has no %s", name, component)
		case !hasComponent && f.dated() && version == version2:
			return nil, fmt.Errorf(`%[1]q is a %[2]s field, which needs components in version 2.0, as in "%[1]s:year/%[1]s:month"`, name, f.Type)
		case slices.Contains(folders, folder):
			return nil, fmt.Errorf("%q is there twice", segment)
		}
		folders = append(folders, folder)
	}
	return folders, nil
}
