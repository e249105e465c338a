package convert

import (
	"cmp"
	"errors"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/value/render"
	"github.com/lakeqlgo/lakeql-go/schema"
)

var errTooLarge = errors.New("one batch holds more than 2 GiB of it")

// part converts the cells of a field or of a list's elements. The reports of bad go by their numbers.
func (c *conversion) part(field schema.Field, inner cells, bad func(rows.Bad)) (arrow.ArrayData, error) {
	part := &conversion{Options: c.Options, cells: inner, to: field.Type, bad: bad, quiet: c.quiet, path: cmp.Or(c.path, c.Name) + "." + field.Name}
	if c.to.Kind == schema.Struct {
		part.Name += "." + field.Name
	}
	if c.to.Kind != schema.List {
		part.Mapping = c.Mapping.Inner(field.Name)
	}
	return part.run()
}

// nested returns the result, and takes over the children.
func (c *conversion) nested(children []arrow.ArrayData, buffers ...*memory.Buffer) arrow.ArrayData {
	defer release(children)
	validity, nulls := c.validity()
	return array.NewData(c.to.Arrow(), c.n, append([]*memory.Buffer{validity}, buffers...), children, nulls, 0)
}

func release[T interface{ Release() }](children []T) {
	for _, child := range children {
		child.Release()
	}
}

func (c *conversion) toStruct() (arrow.ArrayData, error) {
	from, ok := c.from.(*array.Struct)
	if !ok {
		return c.mismatch(), nil
	}
	inner := c.cells
	if from.NullN() > 0 {
		inner = c.through(nil, func(i int) int { return i })
	}
	var children []arrow.ArrayData
	for i, position := range Match(from.DataType().(*arrow.StructType).Fields(), c.to.Fields, c.Mapping) {
		field := c.to.Fields[i]
		if position < 0 {
			children = append(children, nulls(field.Type, c.n))
			continue
		}
		inner.from = from.Field(position)
		child, err := c.part(field, inner, c.bad)
		if err != nil {
			release(children)
			return nil, err
		}
		children = append(children, child)
	}
	return c.nested(children), nil
}

// toList converts lists of every layout, and maps, which are lists of pairs.
func (c *conversion) toList() (arrow.ArrayData, error) {
	from, ok := c.from.(array.ListLike)
	if !ok || c.own.Kind != c.to.Kind {
		return c.mismatch(), nil
	}
	offsets, picks, owners := make([]int32, c.n+1), []int{}, []int{}
	for i := range c.n {
		if position := c.at(i); position >= 0 {
			start, end := from.ValueOffsets(position)
			if int64(len(picks))+end-start > math.MaxInt32 {
				return nil, errTooLarge
			}
			for element := start; element < end; element++ {
				if !c.omitsPair(from, int(element)) {
					picks, owners = append(picks, int(element)), append(owners, i)
				}
			}
		}
		offsets[i+1] = int32(len(picks))
	}
	bad := func(b rows.Bad) {
		b.Row = owners[b.Row]
		c.bad(b)
	}
	elements := cells{from: from.ListValues(), n: len(picks), picks: picks}
	var child arrow.ArrayData
	var err error
	if c.to.Kind == schema.Map {
		child, err = c.pairs(elements, bad)
	} else {
		child, err = c.part(c.to.Fields[0], elements, bad)
	}
	if err != nil {
		return nil, err
	}
	return c.nested([]arrow.ArrayData{child}, memory.NewBufferBytes(arrow.GetBytes(offsets))), nil
}

// omitsPair reports whether an element is a map's pair whose key is left out.
func (c *conversion) omitsPair(from array.ListLike, element int) bool {
	pairs, ok := from.(*array.Map)
	if !ok || !c.Mapping.Omits() {
		return false
	}
	_, loaded := c.Mapping.Field(string(render.Text(nil, pairs.Keys(), element)))
	return !loaded
}

func (c *conversion) pairs(pairs cells, bad func(rows.Bad)) (arrow.ArrayData, error) {
	from := pairs.from.(*array.Struct)
	pairs.from = from.Field(0)
	keys, err := c.part(c.to.Fields[0], pairs, bad)
	if err != nil {
		return nil, err
	}
	keys = c.withoutNulls(keys, bad)
	defer keys.Release()
	pairs.from = from.Field(1)
	values, err := c.part(c.to.Fields[1], pairs, bad)
	if err != nil {
		return nil, err
	}
	defer values.Release()
	pair := c.to.Arrow().(*arrow.MapType).Elem()
	return array.NewData(pair, pairs.n, []*memory.Buffer{nil}, []arrow.ArrayData{keys, values}, 0, 0), nil
}

// withoutNulls reports a map's null keys and hides them, as Arrow builds no map that has one.
func (c *conversion) withoutNulls(keys arrow.ArrayData, bad func(rows.Bad)) arrow.ArrayData {
	if keys.NullN() == 0 {
		return keys
	}
	defer keys.Release()
	column := array.MakeFromData(keys)
	defer column.Release()
	for i := range column.Len() {
		if column.IsNull(i) {
			bad(rows.Bad{Row: i, Column: c.Name, Reason: "a map's key is null"})
		}
	}
	buffers := append([]*memory.Buffer{nil}, keys.Buffers()[1:]...)
	return array.NewData(keys.DataType(), keys.Len(), buffers, keys.Children(), 0, keys.Offset())
}
