package iceberg

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	ice "github.com/apache/iceberg-go"
	itable "github.com/apache/iceberg-go/table"
	"github.com/google/uuid"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/icetype"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/manifest"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/datafile"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

const defaultFileSize = 256 << 20

// layout is how rows go into files: under which field ids, and in which partitions.
type layout struct {
	columns      schema.Schema
	spec         ice.PartitionSpec
	partitioning partition.Spec
}

// newLayout returns the layout of files with these numbered columns.
func (t *table) newLayout(columns schema.Schema, spec ice.PartitionSpec) (*layout, error) {
	s := icetype.Schema(0, columns, ice.NewSchema(0))
	if err := icetype.Writable(spec, s, columns); err != nil {
		return nil, fmt.Errorf("lakeql cannot write to table %s: %w", t.name, err)
	}
	if t.properties()["encryption.key-id"] != "" {
		return nil, errs.Unsupported("lakeql cannot write to table %s: its files are to be encrypted", t.name)
	}
	if t.meta != nil {
		current := t.meta.CurrentSchema()
		for id, column := range icetype.ByID(columns) {
			kind, _ := current.FindTypeByID(id)
			if _, fixed := kind.(ice.FixedType); fixed {
				return nil, errs.Unsupported("lakeql cannot write to table %s: column %s has the type %s", t.name, errs.Quote(column.Name), kind)
			}
		}
	}
	return &layout{columns: columns, spec: spec, partitioning: icetype.Partitioning(spec, s)}, nil
}

func (t *table) targetFileSize() int64 {
	return t.properties().GetInt64(itable.WriteTargetFileSizeBytesKey, defaultFileSize)
}

// entries describes one copy of each written file.
func (l *layout) entries(files []datafile.File, copy int) ([]manifest.File, error) {
	entries := make([]manifest.File, len(files))
	for i, file := range files {
		values, next := map[int]any{}, 0
		for _, field := range l.spec.Fields() {
			values[field.FieldID] = nil
			if _, void := field.Transform.(ice.VoidTransform); !void {
				source := l.columns[l.columns.Index(l.partitioning[next].Column)]
				values[field.FieldID] = manifest.Value(file.Partition[next], source.Type.Scale)
				next++
			}
		}
		var err error
		if entries[i], err = manifest.NewFile(l.spec, ice.EntryContentData, values, file.Locations[copy], file); err != nil {
			return nil, err
		}
	}
	return entries, nil
}

// reshape returns the table's metadata with an edit's columns, partitioning and sort order, and the
// updates that lead there. For a table that does not exist it returns the first metadata, and no updates.
func (t *table) reshape(e *edit) (itable.Metadata, []itable.Update, error) {
	columns, partitioning, replaced := e.columns, e.partitioning, e.replaced
	if t.meta == nil {
		meta, err := t.firstMetadata(columns, *partitioning)
		if err != nil || e.order == nil {
			return meta, nil, err
		}
		updates, err := reorder(meta, meta.CurrentSchema(), e.order, nil)
		if err != nil {
			return nil, nil, err
		}
		meta, err = itable.UpdateTableMetadata(meta, updates, "")
		return meta, nil, err
	}
	var updates []itable.Update
	current := t.meta.CurrentSchema()
	if columns != nil {
		last := slices.MaxFunc(t.meta.Schemas(), func(a, b *ice.Schema) int { return a.ID - b.ID }).ID
		earlier := t.describing(columns)
		next := icetype.Schema(last+1, icetype.Number(columns, max(t.meta.LastColumnID(), highestID(columns))), earlier)
		origins := icetype.Origins(next, earlier, replaced)
		next, err := icetype.Carry(next, earlier, origins)
		if err != nil {
			return nil, nil, t.named(err)
		}
		if !next.Equals(current) {
			updates = append(t.followColumns(next, origins), t.switchTo(next)...)
			current = next
		}
	}
	if partitioning != nil {
		spec, err := icetype.Spec(*partitioning, current, t.meta)
		if err != nil {
			return nil, nil, err
		}
		if t.meta.PartitionSpecByID(spec.ID()) == nil {
			updates = append(updates, itable.NewAddPartitionSpecUpdate(&spec, false), itable.NewSetDefaultSpecUpdate(-1))
		} else if spec.ID() != t.meta.DefaultPartitionSpec() {
			updates = append(updates, itable.NewSetDefaultSpecUpdate(spec.ID()))
		}
	}
	sorting, err := reorder(t.meta, current, e.order, replaced)
	if err != nil {
		return nil, nil, err
	}
	updates = append(updates, sorting...)
	if updates == nil {
		return t.meta, nil, nil
	}
	meta, err := itable.UpdateTableMetadata(t.meta, updates, "")
	if err != nil {
		return nil, nil, t.wrongColumns(err)
	}
	if clash := icetype.Clash(meta); clash != "" && icetype.Clash(t.meta) == "" {
		return nil, nil, errs.Hint(errs.Unsupported("table %s cannot have these columns: %s, and Trino could no longer read it", t.name, clash),
			"Keep the columns that the table is or was partitioned by as they are, or load into a new table.")
	}
	return meta, updates, nil
}

