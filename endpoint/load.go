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
		Table:    e.Catalog + "." + e.Schema + "." + e.TableName,
		Strategy: e.Mutation.LoadStrategy,
		Key:      e.Mutation.Key,
		BasePath: e.Mutation.BasePath,
	}
	load.Columns = declare(&load, e.Fields, "")
	load.Folders, err = e.Mutation.folders(e.Fields)
	return load, err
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

func (m *Mutation) folders(fields []Field) (partition.Folders, error) {
	if m.Partitioning.None {
		return nil, nil
	}
	var folders partition.Folders
	by := m.Partitioning.By
	if f := fieldNamed(fields, by); by == "" || f != nil && f.dated() {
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
		case slices.Contains(folders, folder):
			return nil, fmt.Errorf("%q is there twice", segment)
		}
		folders = append(folders, folder)
	}
	return folders, nil
}
