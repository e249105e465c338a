package rowbytes

import (
	"encoding/binary"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// Decoder collects rows into batches. It is for one goroutine.
type Decoder struct {
	layout  *arrow.Schema
	columns []target
	data    []byte
	// next is where each row's next value starts in data.
	next []int
	rows []int32
}

// absent is the row of a value that has no bytes, as its struct is null.
const absent = -1

// target is the buffers of an array.
type target struct {
	dataType     arrow.DataType
	form         form
	valid, bytes []byte
	nulls        int
	offsets      []int32
	children     []target
	// inner has the row of each value of the children.
	inner []int32
}

// NewDecoder returns a decoder for the rows of batches with this schema.
func NewDecoder(layout *arrow.Schema) *Decoder {
	return &Decoder{layout: layout, columns: newTargets(layout.Fields())}
}

func newTargets(fields []arrow.Field) []target {
	targets := make([]target, len(fields))
	for i, field := range fields {
		targets[i] = target{dataType: field.Type, form: formOf(field.Type)}
		if form := targets[i].form; form == list || form == record {
			targets[i].children = newTargets(field.Type.(arrow.NestedType).Fields())
		}
	}
	return targets
}

// Add copies a row, and reports whether there are enough for a batch.
func (d *Decoder) Add(row []byte) (full bool) {
	const enoughRows, enoughBytes = 1024, 1 << 20
	d.rows, d.next, d.data = append(d.rows, int32(len(d.rows))), append(d.next, len(d.data)), append(d.data, row...)
	return len(d.rows) >= enoughRows || len(d.data) >= enoughBytes
}

// Batch takes the rows that were added, or returns nil if there are none. It is good until the next call.
func (d *Decoder) Batch() arrow.RecordBatch {
	if len(d.rows) == 0 {
		return nil
	}
	d.data = append(d.data, make([]byte, slack)...)
	columns := make([]arrow.Array, len(d.columns))
	for i := range columns {
		columns[i] = array.MakeFromData(d.columns[i].read(d.rows, d.data, d.next))
	}
	batch := array.NewRecordBatch(d.layout, columns, int64(len(d.rows)))
	d.data, d.next, d.rows = d.data[:0], d.next[:0], d.rows[:0]
	return batch
}

// read makes an array of the next value of each of these rows. A row may be there more than once.
func (t *target) read(rows []int32, data []byte, next []int) arrow.ArrayData {
	t.valid, t.nulls = sized(t.valid, (len(rows)+7)/8), 0
	for i := range t.valid {
		t.valid[i] = 0xff
	}
	switch t.form {
	case number32:
		t.bytes = sized(t.bytes, 4*len(rows))
		readNumbers[int32](t, rows, data, next)
	case number64:
		t.bytes = sized(t.bytes, 8*len(rows))
		readNumbers[int64](t, rows, data, next)
	case text:
		t.readTexts(rows, data, next)
	default:
		t.readOthers(rows, data, next)
	}
	buffers := []*memory.Buffer{memory.NewBufferBytes(t.valid)}
	if t.form == text || t.form == list {
		buffers = append(buffers, memory.NewBufferBytes(arrow.GetBytes(t.offsets)))
	}
	if t.children == nil {
		buffers = append(buffers, memory.NewBufferBytes(t.bytes))
	}
	var children []arrow.ArrayData
	for i := range t.children {
		children = append(children, t.children[i].read(t.inner, data, next))
	}
	return array.NewData(t.dataType, len(rows), buffers, children, t.nulls, 0)
}

// takeNull passes over the array's i'th value if that is null.
func (t *target) takeNull(i int, row int32, data []byte, next []int) bool {
	if row != absent {
		if data[next[row]] != 0 {
			return false
		}
		next[row]++
	}
	t.valid[i>>3] &^= 1 << (i & 7)
	t.nulls++
	return true
}

func readNumbers[T int32 | int64](t *target, rows []int32, data []byte, next []int) {
	numbers := arrow.GetData[T](t.bytes)
	for i, row := range rows {
		if t.takeNull(i, row, data, next) {
			continue
		}
		in := data[next[row]:][:9]
		zigzag := binary.LittleEndian.Uint64(in[1:]) & (1<<(8*(in[0]-1)) - 1)
		numbers[i] = T(int64(zigzag>>1) ^ -int64(zigzag&1))
		next[row] += int(in[0])
	}
}

func (t *target) readTexts(rows []int32, data []byte, next []int) {
	offsets, out := sized(t.offsets, len(rows)+1), t.bytes[:0]
	offsets[0] = 0
	for i, row := range rows {
		if !t.takeNull(i, row, data, next) {
			in := data[next[row]:]
			length, head := lengthAt(in)
			if end := len(out); length <= short && cap(out)-end >= short {
				*(*[short]byte)(out[end : end+short]) = [short]byte(in[1:])
				out = out[:end+length]
			} else {
				out = append(out, in[head:head+length]...)
			}
			next[row] += head + length
		}
		offsets[i+1] = int32(len(out))
	}
	t.offsets, t.bytes = offsets, out
}

func (t *target) readOthers(rows []int32, data []byte, next []int) {
	t.inner = t.inner[:0]
	switch t.form {
	case flag:
		t.bytes = sized(t.bytes, len(t.valid))
		clear(t.bytes)
	case wide:
		t.bytes = sized(t.bytes, 16*len(rows))
	case list:
		t.offsets = append(slices.Grow(t.offsets[:0], len(rows)+1), 0)
	}
	for i, row := range rows {
		if t.takeNull(i, row, data, next) {
			row = absent
		} else {
			next[row] += t.readOther(i, row, data[next[row]:])
		}
		switch t.form {
		case list:
			t.offsets = append(t.offsets, int32(len(t.inner)))
		case record:
			t.inner = append(t.inner, row)
		}
	}
}

// readOther returns the size of what it reads.
func (t *target) readOther(i int, row int32, in []byte) int {
	switch t.form {
	case flag:
		t.bytes[i>>3] |= (in[0] - 1) << (i & 7)
	case wide:
		return 1 + copy(t.bytes[16*i:], in[1:17])
	case list:
		length, head := lengthAt(in)
		for range length {
			t.inner = append(t.inner, row)
		}
		return head
	}
	return 1
}

func lengthAt(in []byte) (length, size int) {
	if in[0] < longTag {
		return int(in[0]) - 1, 1
	}
	return int(binary.LittleEndian.Uint32(in[1:])), 5
}
