package records

import (
	"fmt"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/rows/mapping"
	"github.com/lakeqlgo/lakeql-go/internal/value/convert"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// columnsOf returns the columns of a file, as the load names them. The null type gets no kind.
func columnsOf(layout *arrow.Schema, options rows.Options) (schema.Schema, error) {
	own, err := convert.Columns(layout, options.Notice)
	if err != nil {
		return nil, err
	}
	visitor(func(_ string, own *schema.Type, from arrow.DataType) {
		if from.ID() == arrow.NULL {
			own.Kind = ""
		}
	}).fields("", own, layout.Fields(), nil)
	return convert.MapColumns(own, options.Mapping)
}

// Durations returns the unit of each field that counts a duration, by its dotted path, which passes over lists.
// A table keeps just the count.
func Durations(layout *arrow.Schema, m *mapping.Map) map[string]string {
	own, err := convert.Columns(layout, func(string) {})
	if err != nil {
		return nil
	}
	units := map[string]string{}
	visitor(func(path string, _ *schema.Type, from arrow.DataType) {
		if duration, ok := from.(*arrow.DurationType); ok {
			units[path[1:]] = duration.Unit.String()
		}
	}).fields("", own, layout.Fields(), m)
	return units
}

// visitor gets each loaded field that is not nested, with its type in a table and in Arrow. Its path starts with a dot.
type visitor func(path string, own *schema.Type, from arrow.DataType)

func (visit visitor) fields(path string, own schema.Schema, from []arrow.Field, m *mapping.Map) {
	for i := range own {
		if name, loaded := m.Field(own[i].Name); loaded {
			visit.field(path+"."+name, &own[i].Type, from[i].Type, m.Inner(name))
		}
	}
}

func (visit visitor) field(path string, own *schema.Type, from arrow.DataType, m *mapping.Map) {
	switch t := from.(type) {
	case *arrow.DictionaryType:
		visit.field(path, own, t.ValueType, m)
	case *arrow.RunEndEncodedType:
		visit.field(path, own, t.Encoded(), m)
	case arrow.ExtensionType:
		visit.field(path, own, t.StorageType(), m)
	case *arrow.MapType:
		visit.field(path+".value", &own.Fields[1].Type, t.ItemType(), m.Values())
	case arrow.ListLikeType:
		visit.field(path, &own.Fields[0].Type, t.Elem(), m)
	case *arrow.StructType:
		visit.fields(path, own.Fields, t.Fields(), m)
	default:
		visit(path, own, from)
	}
}

// Interval spells an interval of Parquet or Avro as ISO 8601 does: P1M2DT3.5S.
func Interval(months, days, milliseconds uint32) string {
	return fmt.Sprintf("P%dM%dDT%sS", months, days, strconv.FormatFloat(float64(milliseconds)/1000, 'f', -1, 64))
}
