package driver

import (
	"slices"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/base/fold"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Kept returns a table's state without the fields that the alteration drops, and is otherwise as it was.
func (a Alteration) Kept(table State) (State, error) {
	if len(a.Drop) == 0 {
		return table, nil
	}
	columns := table.Schema.Clone()
	dropped := map[*schema.Field]bool{}
	for _, path := range a.Drop {
		f := FieldAt(columns, path)
		if f == nil {
			return table, noColumn(table, path)
		}
		dropped[f] = true
	}
	all, err := without(schema.Field{Name: table.Name.String(), Type: schema.Type{Kind: schema.Struct, Fields: columns}}, dropped)
	if err != nil {
		return table, err
	}
	kept := table
	kept.Schema = all.Type.Fields
	return kept, a.checkUnused(table, kept.Schema)
}

func noColumn(table State, path string) error {
	return errs.Hint(errs.Config("%s has no column %q", table.Name, path), "It has %s.", errs.Columns(table.Schema.Names()))
}

func without(f schema.Field, dropped map[*schema.Field]bool) (schema.Field, error) {
	var kept schema.Schema
	for i := range f.Type.Fields {
		if dropped[&f.Type.Fields[i]] {
			continue
		}
		part, err := without(f.Type.Fields[i], dropped)
		if err != nil {
			return f, err
		}
		kept = append(kept, part)
	}
	if len(kept) < len(f.Type.Fields) && (len(kept) == 0 || f.Type.Kind != schema.Struct) {
		return f, errs.Hint(errs.Config("nothing would be left of %s", errs.Quote(f.Name)), "Drop it as a whole.")
	}
	f.Type.Fields = kept
	return f, nil
}

// checkUnused refuses to drop what the table's later loads depend on.
func (a Alteration) checkUnused(table State, kept schema.Schema) error {
	gone := func(path string) bool { return FieldAt(table.Schema, path) != nil && FieldAt(kept, path) == nil }
	if i := slices.IndexFunc(table.Checkpoint.Key, gone); i >= 0 {
		return errs.Hint(errs.Config("column %s is part of the key of %s", errs.Quote(table.Checkpoint.Key[i]), table.Name),
			"Give the table another key first, by a load with Load.Key.")
	}
	i := slices.IndexFunc(table.Partitioning, func(f partition.Field) bool { return gone(f.Column) })
	if i >= 0 && a.PartitionBy == nil {
		return errs.Config("%s is partitioned by column %s", table.Name, errs.Quote(table.Partitioning[i].Column))
	}
	if name := table.LoadedAtColumn(); gone(name) && table.Checkpoint.Sequence > 0 {
		return errs.Config("column %s tells the loads of %s apart", errs.Quote(name), table.Name)
	}
	return nil
}

// partitioning returns PartitionBy as the columns spell it after their moves. It may use their old names.
func (a Alteration) partitioning(columns schema.Schema, moves map[string]move) (partition.Spec, error) {
	spec := append(partition.Spec{}, *a.PartitionBy...)
	for n, f := range spec {
		if i := columns.Index(f.Column); i >= 0 {
			spec[n].Column = columns[i].Name
		} else if m, ok := moves[fold.Name(f.Column)]; ok {
			spec[n].Column = m.path()
		}
	}
	if err := spec.Check(columns); err != nil {
		return nil, errs.Config("%w", err)
	}
	return spec, nil
}
