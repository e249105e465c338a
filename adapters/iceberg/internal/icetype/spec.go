package icetype

import (
	"fmt"
	"slices"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Partitioning returns a spec in lakeql's terms. It leaves out void fields, whose value is always
// null. A field inside a struct is named by its path, and a transform that lakeql lacks by its own
// name: Writable refuses both.
func Partitioning(spec ice.PartitionSpec, s *ice.Schema) partition.Spec {
	var result partition.Spec
	for _, f := range spec.Fields() {
		if field, counts := fieldOf(f.Transform, f.SourceID(), s); counts {
			result = append(result, field)
		}
	}
	return result
}

// fieldOf returns a transform of a field of s, and false if it is void.
func fieldOf(transform ice.Transform, source int, s *ice.Schema) (partition.Field, bool) {
	field := partition.Field{Transform: partition.Transform(transform.String())}
	field.Column, _ = s.FindColumnName(source)
	switch t := transform.(type) {
	case ice.VoidTransform:
		return field, false
	case ice.BucketTransform:
		field.Transform, field.N = partition.Bucket, t.NumBuckets
	case ice.TruncateTransform:
		field.Transform, field.N = partition.Truncate, t.Width
	}
	return field, true
}

func transformOf(f partition.Field) (ice.Transform, error) {
	if f.N > 0 {
		return ice.ParseTransform(fmt.Sprintf("%s[%d]", f.Transform, f.N))
	}
	return ice.ParseTransform(string(f.Transform))
}

// Writable says why lakeql cannot write files for a spec, or returns nil.
func Writable(spec ice.PartitionSpec, s *ice.Schema, columns schema.Schema) error {
	for _, f := range spec.Fields() {
		isSource := func(column schema.Field) bool { return column.ID == f.SourceID() }
		if _, void := f.Transform.(ice.VoidTransform); !void && !slices.ContainsFunc(columns, isSource) {
			return errs.Unsupported("its partition field %s does not come from a top-level column", errs.Quote(f.Name))
		}
	}
	if err := Partitioning(spec, s).Check(columns); err != nil {
		return errs.Unsupported("%v", err)
	}
	// Avro names these types, and iceberg-go cannot write a manifest in which a name comes twice.
	named := map[schema.Kind]bool{}
	for _, f := range spec.PartitionType(s).FieldList {
		t, _ := typeOf(f.Type)
		if named[t.Kind] {
			return errs.Hint(errs.Unsupported("it is partitioned by two %s values", t.Kind), "Partition by a bucket of one of them.")
		}
		named[t.Kind] = t.Kind == schema.Decimal || t.Kind == schema.UUID
	}
	return nil
}

// Spec returns partitioning as a spec over s. For a table that has one like it, it is that one, and
// otherwise it has the table's next id. The table is nil if there is none yet.
func Spec(partitioning partition.Spec, s *ice.Schema, t table.Metadata) (ice.PartitionSpec, error) {
	var known []ice.PartitionSpec
	specID, lastField := 0, ice.PartitionDataIDStart-1
	if t != nil {
		known = t.PartitionSpecs()
		if last := t.LastPartitionSpecID(); last != nil {
			lastField = max(lastField, *last)
		}
	}
	var earlier []ice.PartitionField
	for _, spec := range known {
		specID = max(specID, spec.ID()+1)
		for _, f := range spec.Fields() {
			earlier = append(earlier, f)
		}
	}
	var fields []ice.PartitionField
	for _, f := range partitioning {
		field, err := specField(f, s)
		if err != nil {
			return ice.PartitionSpec{}, err
		}
		if i := slices.IndexFunc(earlier, func(e ice.PartitionField) bool { return sameField(e, field) }); i >= 0 {
			field.FieldID = earlier[i].FieldID
		} else {
			lastField++
			field.FieldID = lastField
		}
		for taken(field, fields, s) {
			field.Name += "_"
		}
		fields = append(fields, field)
	}
	result := ice.NewPartitionSpecID(specID, fields...)
	if i := slices.IndexFunc(known, func(spec ice.PartitionSpec) bool { return spec.CompatibleWith(&result) }); i >= 0 {
		return known[i], nil
	}
	return result, nil
}

func sameField(a, b ice.PartitionField) bool {
	return a.SourceID() == b.SourceID() && a.Transform.Equals(b.Transform)
}

// taken reports whether a partition field's name belongs to another one, or to another column.
func taken(field ice.PartitionField, others []ice.PartitionField, s *ice.Schema) bool {
	column, found := s.FindFieldByNameCaseInsensitive(field.Name)
	return found && column.ID != field.SourceID() ||
		slices.ContainsFunc(others, func(other ice.PartitionField) bool { return schema.SameName(other.Name, field.Name) })
}

func specField(f partition.Field, s *ice.Schema) (ice.PartitionField, error) {
	columns := s.Fields()
	i := slices.IndexFunc(columns, func(column ice.NestedField) bool { return schema.SameName(column.Name, f.Column) })
	if i < 0 {
		return ice.PartitionField{}, errs.Config("cannot partition by %s: there is no such column", f)
	}
	name := columns[i].Name + "_" + string(f.Transform)
	switch f.Transform {
	case partition.Identity:
		name = columns[i].Name
	case partition.Truncate:
		name = columns[i].Name + "_trunc"
	}
	transform, err := transformOf(f)
	return ice.PartitionField{SourceIDs: []int{columns[i].ID}, Name: name, Transform: transform}, err
}

// Binds reports whether s has every column that spec needs.
func Binds(spec ice.PartitionSpec, s *ice.Schema) bool {
	for _, f := range spec.Fields() {
		if _, found := s.FindFieldByID(f.SourceID()); !found {
			return false
		}
	}
	return true
}

// Clash says why Iceberg's Java library, and so Trino, could not read a table, or returns "". It
// binds every spec that the table has ever had to the present columns.
func Clash(metadata table.Metadata) string {
	current := metadata.CurrentSchema()
	for _, spec := range metadata.PartitionSpecs() {
		for _, f := range spec.Fields() {
			if _, found := current.FindFieldByID(f.SourceID()); !found {
				return "the column of its partition field " + errs.Quote(f.Name) + " would go or change its type"
			}
			if column, found := current.FindFieldByName(f.Name); found && column.ID != f.SourceID() {
				return "a column would take the name of its partition field " + errs.Quote(f.Name)
			}
		}
	}
	return ""
}
