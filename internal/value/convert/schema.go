// Package convert turns Arrow data of any type into the few types that a table has. No value
// changes on the way: one that would is reported as a bad row.
package convert

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/rows/mapping"
	"github.com/lakeqlgo/lakeql-go/internal/value/cell"
	"github.com/lakeqlgo/lakeql-go/schema"
)

const (
	maxDigits = 38
	uuidName  = "arrow.uuid"
	bool8Name = "arrow.bool8"
)

var kinds = map[arrow.Type]schema.Kind{
	arrow.BOOL: schema.Boolean,
	arrow.INT8: schema.Int, arrow.INT16: schema.Int, arrow.INT32: schema.Int, arrow.UINT8: schema.Int, arrow.UINT16: schema.Int,
	arrow.INT64: schema.Long, arrow.UINT32: schema.Long, arrow.DURATION: schema.Long,
	arrow.FLOAT16: schema.Float, arrow.FLOAT32: schema.Float, arrow.FLOAT64: schema.Double,
	arrow.DATE32: schema.Date, arrow.DATE64: schema.Date, arrow.TIME32: schema.Time, arrow.TIME64: schema.Time,
	arrow.STRING: schema.String, arrow.LARGE_STRING: schema.String, arrow.STRING_VIEW: schema.String, arrow.NULL: schema.String,
	arrow.BINARY: schema.Binary, arrow.LARGE_BINARY: schema.Binary, arrow.BINARY_VIEW: schema.Binary,
	arrow.FIXED_SIZE_BINARY: schema.Binary, arrow.DENSE_UNION: schema.String, arrow.SPARSE_UNION: schema.String,
	arrow.INTERVAL_MONTHS: schema.String, arrow.INTERVAL_DAY_TIME: schema.String, arrow.INTERVAL_MONTH_DAY_NANO: schema.String,
}

// Columns returns the columns that hold every value of an Arrow schema. All are optional, and blank
// and repeated names are made unique, each with a notice.
func Columns(from *arrow.Schema, notice func(string)) (schema.Schema, error) {
	if from.NumFields() > rows.MaxColumns {
		return nil, errs.Validation("the input has %d columns, and the limit is %d", from.NumFields(), rows.MaxColumns)
	}
	fields := from.Fields()
	columns := make(schema.Schema, len(fields))
	for i, name := range UniqueNames(fields, notice) {
		t, err := typeOf(fields[i].Type, 0)
		if err != nil {
			return nil, errs.Validation("column %s: %w", errs.Quote(name), err)
		}
		columns[i] = schema.Field{Name: name, Type: t}
	}
	return columns, nil
}

// Mapped returns Columns as a load's Options.Mapping makes them.
func Mapped(from *arrow.Schema, load rows.Options) (schema.Schema, error) {
	own, err := Columns(from, load.Notice)
	if err != nil {
		return nil, err
	}
	written := make([]string, len(own))
	for i := range own {
		written[i] = from.Field(i).Name
	}
	if err := cell.CheckRepeats(written, own.Names(), load.Mapping); err != nil {
		return nil, err
	}
	return MapColumns(own, load.Mapping)
}

// MapColumns returns what m makes of an input's own columns, and refuses two that get one name.
func MapColumns(own schema.Schema, m *mapping.Map) (schema.Schema, error) {
	columns, err := m.Columns(own)
	if err != nil {
		return nil, errs.Hint(errs.Validation("%w", err), mapping.CollisionHint)
	}
	return columns, nil
}

func typeOf(from arrow.DataType, depth int) (schema.Type, error) {
	if depth > rows.MaxDepth {
		return schema.Type{}, fmt.Errorf("it is nested deeper than the limit of %d", rows.MaxDepth)
	}
	switch t := from.(type) {
	case arrow.ExtensionType:
		switch t.ExtensionName() {
		case uuidName:
			return schema.Type{Kind: schema.UUID}, nil
		case bool8Name:
			return schema.Type{Kind: schema.Boolean}, nil
		}
		return typeOf(t.StorageType(), depth)
	case *arrow.DictionaryType:
		return typeOf(t.ValueType, depth)
	case *arrow.RunEndEncodedType:
		return typeOf(t.Encoded(), depth)
	case *arrow.Uint64Type:
		return schema.Type{Kind: schema.Decimal, Precision: 20}, nil
	case arrow.DecimalType:
		return decimalType(int(t.GetPrecision()), int(t.GetScale())), nil
	case *arrow.TimestampType:
		if t.TimeZone == "" {
			return schema.Type{Kind: schema.Timestamp}, nil
		}
		return schema.Type{Kind: schema.Timestamptz}, nil
	case *arrow.StructType:
		return structType(t, depth)
	case *arrow.MapType:
		key, err := typeOf(t.KeyType(), depth+1)
		if err != nil {
			return key, err
		}
		value, err := typeOf(t.ItemType(), depth+1)
		return schema.MapOf(key, value), err
	case arrow.ListLikeType:
		element, err := typeOf(t.Elem(), depth+1)
		return schema.ListOf(element), err
	}
	if kind, ok := kinds[from.ID()]; ok {
		return schema.Type{Kind: kind}, nil
	}
	return schema.Type{}, fmt.Errorf("a table has no type for Arrow's %s", from)
}

// decimalType returns the type for an Arrow decimal, whose scale may be negative or above its
// precision. Past 38 digits only a string holds every value.
func decimalType(precision, scale int) schema.Type {
	precision, scale = max(precision, precision-scale, scale), max(scale, 0)
	if precision > maxDigits {
		return schema.Type{Kind: schema.String}
	}
	return schema.Type{Kind: schema.Decimal, Precision: precision, Scale: scale}
}

func structType(from *arrow.StructType, depth int) (schema.Type, error) {
	fields := from.Fields()
	if len(fields) == 0 { // Parquet cannot store a struct without fields, so it is kept as "{}".
		return schema.Type{Kind: schema.String}, nil
	}
	t := schema.Type{Kind: schema.Struct, Fields: make(schema.Schema, len(fields))}
	for i, name := range UniqueNames(fields, func(string) {}) {
		field, err := typeOf(fields[i].Type, depth+1)
		if err != nil {
			return t, err
		}
		t.Fields[i] = schema.Field{Name: name, Type: field}
	}
	return t, nil
}

// Match returns, for each field of target, the position of the field of from that fills it, or -1.
func Match(from []arrow.Field, target schema.Schema, m *mapping.Map) []int {
	names := UniqueNames(from, func(string) {})
	for i, name := range names {
		name, loaded := m.Field(name)
		if !loaded {
			name = ""
		}
		names[i] = name
	}
	positions := make([]int, len(target))
	for i, field := range target {
		positions[i] = i
		if i >= len(names) || names[i] != field.Name {
			positions[i] = slices.IndexFunc(names, func(name string) bool { return schema.SameName(name, field.Name) })
		}
	}
	return positions
}
