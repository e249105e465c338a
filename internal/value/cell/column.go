package cell

import (
	"cmp"
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/lakeqlgo/lakeql-go/internal/rows/mapping"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// kind is a schema.Kind that is quick to switch on.
type kind uint8

const (
	kindString kind = iota
	kindLong
	kindDouble
	kindDate
	kindTimestamp
	kindTimestamptz
	kindBoolean
	kindInt
	kindDecimal
	kindFloat
	kindTime
	kindUUID
	kindBinary
	kindStruct
	kindList
	kindMap
)

var kinds = map[schema.Kind]struct {
	kind  kind
	width int // of a value, in bytes
}{
	schema.String: {kindString, 0}, schema.Long: {kindLong, 8}, schema.Double: {kindDouble, 8},
	schema.Date: {kindDate, 4}, schema.Timestamp: {kindTimestamp, 8}, schema.Timestamptz: {kindTimestamptz, 8},
	schema.Boolean: {kindBoolean, 1}, schema.Int: {kindInt, 4}, schema.Decimal: {kindDecimal, 16},
	schema.Float: {kindFloat, 4}, schema.Time: {kindTime, 8}, schema.UUID: {kindUUID, 16},
	schema.Binary: {kindBinary, 0}, schema.Struct: {kindStruct, 0}, schema.List: {kindList, 0}, schema.Map: {kindMap, 0},
}

// Column collects one batch of a column's values, in buffers that the next batch reuses. Rows are
// set in ascending order, and those that are left out are null, at no cost.
type Column struct {
	kind kind
	mark byte
	// careful means that the quick paths are closed, as a value may be a null marker or upset a guess.
	careful  bool
	capacity int // in rows
	valid    []byte
	values   []byte
	// offsets has an entry for each row up to the last one set, and one for its end.
	offsets []int32

	width    int
	path     string
	typ      schema.Type
	arrow    arrow.DataType
	rule     *Rule
	mapping  *mapping.Map
	unit     string
	children []*Column
	keys     keys
	scratch  []byte
}

// NewColumn returns an empty column. Messages use the field's name.
func NewColumn(field schema.Field, rule *Rule) *Column { return newColumn(field, rule, rule.Mapping) }

func newColumn(field schema.Field, rule *Rule, m *mapping.Map) *Column {
	c := &Column{
		kind: kinds[field.Type.Kind].kind, width: kinds[field.Type.Kind].width, mark: cmp.Or(rule.Mark, '.'),
		path: field.Name, typ: field.Type, arrow: field.Type.Arrow(), rule: rule, mapping: m, unit: m.Unit(), offsets: []int32{0},
	}
	c.careful = c.needsCare()
	for i, child := range field.Type.Fields {
		childRule := rule
		if rule.Fields != nil {
			childRule = rule.Fields[i]
		}
		inner := m
		if c.kind != kindList {
			inner = m.Inner(child.Name)
		}
		child.Name = c.pathOf(child.Name)
		c.children = append(c.children, newColumn(child, childRule, inner))
	}
	return c
}

func (c *Column) needsCare() bool {
	return len(c.rule.Null) > 0 || c.kind == kindString && (c.mapping.Omits() || c.rule.Guess != nil && !c.rule.Guess.Certain())
}

func (c *Column) pathOf(field string) string {
	if c.path == "" {
		return field
	}
	return c.path + "." + field
}

// Reset starts the next batch, over the memory of the last one's array.
func (c *Column) Reset() {
	clear(c.valid)
	c.offsets = c.offsets[:1]
	if c.width == 0 {
		c.values = c.values[:0]
	}
	for _, child := range c.children {
		child.Reset()
	}
}

func (c *Column) grow(rows int) {
	c.capacity = max(rows+7, 2*c.capacity, 32) &^ 7
	c.valid = append(c.valid, make([]byte, c.capacity/8+1-len(c.valid))...)
	if c.width > 0 {
		c.values = append(c.values, make([]byte, c.capacity*c.width-len(c.values))...)
	}
}

// claim marks a row as not null.
func (c *Column) claim(row int) {
	if row >= c.capacity {
		c.grow(row + 1)
	}
	setBit(c.valid, row)
}

// put sets a row to a value that is as wide as the column's.
func put[T any](c *Column, row int, value T) {
	c.claim(row)
	valuesOf[T](c)[row] = value
}

func valuesOf[T any](c *Column) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(c.values))), c.capacity)
}

// pad gives the rows before this one that were left out their empty ranges.
func (c *Column) pad(row int) {
	have := len(c.offsets)
	if have > row {
		return
	}
	c.offsets = slices.Grow(c.offsets, row+2-have)[:row+1]
	gap, end := c.offsets[have:], c.offsets[have-1]
	for i := range gap {
		gap[i] = end
	}
}

// close ends a row of varying length at an offset.
func (c *Column) close(row, end int) {
	c.claim(row)
	if len(c.offsets) <= row {
		c.pad(row)
	}
	c.offsets = append(c.offsets, int32(end))
}

// Array returns the batch's first rows. It is good until Reset, and needs no Release.
func (c *Column) Array(rows int) arrow.Array { return array.MakeFromData(c.data(rows)) }

func (c *Column) data(rows int) arrow.ArrayData {
	if rows > c.capacity {
		c.grow(rows)
	}
	buffers := append(make([]*memory.Buffer, 0, 3), memory.NewBufferBytes(c.valid[:(rows+7)/8]))
	inner := rows
	if c.width == 0 && c.kind != kindStruct {
		c.pad(rows)
		inner = int(c.offsets[rows])
		buffers = append(buffers, memory.NewBufferBytes(arrow.Int32Traits.CastToBytes(c.offsets[:rows+1])))
	}
	var children []arrow.ArrayData
	for _, child := range c.children {
		children = append(children, child.data(inner))
	}
	switch c.kind {
	case kindStruct, kindList:
	case kindMap:
		entry := c.arrow.(*arrow.MapType).Elem()
		children = []arrow.ArrayData{array.NewData(entry, inner, []*memory.Buffer{nil}, children, 0, 0)}
	case kindBoolean:
		buffers = append(buffers, memory.NewBufferBytes(c.packBooleans(rows)))
	default:
		buffers = append(buffers, memory.NewBufferBytes(c.values[:inner*max(c.width, 1)]))
	}
	return array.NewData(c.arrow, rows, buffers, children, rows-bitutil.CountSetBits(c.valid, 0, rows), 0)
}

// packBooleans turns a byte for each row into Arrow's bit.
func (c *Column) packBooleans(rows int) []byte {
	c.scratch = c.scratch[:0]
	for i := 0; i < rows; i += 8 {
		c.scratch = append(c.scratch, byte(binary.LittleEndian.Uint64(c.values[i:])*0x0102040810204080>>56))
	}
	return c.scratch
}
