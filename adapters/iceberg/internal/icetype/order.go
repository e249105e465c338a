package icetype

import (
	"slices"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/partition"
)

// Order returns a sort order in lakeql's terms, as Partitioning does a spec. A field whose source s
// lacks has no Column.
func Order(order table.SortOrder, s *ice.Schema) (result partition.Order) {
	for _, f := range order.Fields() {
		if field, counts := fieldOf(f.Transform, f.SourceID(), s); counts {
			result = append(result, partition.SortField{Field: field, Descending: f.Direction == table.SortDESC, NullsLast: f.NullOrder == table.NullsLast})
		}
	}
	return result
}

// SortFields returns the fields of an order that s spells alike.
func SortFields(order partition.Order, s *ice.Schema) (fields []table.SortField, err error) {
	for _, f := range order {
		source, found := s.FindFieldByName(f.Column)
		if !found {
			return nil, errs.Config("cannot sort by %s: there is no such column", f)
		}
		field := table.SortField{SourceIDs: []int{source.ID}, Direction: table.SortASC, NullOrder: table.NullsFirst}
		field.Transform, err = transformOf(f.Field)
		if err != nil {
			return nil, err
		}
		if f.Descending {
			field.Direction = table.SortDESC
		}
		if f.NullsLast {
			field.NullOrder = table.NullsLast
		}
		fields = append(fields, field)
	}
	return fields, nil
}

// FieldsOf returns the fields of a sort order.
func FieldsOf(order table.SortOrder) (fields []table.SortField) {
	for _, f := range order.Fields() {
		fields = append(fields, f)
	}
	return fields
}

// SortBy returns the updates that give a table the sort order with these fields. A REST server adds none that it has.
func SortBy(fields []table.SortField, t table.Metadata) ([]table.Update, error) {
	id := table.InitialSortOrderID
	for _, known := range t.SortOrders() {
		switch {
		case !slices.EqualFunc(FieldsOf(known), fields, table.SortField.Equals):
			id = max(id, known.OrderID()+1)
		case known.OrderID() == t.DefaultSortOrder():
			return nil, nil
		default:
			return []table.Update{table.NewSetDefaultSortOrderUpdate(known.OrderID())}, nil
		}
	}
	if len(fields) == 0 {
		id = table.UnsortedSortOrderID
	}
	if id == t.DefaultSortOrder() {
		return nil, nil
	}
	order, err := table.NewSortOrder(id, fields)
	return []table.Update{table.NewAddSortOrderUpdate(&order), table.NewSetDefaultSortOrderUpdate(-1)}, err
}
