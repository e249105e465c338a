package tableread

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	ice "github.com/apache/iceberg-go"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/input/parquetfile"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/value/convert"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// projection says how one field of the table comes out of a file.
type projection struct {
	field    schema.Field
	dataType arrow.DataType
	// source is the field's place among its siblings in the file. If it is -1, every row has constant.
	source   int
	constant any
	// leaf is the file's column of a field that is not nested.
	leaf     int
	children []projection
}

// projector matches the table's fields with a file's, and notes which leaves of the file are read.
type projector struct {
	file *dataFile
	// constants holds the file's identity partition values by the ids of their columns.
	constants map[int]any
}

func (p projector) fields(wanted schema.Schema, stored []*parquetfile.Node, mapping []ice.MappedField) ([]projection, error) {
	places, mapped := map[int]int{}, make([]ice.MappedField, len(stored))
	for i, s := range stored {
		if at := slices.IndexFunc(mapping, func(m ice.MappedField) bool { return slices.Contains(m.Names, s.Name) }); at >= 0 {
			mapped[i] = mapping[at]
		}
		if s.ID >= 0 {
			places[s.ID] = i
		} else if mapped[i].FieldID != nil {
			places[*mapped[i].FieldID] = i
		}
	}
	if len(places) == 0 && len(mapping) == 0 {
		return nil, errs.Unsupported("its columns have no field ids, and the table has no name mapping for them")
	}
	projections := make([]projection, len(wanted))
	for i, field := range wanted {
		at, found := places[field.ID]
		if !found {
			projections[i] = projection{field: field, dataType: field.Type.Arrow(), source: -1, constant: p.constants[field.ID]}
			continue
		}
		var err error
		if projections[i], err = p.field(field, at, stored[at], mapped[at].Fields); err != nil {
			return nil, fmt.Errorf("column %s: %w", errs.Quote(field.Name), err)
		}
	}
	return projections, nil
}

func (p projector) field(wanted schema.Field, source int, stored *parquetfile.Node, mapping []ice.MappedField) (projection, error) {
	out := projection{field: wanted, dataType: wanted.Type.Arrow(), source: source, leaf: stored.Leaf}
	if (wanted.Type.Nested() || len(stored.Children) > 0) && stored.Type.ID() != out.dataType.ID() {
		return out, fmt.Errorf("the file has %s, and the table %s", stored.Type, wanted.Type)
	}
	err := p.use(stored)
	if err != nil || !wanted.Type.Nested() {
		return out, err
	}
	parts := stored.Children
	switch wanted.Type.Kind {
	case schema.Struct:
		out.children, err = p.fields(wanted.Type.Fields, parts, mapping)
		return out, err
	case schema.Map:
		parts = parts[0].Children
	}
	// An element, a key and a value are known by their places.
	out.children = make([]projection, len(wanted.Type.Fields))
	for i, part := range wanted.Type.Fields {
		var inner []ice.MappedField
		if at := slices.IndexFunc(mapping, func(m ice.MappedField) bool { return m.FieldID != nil && *m.FieldID == part.ID }); at >= 0 {
			inner = mapping[at].Fields
		}
		if out.children[i], err = p.field(part, i, parts[i], inner); err != nil {
			break
		}
	}
	return out, err
}

// use notes every leaf of a field, so that its arrays have the shape that the file gives it.
func (p projector) use(stored *parquetfile.Node) error {
	for _, child := range stored.Children {
		if err := p.use(child); err != nil {
			return err
		}
	}
	if len(stored.Children) > 0 {
		return nil
	}
	if p.file.parquet.Footer().Schema.Column(stored.Leaf).PhysicalType() == parquet.Types.Int96 {
		return errs.Unsupported("its times are stored as INT96, which is not part of Iceberg's format")
	}
	p.file.leaves[stored.Leaf] = true
	return nil
}

// apply returns n values of the field, given the file's, or nil if the file has none.
func (p projection) apply(stored arrow.Array, n int) (arrow.Array, error) {
	if p.source < 0 {
		return repeat(p.constant, p.field.Type, n)
	}
	if !p.field.Type.Nested() {
		return p.promote(stored)
	}
	data := stored.Data()
	if p.field.Type.Kind != schema.Map {
		nested, err := p.nest(data, p.dataType)
		if err != nil {
			return nil, err
		}
		return array.MakeFromData(nested), nil
	}
	entries, err := p.nest(data.Children()[0], p.dataType.(*arrow.MapType).Elem())
	if err != nil {
		return nil, err
	}
	return array.MakeFromData(withChildren(data, p.dataType, entries)), nil
}

// nest projects the children of a struct, a list, or a map's entries.
func (p projection) nest(data arrow.ArrayData, dataType arrow.DataType) (arrow.ArrayData, error) {
	children := make([]arrow.ArrayData, len(p.children))
	for i, child := range p.children {
		var stored arrow.Array
		n := data.Offset() + data.Len()
		if child.source >= 0 {
			stored = array.MakeFromData(data.Children()[child.source])
		}
		values, err := child.apply(stored, n)
		if err != nil {
			return nil, err
		}
		children[i] = values.Data()
	}
	return withChildren(data, dataType, children...), nil
}

func withChildren(data arrow.ArrayData, dataType arrow.DataType, children ...arrow.ArrayData) arrow.ArrayData {
	return array.NewData(dataType, data.Len(), data.Buffers(), children, data.NullN(), data.Offset())
}

// promote gives values the table's type, where the file has an earlier one or spells it otherwise.
func (p projection) promote(stored arrow.Array) (arrow.Array, error) {
	if arrow.TypeEqual(stored.DataType(), p.dataType) {
		return stored, nil
	}
	switch values := stored.(type) {
	case *array.Float32:
		if p.field.Type.Kind == schema.Double { // the bits are kept, as by every reader of a promoted column
			return widen(stored, values.Float32Values(), p.dataType, func(v float32) float64 { return float64(v) }), nil
		}
	case *array.Decimal32:
		if p.holds(stored) {
			return widen(stored, values.Values(), p.dataType, wideDecimal), nil
		}
	case *array.Decimal64:
		if p.holds(stored) {
			return widen(stored, values.Values(), p.dataType, wideDecimal), nil
		}
	}
	var misfit error
	values, err := convert.Column(stored, p.field.Type, convert.Options{Name: p.field.Name, Declared: true}, func(bad rows.Bad) {
		misfit = cmp.Or(misfit, errors.New(bad.Reason))
	})
	return values, cmp.Or(err, misfit)
}

// holds reports whether the field takes the digits of stored decimals as they are.
func (p projection) holds(decimals arrow.Array) bool {
	from, to := decimals.DataType().(arrow.DecimalType), p.field.Type
	return to.Kind == schema.Decimal && int(from.GetScale()) == to.Scale && int(from.GetPrecision()) <= to.Precision
}

func wideDecimal[T ~int32 | ~int64](v T) decimal128.Num { return decimal128.FromI64(int64(v)) }

// widen returns stored, which has no offset, with values of a wider type.
func widen[From any, To float64 | decimal128.Num](stored arrow.Array, values []From, to arrow.DataType, wider func(From) To) arrow.Array {
	wide := make([]To, len(values))
	for i, value := range values {
		wide[i] = wider(value)
	}
	buffers := []*memory.Buffer{stored.Data().Buffers()[0], memory.NewBufferBytes(arrow.GetBytes(wide))}
	return array.MakeFromData(array.NewData(to, len(wide), buffers, nil, stored.NullN(), 0))
}
