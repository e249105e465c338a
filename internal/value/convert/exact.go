package convert

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/value/render"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Widens reports whether every value of one type is the same value in another, with no need to look.
func Widens(from, to schema.Type) bool {
	switch {
	case from.Kind == schema.Decimal && to.Kind == schema.Decimal:
		return from.Scale == to.Scale && from.Precision <= to.Precision
	case from.Kind == schema.Int && to.Kind == schema.Long, from.Kind == schema.Float && to.Kind == schema.Double:
		return true
	}
	return from.Equal(to)
}

// Exactly gives a table's own rows other types, or says which value would change. It is stricter than
// a load: "007" is not 7 here, and "NA" is not null. The columns of record, from and to go by position,
// and the names of from replace those of record at every depth.
func Exactly(record arrow.RecordBatch, from, to schema.Schema) (arrow.RecordBatch, error) {
	columns := make([]arrow.Array, len(to))
	for i, column := range record.Columns() {
		var err error
		columns[i], err = exactly(array.MakeFromData(relabel(column.Data(), from[i].Type.Arrow())), from[i], to[i].Type)
		if err != nil {
			return nil, errs.Hint(err, "Nothing was changed. Choose a type that holds every value, or replace those rows first.")
		}
	}
	return array.NewRecordBatch(to.Arrow(), columns, record.NumRows()), nil
}

func relabel(data arrow.ArrayData, to arrow.DataType) arrow.ArrayData {
	if arrow.TypeEqual(data.DataType(), to) {
		return data
	}
	children := make([]arrow.ArrayData, len(data.Children()))
	for i, child := range data.Children() {
		children[i] = relabel(child, to.(arrow.NestedType).Fields()[i].Type)
	}
	return array.NewData(to, data.Len(), data.Buffers(), children, data.NullN(), data.Offset())
}

func exactly(from arrow.Array, column schema.Field, to schema.Type) (arrow.Array, error) {
	if arrow.TypeEqual(from.DataType(), to.Arrow()) {
		return from, nil
	}
	// A declared type lets a time without a zone stand for UTC, which is what is asked for. It would
	// also take the text 007 for 7, which is a value changed.
	options := Options{Name: column.Name, Declared: to.Kind == schema.Timestamptz || !holdsText(column)}
	var first *rows.Bad
	values, err := Column(from, to, options, func(bad rows.Bad) {
		if first == nil {
			first = &bad
		}
	})
	switch {
	case err != nil:
		return nil, err
	case first != nil:
		return nil, errs.Validation("column %s: %s", errs.Quote(first.Column), first.Reason)
	}
	if lost := nulled(from, values); lost != nil {
		return nil, errs.Validation("column %s: %s would become null", errs.Quote(column.Name), errs.Quote(string(lost)))
	}
	return values, nil
}

func holdsText(field schema.Field) bool {
	return field.Type.Kind == schema.String || slices.ContainsFunc(field.Type.Fields, holdsText)
}

// nulled returns the text of a value, at any depth, that is null after its conversion, or nil. A load
// takes "NA" for a missing number, but here it is a value that the table holds.
func nulled(from, to arrow.Array) []byte {
	for row := range from.Len() {
		if from.IsValid(row) && to.IsNull(row) {
			return render.Text([]byte{}, from, row)
		}
	}
	switch from := from.(type) {
	case *array.Struct:
		if to, ok := to.(*array.Struct); ok {
			for i, field := range from.DataType().(*arrow.StructType).Fields() {
				j := slices.IndexFunc(to.DataType().(*arrow.StructType).Fields(), func(f arrow.Field) bool { return schema.SameName(f.Name, field.Name) })
				if lost := nulled(from.Field(i), to.Field(j)); lost != nil {
					return lost
				}
			}
		}
	case array.ListLike:
		if to, ok := to.(array.ListLike); ok && from.Len() > 0 {
			return nulled(elements(from), elements(to))
		}
	}
	return nil
}

func elements(lists array.ListLike) arrow.Array {
	start, _ := lists.ValueOffsets(0)
	_, end := lists.ValueOffsets(lists.Len() - 1)
	return array.NewSlice(lists.ListValues(), start, end)
}
