package values

import (
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/lakeqlgo/lakeql-go/internal/value/convert"
)

// finishBatch returns the records that the root column has gathered, and starts a new batch.
func (c *column) finishBatch() arrow.RecordBatch {
	records := array.NewStructData(c.finishClass(record, c.records))
	c.cells, c.bytes = c.cells[:0], 0
	return array.RecordFromStructArray(records, nil)
}

// finish returns the gathered values: as a union, unless all are of one class.
func (c *column) finish() arrow.ArrayData {
	codes, offsets := slices.Clone(c.cells), make([]int32, len(c.cells))
	c.cells = c.cells[:0]
	var counts [stored]int32
	for i, k := range codes {
		offsets[i] = counts[k]
		counts[k]++
	}
	var fields []arrow.Field
	var used []arrow.UnionTypeCode
	var children []arrow.ArrayData
	for k, count := range counts {
		if count > 0 {
			child := c.finishClass(class(k), int(count))
			name := strconv.Itoa(k)
			if class(k) == lacking {
				name = convert.Lacking
			}
			fields = append(fields, arrow.Field{Name: name, Type: child.DataType(), Nullable: true})
			used, children = append(used, int8(k)), append(children, child)
		}
	}
	switch {
	case len(children) == 0:
		return array.NewNull(0).Data()
	case len(children) == 1 && counts[lacking] == 0:
		return children[0]
	}
	buffers := []*memory.Buffer{nil, memory.NewBufferBytes(arrow.GetBytes(codes)), memory.NewBufferBytes(arrow.GetBytes(offsets))}
	return array.NewData(arrow.DenseUnionOf(fields, used), len(codes), buffers, children, 0, 0)
}

func (c *column) finishClass(k class, n int) arrow.ArrayData {
	switch k {
	case null, lacking:
		return array.NewNull(n).Data()
	case record:
		fields, children := make([]arrow.Field, len(c.fields)), make([]arrow.ArrayData, len(c.fields))
		for i, field := range c.fields {
			field.pad(n)
			children[i] = field.finish()
			fields[i] = arrow.Field{Name: field.name, Type: children[i].DataType(), Nullable: true}
		}
		c.records = 0
		return array.NewData(arrow.StructOf(fields...), n, []*memory.Buffer{nil}, children, 0, 0)
	case list:
		elements := c.elements.finish()
		return listData(arrow.ListOf(elements.DataType()), &c.listEnds, elements)
	case pairs:
		keys, values := c.keys.finish(), c.values.finish()
		dataType := arrow.MapOf(keys.DataType(), values.DataType())
		entries := array.NewData(dataType.Elem(), keys.Len(), []*memory.Buffer{nil}, []arrow.ArrayData{keys, values}, 0, 0)
		return listData(dataType, &c.pairEnds, entries)
	}
	return c.builders[k].NewArray().Data()
}

func listData(dataType arrow.DataType, ends *[]int32, elements arrow.ArrayData) arrow.ArrayData {
	offsets := append([]int32{0}, *ends...)
	*ends = (*ends)[:0]
	buffers := []*memory.Buffer{nil, memory.NewBufferBytes(arrow.GetBytes(offsets))}
	return array.NewData(dataType, len(offsets)-1, buffers, []arrow.ArrayData{elements}, 0, 0)
}
