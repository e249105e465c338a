package parquetfile

import (
	"errors"
	"slices"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
)

var errLevels = errors.New("its levels do not match its values")

// assembler makes arrays out of the buffers of all leaves. They are valid until the next reset.
type assembler struct {
	buffers []buffer
	// scratch holds the bitmaps and list offsets, of which the first used are in use.
	scratch [][]byte
	used    int
}

func (a *assembler) reset(leaves int) {
	a.buffers = slices.Grow(a.buffers[:0], leaves)[:leaves]
	for i := range a.buffers {
		a.buffers[i].reset()
	}
	a.used = 0
}

func (a *assembler) size() (bytes int64) {
	for i := range a.buffers {
		bytes += a.buffers[i].size()
	}
	return bytes
}

func (a *assembler) zeros(n int) []byte {
	if a.used == len(a.scratch) {
		a.scratch = append(a.scratch, nil)
	}
	bytes := slices.Grow(a.scratch[a.used][:0], n)[:n]
	a.scratch[a.used] = bytes
	a.used++
	clear(bytes)
	return bytes
}

// build returns a node's array, which must have n cells.
func (a *assembler) build(field *Node, n int, leaves []leafType) (arrow.ArrayData, error) {
	from := &a.buffers[field.Leaf]
	valid, nulls, cells := a.validity(field, from)
	if cells != n {
		return nil, errLevels
	}
	if len(field.Children) == 0 {
		return a.leaf(leaves[field.Leaf], from, valid, nulls, n)
	}
	buffers, inner := []*memory.Buffer{wrap(valid)}, n
	if field.Type.ID() != arrow.STRUCT {
		offsets := a.listOffsets(field, from, n)
		buffers, inner = append(buffers, wrap(arrow.GetBytes(offsets))), int(offsets[n])
	}
	children := make([]arrow.ArrayData, len(field.Children))
	for i, child := range field.Children {
		var err error
		if children[i], err = a.build(child, inner, leaves); err != nil {
			return nil, err
		}
	}
	return array.NewData(typeWith(field, children), n, buffers, children, nulls, 0), nil
}

// typeWith returns a nested node's type, given its children as they came out: see int96Array.
func typeWith(field *Node, children []arrow.ArrayData) arrow.DataType {
	if slices.EqualFunc(field.Children, children, func(n *Node, data arrow.ArrayData) bool { return n.Type == data.DataType() }) {
		return field.Type
	}
	switch first := children[0]; field.Type.ID() {
	case arrow.LIST:
		return arrow.ListOf(first.DataType())
	case arrow.MAP:
		return arrow.MapOf(first.Children()[0].DataType(), first.Children()[1].DataType())
	}
	fields := field.Type.(*arrow.StructType).Fields()
	for i, child := range children {
		fields[i].Type = child.DataType()
	}
	return arrow.StructOf(fields...)
}

func wrap(bytes []byte) *memory.Buffer {
	if bytes == nil {
		return nil
	}
	return memory.NewBufferBytes(bytes)
}

// validity counts a node's cells, and returns their bitmap if any is null.
func (a *assembler) validity(field *Node, from *buffer) (valid []byte, nulls, cells int) {
	if len(from.reps) == 0 && from.values == from.levels {
		return nil, 0, from.levels
	}
	valid = a.zeros(from.levels/8 + 1)
	for i, def := range from.defs {
		if len(from.reps) > 0 && (from.reps[i] > field.rep || def < field.present) {
			continue
		}
		bit := byte(uint16(field.defined-1-def) >> 15) // def >= field.defined, without a branch
		valid[cells>>3] |= bit << (cells & 7)
		cells++
	}
	if nulls = cells - bitutil.CountSetBits(valid, 0, cells); nulls == 0 {
		valid = nil
	}
	return valid, nulls, cells
}

func (a *assembler) listOffsets(list *Node, from *buffer, n int) []int32 {
	offsets, element := arrow.GetData[int32](a.zeros(4*(n+1))), list.Children[0]
	cell, elements := 0, int32(0)
	for i, def := range from.defs {
		if from.reps[i] <= list.rep && def >= list.present {
			offsets[cell] = elements
			cell++
		}
		if from.reps[i] <= element.rep && def >= element.present {
			elements++
		}
	}
	offsets[n] = elements
	return offsets
}

func (a *assembler) leaf(t leafType, from *buffer, valid []byte, nulls, n int) (arrow.ArrayData, error) {
	switch {
	case from.values != n-nulls, t.width > 0 && len(from.data) != from.values*t.width:
		return nil, errLevels
	case t.dataType.ID() == arrow.NULL:
		return array.NewNull(n).Data(), nil
	case t.width == 0:
		from.offsets = spreadOffsets(from.offsets, valid, n)
		buffers := []*memory.Buffer{wrap(valid), wrap(arrow.GetBytes(from.offsets)), memory.NewBufferBytes(from.data)}
		return array.NewData(t.dataType, n, buffers, nil, nulls, 0), nil
	}
	if nulls > 0 {
		from.data = slices.Grow(from.data, nulls*t.width)[:n*t.width]
		spreaders[t.width](from.data, valid, from.values)
	}
	data := from.data
	switch {
	case t.dataType.ID() == arrow.BOOL:
		data = a.zeros(n/8 + 1)
		for i, value := range from.data {
			data[i>>3] |= value & 1 << (i & 7)
		}
	case t.width == parquet.Int96SizeBytes:
		return int96Array(cast[parquet.Int96](data), valid, nulls), nil
	}
	return array.NewData(t.dataType, n, []*memory.Buffer{wrap(valid), memory.NewBufferBytes(data)}, nil, nulls, 0), nil
}

func cast[T any](data []byte) []T {
	var value T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/int(unsafe.Sizeof(value)))
}

var spreaders = map[int]func(data, valid []byte, count int){
	1: spread[byte], 2: spread[[2]byte], 4: spread[[4]byte], 8: spread[[8]byte],
	12: spread[[12]byte], 16: spread[[16]byte], 32: spread[[32]byte],
}

// spread moves the first count values to the cells that are not null. A null gets a copy of its
// neighbour, which spares a branch.
func spread[T any](data, valid []byte, count int) {
	values := cast[T](data)
	for i := len(values) - 1; count > 0; i-- {
		values[i] = values[count-1]
		count -= int(valid[i>>3] >> (i & 7) & 1)
	}
}

// spreadOffsets gives each null an empty value.
func spreadOffsets(offsets []int32, valid []byte, n int) []int32 {
	count := len(offsets) - 1
	offsets = slices.Grow(offsets, n-count)[:n+1]
	for i := n - 1; i >= count; i-- {
		offsets[i+1] = offsets[count]
		count -= int(valid[i>>3] >> (i & 7) & 1)
	}
	return offsets
}
