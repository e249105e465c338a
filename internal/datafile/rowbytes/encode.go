// Package rowbytes turns Arrow batches into compact bytes for each row, and back. The bytes never outlive
// the process.
//
// A row has its fields depth first, and each field all its values in that row. A value starts with a tag,
// which is 0 for null. Both directions take a field at a time for many rows, so their loops know the type.
package rowbytes

import (
	"encoding/binary"
	"iter"
	"math/bits"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// form is how values are laid out.
type form int

const (
	// The tag is 1 for false and 2 for true.
	flag form = iota
	// The tag is one more than the number of bytes that follow. They hold the value's bits, in zigzag.
	number32
	number64
	// 16 bytes follow the tag.
	wide
	// The tag is one more than the length. If it is longTag, four bytes have the length. The bytes follow.
	text
	// The tag is as for text, and the elements are the child's values.
	list
	// The children have a value unless the struct is null.
	record
)

const (
	longTag = 255
	// short is how many bytes are moved at once for a short text, which is quicker than a call to copy.
	short = 16
	// slack is the most that a value writes or reads, besides a text's bytes.
	slack = 1 + short
)

func formOf(t arrow.DataType) form {
	switch t.ID() {
	case arrow.BOOL:
		return flag
	case arrow.STRING, arrow.BINARY:
		return text
	case arrow.LIST, arrow.MAP:
		return list
	case arrow.STRUCT:
		return record
	}
	return map[int]form{4: number32, 8: number64, 16: wide}[t.Layout().Buffers[1].ByteWidth]
}

// Encoder is for one goroutine, and its zero value is ready. Batches have the types of schema.Schema.Arrow.
type Encoder struct {
	columns      []source
	data         []byte
	starts, ends []int
	top          []value
}

// value is an index in an array, and the row that it is part of.
type value struct{ index, row int32 }

// source is an array of the current batch.
type source struct {
	form     form
	data     arrow.ArrayData
	offset   int
	valid    []byte // nil if nothing is null
	offsets  []int32
	bytes    []byte
	children []source
	// inner is the children's values in the current rows.
	inner []value
}

func (s *source) bind(column arrow.Array) {
	data := column.Data()
	if s.data == nil {
		s.form = formOf(data.DataType())
	}
	s.data, s.offset, s.valid, s.offsets, s.bytes = data, data.Offset(), nil, nil, nil
	if column.NullN() > 0 {
		s.valid = column.NullBitmapBytes()
	}
	if column.Len() > 0 && (s.form == text || s.form == list) {
		s.offsets = arrow.GetData[int32](data.Buffers()[1].Bytes())[s.offset:]
	}
	if last := data.Buffers()[len(data.Buffers())-1]; last != nil {
		s.bytes = last.Bytes()
	}
	switch column := column.(type) {
	case array.ListLike:
		s.children = sized(s.children, 1)
		s.children[0].bind(column.ListValues())
	case *array.Struct:
		s.children = sized(s.children, column.NumField())
		for i := range s.children {
			s.children[i].bind(column.Field(i))
		}
	}
}

func (s *source) null(index int32) bool {
	bit := uint(s.offset) + uint(index)
	return s.valid != nil && s.valid[bit/8]>>(bit%8)&1 == 0
}

// Rows yields the number and the bytes of each row. The bytes are good until the next.
func (e *Encoder) Rows(batch arrow.RecordBatch) iter.Seq2[int, []byte] {
	// So many rows stay in the processor's cache while one field after another is added to them.
	const together = 256
	return func(yield func(int, []byte) bool) {
		e.columns = sized(e.columns, int(batch.NumCols()))
		for i := range e.columns {
			e.columns[i].bind(batch.Column(i))
		}
		for first := 0; first < int(batch.NumRows()); first += together {
			e.encode(first, min(together, int(batch.NumRows())-first))
			for row, start := range e.starts {
				if !yield(first+row, e.data[start:e.ends[row]]) {
					return
				}
			}
		}
	}
}

func (e *Encoder) encode(first, count int) {
	e.top, e.starts, e.ends = sized(e.top, count), sized(e.starts, count), sized(e.ends, count)
	for row := range e.top {
		e.top[row] = value{int32(first + row), int32(row)}
	}
	// Each row gets room for the most that it can take.
	clear(e.ends)
	fixed := slack
	for i := range e.columns {
		fixed += e.columns[i].fixedSize()
		e.columns[i].measure(e.top, e.ends)
	}
	size := 0
	for row, varying := range e.ends {
		e.starts[row], e.ends[row], size = size, size, size+fixed+varying
	}
	e.data = sized(e.data, size)
	for i := range e.columns {
		e.columns[i].write(e.top, e.data, e.ends)
	}
}

// fixedSize returns the most bytes of a value, besides those that measure adds.
func (s *source) fixedSize() int {
	size := [...]int{flag: 1, number32: 5, number64: 9, wide: 17, text: 5, list: 5, record: 1}[s.form]
	for i := 0; s.form == record && i < len(s.children); i++ {
		size += s.children[i].fixedSize()
	}
	return size
}

// measure adds the bytes of texts and of lists' elements to their rows' sizes, and finds the children's values.
func (s *source) measure(values []value, sizes []int) {
	s.inner = s.inner[:0]
	switch s.form {
	case text:
		for _, v := range values {
			if !s.null(v.index) {
				sizes[v.row] += int(s.offsets[v.index+1] - s.offsets[v.index])
			}
		}
	case list:
		each := s.children[0].fixedSize()
		for _, v := range values {
			for i := s.offsets[v.index]; i < s.offsets[v.index+1] && !s.null(v.index); i++ {
				s.inner, sizes[v.row] = append(s.inner, value{i, v.row}), sizes[v.row]+each
			}
		}
	case record:
		for _, v := range values {
			if !s.null(v.index) {
				s.inner = append(s.inner, v)
			}
		}
	}
	for i := range s.children {
		s.children[i].measure(s.inner, sizes)
	}
}

// write puts each value at the end of its row.
func (s *source) write(values []value, data []byte, ends []int) {
	switch {
	case len(values) == 0:
	case s.form == number32:
		writeNumbers[int32](s, values, data, ends)
	case s.form == number64:
		writeNumbers[int64](s, values, data, ends)
	case s.form == text:
		s.writeTexts(values, data, ends)
	default:
		for _, v := range values {
			ends[v.row] += s.writeOther(v.index, data[ends[v.row]:])
		}
		for i := range s.children {
			s.children[i].write(s.inner, data, ends)
		}
	}
}

func writeNumbers[T int32 | int64](s *source, values []value, data []byte, ends []int) {
	numbers := arrow.GetData[T](s.bytes)[s.offset:]
	for _, v := range values {
		out := data[ends[v.row]:][:9]
		if s.null(v.index) {
			out[0] = 0
			ends[v.row]++
			continue
		}
		number := int64(numbers[v.index])
		zigzag := uint64(number<<1 ^ number>>63)
		size := (bits.Len64(zigzag)+7)/8 + 1
		out[0] = byte(size)
		binary.LittleEndian.PutUint64(out[1:], zigzag)
		ends[v.row] += size
	}
}

func (s *source) writeTexts(values []value, data []byte, ends []int) {
	for _, v := range values {
		out := data[ends[v.row]:]
		if s.null(v.index) {
			out[0] = 0
			ends[v.row]++
			continue
		}
		start, length := int(s.offsets[v.index]), int(s.offsets[v.index+1]-s.offsets[v.index])
		head := putLength(out, length)
		if length <= short && start+short <= len(s.bytes) {
			*(*[short]byte)(out[1:]) = [short]byte(s.bytes[start:])
		} else {
			copy(out[head:], s.bytes[start:start+length])
		}
		ends[v.row] += head + length
	}
}

// writeOther returns the size of what it writes.
func (s *source) writeOther(index int32, out []byte) int {
	at := s.offset + int(index)
	out[0] = 1
	switch {
	case s.null(index):
		out[0] = 0
	case s.form == flag:
		out[0] += s.bytes[at/8] >> (at % 8) & 1
	case s.form == wide:
		return 1 + copy(out[1:], s.bytes[16*at:][:16])
	case s.form == list:
		return putLength(out, int(s.offsets[index+1]-s.offsets[index]))
	}
	return 1
}

func putLength(out []byte, length int) (size int) {
	if length+1 < longTag {
		out[0] = byte(length + 1)
		return 1
	}
	out[0] = longTag
	binary.LittleEndian.PutUint32(out[1:], uint32(length))
	return 5
}

// sized returns a slice of that length with any content, in buffer's memory if it fits.
func sized[T any](buffer []T, length int) []T { return slices.Grow(buffer[:0], length)[:length] }
