package batch

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// Pick is a row of one of several arrays.
type Pick struct{ Source, Row int32 }

// Null is the Pick of no row.
var Null = Pick{Source: -1}

// Gather copies the picked values of arrays that have one of a table's types. An array that no Pick
// names may be nil.
func Gather(t arrow.DataType, sources []arrow.Array, picks []Pick) arrow.Array {
	data := make([]arrow.ArrayData, len(sources))
	for i, source := range sources {
		if source != nil {
			data[i] = source.Data()
		}
	}
	return array.MakeFromData(gather(t, data, picks))
}

// Take copies some rows of a batch.
func Take(record arrow.RecordBatch, rows []int) arrow.RecordBatch {
	picks := make([]Pick, len(rows))
	for i, row := range rows {
		picks[i].Row = int32(row)
	}
	columns := make([]arrow.Array, record.NumCols())
	for i, column := range record.Columns() {
		columns[i] = Gather(column.DataType(), []arrow.Array{column}, picks)
	}
	return array.NewRecordBatch(record.Schema(), columns, int64(len(rows)))
}

// gatherer knows where the picked values are in the sources' buffers. Those that are null have a Null place.
type gatherer struct {
	sources []arrow.ArrayData
	places  []Pick
}

func gather(t arrow.DataType, sources []arrow.ArrayData, picks []Pick) arrow.ArrayData {
	g := gatherer{sources: sources, places: make([]Pick, len(picks))}
	valid, nulls := g.locate(picks)
	buffers := []*memory.Buffer{memory.NewBufferBytes(valid)}
	var children []arrow.ArrayData
	switch t := t.(type) {
	case *arrow.BooleanType:
		buffers = append(buffers, g.bits())
	case *arrow.StringType, *arrow.BinaryType:
		buffers = append(buffers, g.texts()...)
	case *arrow.StructType:
		for i, field := range t.Fields() {
			children = append(children, gather(field.Type, g.children(i), g.places))
		}
	case arrow.ListLikeType:
		offsets, elements := g.elements()
		buffers, children = append(buffers, offsets), append(children, gather(t.Elem(), g.children(0), elements))
	case arrow.ExtensionType:
		buffers = append(buffers, g.fixed(t.StorageType().(arrow.FixedWidthDataType).Bytes()))
	case arrow.FixedWidthDataType:
		buffers = append(buffers, g.fixed(t.Bytes()))
	}
	return array.NewData(t, len(picks), buffers, children, nulls, 0)
}

// buffers returns one buffer of each source.
func (g gatherer) buffers(n int) [][]byte {
	buffers := make([][]byte, len(g.sources))
	for i, source := range g.sources {
		if source != nil && source.Buffers()[n] != nil {
			buffers[i] = source.Buffers()[n].Bytes()
		}
	}
	return buffers
}

func (g gatherer) children(n int) []arrow.ArrayData {
	children := make([]arrow.ArrayData, len(g.sources))
	for i, source := range g.sources {
		if source != nil {
			children[i] = source.Children()[n]
		}
	}
	return children
}

func (g gatherer) locate(picks []Pick) (valid []byte, nulls int) {
	valid = make([]byte, (len(picks)+7)/8)
	bitmaps, offsets := g.buffers(0), make([]int32, len(g.sources))
	for i, source := range g.sources {
		if source != nil {
			offsets[i] = int32(source.Offset())
		}
	}
	for i, pick := range picks {
		if pick != Null {
			pick.Row += offsets[pick.Source]
		}
		if pick == Null || len(bitmaps[pick.Source]) > 0 && !bitutil.BitIsSet(bitmaps[pick.Source], int(pick.Row)) {
			g.places[i] = Null
			nulls++
			continue
		}
		g.places[i] = pick
		bitutil.SetBit(valid, i)
	}
	return valid, nulls
}

func (g gatherer) bits() *memory.Buffer {
	values, from := make([]byte, (len(g.places)+7)/8), g.buffers(1)
	for i, place := range g.places {
		if place != Null && bitutil.BitIsSet(from[place.Source], int(place.Row)) {
			bitutil.SetBit(values, i)
		}
	}
	return memory.NewBufferBytes(values)
}

func (g gatherer) fixed(width int) *memory.Buffer {
	values, from := memory.DefaultAllocator.Allocate(len(g.places)*width), g.buffers(1)
	for i, place := range g.places {
		switch {
		case place == Null:
		case width == 8: // a move of a known size needs no call
			*(*[8]byte)(values[i*8:]) = [8]byte(from[place.Source][int(place.Row)*8:])
		default:
			copy(values[i*width:(i+1)*width], from[place.Source][int(place.Row)*width:])
		}
	}
	return memory.NewBufferBytes(values)
}

// offsets returns those of the sources, and those of the result.
func (g gatherer) offsets() (from [][]int32, offsets []int32) {
	for _, buffer := range g.buffers(1) {
		from = append(from, arrow.GetData[int32](buffer))
	}
	offsets = make([]int32, len(g.places)+1)
	for i, place := range g.places {
		offsets[i+1] = offsets[i]
		if place != Null {
			offsets[i+1] += from[place.Source][place.Row+1] - from[place.Source][place.Row]
		}
	}
	return from, offsets
}

func (g gatherer) texts() []*memory.Buffer {
	starts, offsets := g.offsets()
	values, from := make([]byte, offsets[len(g.places)]), g.buffers(2)
	for i, place := range g.places {
		if offsets[i] < offsets[i+1] {
			copy(values[offsets[i]:offsets[i+1]], from[place.Source][starts[place.Source][place.Row]:])
		}
	}
	return []*memory.Buffer{memory.NewBufferBytes(arrow.GetBytes(offsets)), memory.NewBufferBytes(values)}
}

func (g gatherer) elements() (*memory.Buffer, []Pick) {
	starts, offsets := g.offsets()
	elements := make([]Pick, 0, offsets[len(g.places)])
	for i, place := range g.places {
		for n := range offsets[i+1] - offsets[i] {
			elements = append(elements, Pick{place.Source, starts[place.Source][place.Row] + n})
		}
	}
	return memory.NewBufferBytes(arrow.GetBytes(offsets)), elements
}

// Masked returns values with a null in each row for which isNull is true. It shares their memory.
func Masked(values arrow.Array, isNull func(row int) bool) arrow.Array {
	data := values.Data()
	valid, nulls := make([]byte, (data.Offset()+data.Len()+7)/8), 0
	for row := range data.Len() {
		if isNull(row) || values.IsNull(row) {
			nulls++
			continue
		}
		bitutil.SetBit(valid, data.Offset()+row)
	}
	buffers := append([]*memory.Buffer{memory.NewBufferBytes(valid)}, data.Buffers()[1:]...)
	return array.MakeFromData(array.NewData(data.DataType(), data.Len(), buffers, data.Children(), nulls, data.Offset()))
}

// Nulls returns so many nulls of one of a table's types.
func Nulls(t arrow.DataType, length int) arrow.Array {
	picks := make([]Pick, length)
	for i := range picks {
		picks[i] = Null
	}
	return Gather(t, nil, picks)
}