// describing returns the schema that has the comments, defaults and identifier fields for these columns.
// That is the current one, unless a rollback brings back fields that it has lost.
func (t *table) describing(columns schema.Schema) *ice.Schema {
	current := t.meta.CurrentSchema()
	var revived []int
	for id := range icetype.ByID(columns) {
		if id > 0 && id <= t.meta.LastColumnID() && !hasField(current, id) {
			revived = append(revived, id)
		}
	}
	if revived == nil {
		return current
	}
	best := current
	for _, s := range t.meta.Schemas() {
		if !slices.ContainsFunc(revived, func(id int) bool { return !hasField(s, id) }) {
			best = s
		}
	}
	later := slices.DeleteFunc(current.Fields(), func(f ice.NestedField) bool { return hasField(best, f.ID) })
	return ice.NewSchemaWithIdentifiers(best.ID, best.IdentifierFieldIDs, append(best.Fields(), later...)...)
}

func hasField(s *ice.Schema, id int) bool {
	_, found := s.FindFieldByID(id)
	return found
}

// switchTo returns the updates that make a schema the current one. A REST server adds none that it has.
func (t *table) switchTo(next *ice.Schema) []itable.Update {
	schemas := t.meta.Schemas()
	if i := slices.IndexFunc(schemas, next.Equals); i >= 0 {
		return []itable.Update{itable.NewSetCurrentSchemaUpdate(schemas[i].ID)}
	}
	return []itable.Update{icetype.AddSchema(next, t.meta.LastColumnID()), itable.NewSetCurrentSchemaUpdate(-1)}
}

func (t *table) wrongColumns(cause error) error {
	refusal := errs.Validation("table %s cannot have these columns: %w", t.name, cause)
	if strings.Contains(cause.Error(), "multiple fields for name") {
		return errs.Hint(refusal, "A column with a dot in its name clashes with a nested field. Give it another name with Load.Renames, such as 'a.b=a_b'.")
	}
	return refusal
}

func highestID(columns schema.Schema) (highest int) {
	for id := range icetype.ByID(columns) {
		highest = max(highest, id)
	}
	return highest
}

// firstMetadata builds the metadata step by step, as iceberg-go's NewMetadata would renumber fields.
func (t *table) firstMetadata(columns schema.Schema, partitioning partition.Spec) (itable.Metadata, error) {
	if t.chosen != nil {
		return t.chosen, nil
	}
	first := icetype.Schema(0, icetype.Number(columns, highestID(columns)), ice.NewSchema(0))
	spec, err := icetype.Spec(partitioning, first, nil)
	if err != nil {
		return nil, err
	}
	properties := ice.Properties{
		itable.ParquetCompressionKey:               "zstd",
		itable.MetadataDeleteAfterCommitEnabledKey: "true",
		itable.MetadataPreviousVersionsMaxKey:      "20",
	}
	maps.Copy(properties, t.lake.config.Retention.over(defaultRetention).properties())
	maps.Copy(properties, t.properties())
	builder, err := itable.NewMetadataBuilder(2)
	if err != nil {
		return nil, err
	}
	err = builder.AddSchema(first)
	if err == nil {
		err = errors.Join(builder.SetCurrentSchemaID(-1), builder.AddPartitionSpec(&spec, true))
	}
	if err != nil {
		return nil, t.wrongColumns(err)
	}
	unsorted := itable.UnsortedSortOrder
	err = errors.Join(builder.SetDefaultSpecID(-1), builder.AddSortOrder(&unsorted), builder.SetDefaultSortOrderID(-1),
		builder.SetUUID(uuid.New()), builder.SetLoc(t.location()), builder.SetProperties(properties))
	if err != nil {
		return nil, err
	}
	meta, err := builder.Build()
	if err != nil {
		return nil, t.wrongColumns(err)
	}
	return meta, nil
}
