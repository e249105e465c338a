package schema

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/extensions"
)

var arrowTypes = map[Kind]arrow.DataType{
	Boolean:     arrow.FixedWidthTypes.Boolean,
	Int:         arrow.PrimitiveTypes.Int32,
	Long:        arrow.PrimitiveTypes.Int64,
	Float:       arrow.PrimitiveTypes.Float32,
	Double:      arrow.PrimitiveTypes.Float64,
	Date:        arrow.FixedWidthTypes.Date32,
	Time:        arrow.FixedWidthTypes.Time64us,
	Timestamp:   &arrow.TimestampType{Unit: arrow.Microsecond},
	Timestamptz: &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "UTC"},
	String:      arrow.BinaryTypes.String,
	Binary:      arrow.BinaryTypes.Binary,
	UUID:        extensions.NewUUIDType(),
}

// Arrow returns the Arrow type that carries t's values in a scan. Every field in it is nullable,
// but for a map's key.
func (t Type) Arrow() arrow.DataType {
	switch t.Kind {
	case Decimal:
		return &arrow.Decimal128Type{Precision: int32(t.Precision), Scale: int32(t.Scale)}
	case Struct:
		return arrow.StructOf(t.Fields.arrowFields()...)
	case List:
		return arrow.ListOfField(t.Fields.arrowFields()[0])
	case Map:
		return arrow.MapOf(t.Fields[0].Type.Arrow(), t.Fields[1].Type.Arrow())
	}
	return arrowTypes[t.Kind]
}

// Arrow returns the Arrow schema that carries these columns.
func (s Schema) Arrow() *arrow.Schema { return arrow.NewSchema(s.arrowFields(), nil) }

func (s Schema) arrowFields() []arrow.Field {
	fields := make([]arrow.Field, len(s))
	for i, f := range s {
		fields[i] = arrow.Field{Name: f.Name, Type: f.Type.Arrow(), Nullable: true}
	}
	return fields
}
