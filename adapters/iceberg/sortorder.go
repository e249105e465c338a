package iceberg

import (
	"slices"

	ice "github.com/apache/iceberg-go"
	itable "github.com/apache/iceberg-go/table"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/icetype"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/manifest"
	"github.com/lakeqlgo/lakeql-go/internal/rows/keys"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// sortedAs returns the table with the sort order that a change is about to give it, for writing files.
func (t *table) sortedAs(order itable.SortOrder) *table {
	sorted := *t
	sorted.order = order
	return &sorted
}

// orderOver returns a sort order for rows with these numbered columns, and whether lakeql can follow it.
func orderOver(stored itable.SortOrder, columns schema.Schema) (partition.Order, bool) {
	if stored.IsUnsorted() {
		return nil, true
	}
	order, err := keys.SpellOrder(columns, icetype.Order(stored, icetype.Schema(0, columns, ice.NewSchema(0))))
	return order, err == nil
}

// sortsBy reports whether the field with this id is a source of a sort order.
func sortsBy(order itable.SortOrder, id int) bool {
	return slices.ContainsFunc(icetype.FieldsOf(order), func(f itable.SortField) bool { return f.SourceID() == id })
}

// hasOrder reports whether a table has, or has had, this sort order under this id.
func hasOrder(meta itable.Metadata, order itable.SortOrder) bool {
	return order.IsUnsorted() || slices.ContainsFunc(meta.SortOrders(), order.Equals)
}

// unsortedBy reports whether a file does not say that it has the sort order with this id.
func unsortedBy(id int) func(manifest.File) bool {
	return func(f manifest.File) bool { return id != itable.UnsortedSortOrderID && valueOf(f.SortOrderID()) != id }
}

// reorder returns the updates that give a table this order over the next schema. If the order is nil the
// table keeps its own: a field follows its column to a new id, and goes if it no longer fits any.
func reorder(meta itable.Metadata, next *ice.Schema, order *partition.Order, replaced map[int]int) ([]itable.Update, error) {
	if order != nil {
		fields, err := icetype.SortFields(*order, next)
		if err != nil {
			return nil, err
		}
		return icetype.SortBy(fields, meta)
	}
	if stored := meta.SortOrder(); stored.CheckCompatibility(next) == nil {
		return nil, nil
	}
	var kept []itable.SortField
	for _, f := range meta.SortOrder().Fields() {
		f.SourceIDs = []int{successor(f.SourceID(), meta, next, replaced)}
		source, found := next.FindFieldByID(f.SourceID())
		if _, single := source.Type.(ice.PrimitiveType); found && single && f.Transform.CanTransform(source.Type) {
			kept = append(kept, f)
		}
	}
	return icetype.SortBy(kept, meta)
}

// successor returns the id of the field that takes the place of one of the table's in the next schema, or 0.
func successor(id int, meta itable.Metadata, next *ice.Schema, replaced map[int]int) int {
	if hasField(next, id) {
		return id
	}
	name, _ := meta.CurrentSchema().FindColumnName(id)
	for now, before := range replaced {
		if before == id {
			return now
		}
	}
	if field, found := next.FindFieldByName(name); found && !hasField(meta.CurrentSchema(), field.ID) {
		return field.ID
	}
	return 0
}
