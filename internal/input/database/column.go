package database

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/lakeqlgo/lakeql-go/schema"
)

// Parser appends a value as Arrow holds it, with a byte for a boolean. It returns an Unfit if the
// column's type cannot hold the value.
type Parser func(dst, raw []byte) ([]byte, error)

// Unfit is a value as text. If it is empty, the value came as text.
type Unfit string

func (u Unfit) Error() string { return string(u) }

// Column is a server's column, and how to read it.
type Column struct {
	Name string
	// As is the name that a load knows it by, or "" if it is left out. Open sets it.
	As   string
	Type schema.Type
	// Text reads a value's text, and Binary, if it is set, the server's faster form. In a list they read
	// an element.
	Text, Binary Parser
	// Split calls each for the elements in a list's text, with nil for a null.
	Split func(raw []byte, each func(element []byte) error) error
	// Comparable means that the server can compare the values as package condition does.
	Comparable bool
}

// TextColumn returns a column that holds the server's text.
func TextColumn(name string) Column {
	return Column{Name: name, Type: schema.Type{Kind: schema.String}, Text: Bytes}
}

var widths = map[schema.Kind]int{
	schema.Boolean: 1, schema.Int: 4, schema.Float: 4, schema.Date: 4, schema.Decimal: 16, schema.UUID: 16,
	schema.Long: 8, schema.Double: 8, schema.Time: 8, schema.Timestamp: 8, schema.Timestamptz: 8,
}

// builder gathers the values of one column, in buffers that it reuses.
type builder struct {
	typ   schema.Type
	parse Parser
	split func([]byte, func([]byte) error) error
	// width is 0 if the values have offsets.
	width    int
	elements *builder

	n       int
	nulls   []int
	data    []byte
	offsets []int32
	valid   []byte
}

func newBuilder(c Column) *builder {
	b := &builder{typ: c.Type, parse: c.Text, split: c.Split, width: widths[c.Type.Kind], offsets: []int32{0}}
	if c.Binary != nil {
		b.parse = c.Binary
	}
	if c.Type.Kind == schema.List {
		b.elements = newBuilder(Column{Type: c.Type.Fields[0].Type, Text: c.Text})
	}
	return b
}

func (b *builder) reset() {
	b.n, b.nulls, b.data, b.offsets = 0, b.nulls[:0], b.data[:0], b.offsets[:1]
	if b.elements != nil {
		b.elements.reset()
	}
}

// add appends a value, or a null if raw is nil or does not fit.
func (b *builder) add(raw []byte) error {
	var err error
	switch {
	case raw == nil:
	case b.elements != nil:
		err = b.split(raw, b.elements.add)
	default:
		var data []byte
		data, err = b.parse(b.data, raw)
		if err == nil {
			b.data = data
		}
	}
	if raw == nil || err != nil {
		b.nulls = append(b.nulls, b.n)
		b.data = append(b.data, make([]byte, b.width)...)
	}
	switch {
	case b.elements != nil:
		b.offsets = append(b.offsets, int32(b.elements.n))
	case b.width == 0:
		b.offsets = append(b.offsets, int32(len(b.data)))
	}
	b.n++
	return err
}

// bytes returns the size of a range of the values.
func (b *builder) bytes(from, to int) int {
	switch {
	case b.elements != nil:
		return b.elements.bytes(int(b.offsets[from]), int(b.offsets[to]))
	case b.width == 0:
		return int(b.offsets[to] - b.offsets[from])
	}
	return (to - from) * b.width
}

// array returns the values, which last until the next reset.
func (b *builder) array() arrow.Array {
	buffers := []*memory.Buffer{b.validity()}
	var children []arrow.ArrayData
	if b.width == 0 {
		buffers = append(buffers, memory.NewBufferBytes(arrow.GetBytes(b.offsets)))
	}
	switch b.typ.Kind {
	case schema.List:
		children = append(children, b.elements.array().Data())
	case schema.Boolean:
		bits := make([]byte, bitutil.BytesForBits(int64(b.n)))
		for i, value := range b.data {
			bits[i/8] |= value << (i % 8)
		}
		buffers = append(buffers, memory.NewBufferBytes(bits))
	default:
		buffers = append(buffers, memory.NewBufferBytes(b.data))
	}
	return array.MakeFromData(array.NewData(b.typ.Arrow(), b.n, buffers, children, len(b.nulls), 0))
}

func (b *builder) validity() *memory.Buffer {
	if len(b.nulls) == 0 {
		return nil
	}
	b.valid = append(b.valid[:0], make([]byte, bitutil.BytesForBits(int64(b.n)))...)
	bitutil.SetBitsTo(b.valid, 0, int64(b.n), true)
	for _, row := range b.nulls {
		bitutil.ClearBit(b.valid, row)
	}
	return memory.NewBufferBytes(b.valid)
}
