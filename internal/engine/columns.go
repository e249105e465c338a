package engine

import (
	"maps"
	"slices"
	"strings"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/base/fold"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// declared returns the columns whose types the user stated.
func (r request) declared() schema.Schema {
	columns := withoutIDs(r.Columns.Clone())
	for _, name := range slices.Sorted(maps.Keys(r.Types)) {
		if i := columns.Index(name); i >= 0 {
			columns[i].Type = r.Types[name]
		} else {
			columns = append(columns, schema.Field{Name: strings.TrimSpace(name), Type: r.Types[name]})
		}
	}
	return columns
}

// kept returns the columns that the table keeps whatever the input has.
func (r request) kept(table driver.State) schema.Schema {
	if r.ResetSchema {
		return nil
	}
	return table.Schema.Clone()
}

// known returns the columns whose types are settled before the input is read.
func (r request) known(table driver.State) (schema.Schema, error) {
	columns := r.kept(table)
	for name, t := range r.Types {
		if i := columns.Index(name); i >= 0 && !columns[i].Type.Equal(t) {
			return nil, errs.Hint(errs.Config("column %q of %s is a %s, not a %s", columns[i].Name, table.Name, columns[i].Type, t),
				"Load.Types is for new columns. To change this one, run `Source.Alter %s with Alter.Types '%s=%s'`.", r.Table, columns[i].Name, t)
		}
	}
	columns, _ = extend(columns, r.declared(), "", true)
	return columns, nil
}

// columns returns the table's schema once it has taken an input with these columns.
func (r request) columns(table driver.State, input schema.Schema, notice func(string)) (schema.Schema, error) {
	columns, owner := r.kept(table), "table "+table.Name.String()
	if len(columns) == 0 && len(r.Columns) == 0 {
		// A column that has a Load.Types but was not in the sample may still turn up.
		columns, _ = extend(nil, input, "", true)
		columns, _ = extend(columns, r.declared(), "", true)
		return columns, nil
	}
	if len(columns) == 0 {
		columns, owner = r.declared()[:len(r.Columns)], "the endpoint"
		columns, _ = extend(columns, r.writeTimeColumns(table), "", true)
	}
	adds := r.NewColumns == lakeql.Add || r.NewColumns == "" && r.Evolve
	columns, unknown := extend(columns, input, "", adds)
	switch {
	case len(unknown) == 0:
	case adds:
		notice("the load adds " + errs.Columns(unknown))
	case r.NewColumns == lakeql.Ignore:
		notice("left out " + errs.Columns(unknown) + ", which " + owner + " does not have")
	default:
		return nil, errs.Hint(errs.Validation("the input has %s, which %s does not have", errs.Columns(unknown), owner),
			"Use Load.Evolve or Load.NewColumns add to keep them, or Load.Exclude or Load.NewColumns ignore to leave them out. "+
				"If a column was renamed, use `Source.Alter with Alter.Renames OLD=NEW`.")
	}
	return columns, nil
}

// extend finds the fields of more, at any depth, that base lacks, and returns their paths. With add
// it appends them to base, as optional fields.
func extend(base, more schema.Schema, prefix string, add bool) (extended schema.Schema, paths []string) {
	positions := positionsOf(base)
	for _, f := range more {
		i, ok := positions[fold.Name(f.Name)]
		if !ok {
			paths = append(paths, prefix+f.Name)
			if add {
				base = append(base, driver.Optional(f))
			}
			continue
		}
		if t := &base[i].Type; t.Nested() && t.Kind == f.Type.Kind {
			var inner []string
			t.Fields, inner = extend(t.Fields, f.Type.Fields, prefix+base[i].Name+".", add)
			paths = append(paths, inner...)
		}
	}
	return base, paths
}

// positionsOf spares a table of 10,000 columns a search for each.
func positionsOf(columns schema.Schema) map[string]int {
	positions := make(map[string]int, len(columns))
	for i, f := range slices.Backward(columns) {
		positions[fold.Name(f.Name)] = i
	}
	return positions
}

func withoutIDs(columns schema.Schema) schema.Schema {
	for i := range columns {
		columns[i].ID = 0
		withoutIDs(columns[i].Type.Fields)
	}
	return columns
}

// follow returns the schema with which T_latest takes the columns of T_all: its own, extended, or
// if that does not give the same columns, T_all's in their place.
func follow(latest driver.State, all schema.Schema) (columns schema.Schema, reset bool) {
	columns, _ = extend(latest.Schema.Clone(), all, "", true)
	if latest.Exists && sameColumns(columns, all) {
		return columns, false
	}
	return withoutIDs(all.Clone()), latest.Exists
}

func sameColumns(a, b schema.Schema) bool {
	return schema.Type{Fields: a}.Equal(schema.Type{Fields: b})
}
