package convert

import (
	"encoding/binary"
	"math"
	"unicode/utf8"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeqlgo/lakeql-go/schema"
)

const uuidBytes = 16

var notUTF8 = &fault{reason: "is not UTF-8 text", hint: "A binary column would keep its bytes."}

// contents reads any kind of string or binary array, in place. It is nil for other arrays.
func contents(from arrow.Array) func(int) []byte {
	switch a := from.(type) {
	case interface{ Value(int) []byte }:
		return a.Value
	case interface{ Value(int) string }:
		return func(i int) []byte { s := a.Value(i); return unsafe.Slice(unsafe.StringData(s), len(s)) }
	}
	return nil
}

// allUTF8 checks all values in one go: if their bytes are UTF-8 end to end, each is, unless one
// starts inside a character.
func allUTF8(data []byte, offsets []int32) bool {
	if isASCII(data) {
		return true
	}
	if !utf8.Valid(data) {
		return false
	}
	for _, offset := range offsets {
		if at := int(offset - offsets[0]); at < len(data) && !utf8.RuneStart(data[at]) {
			return false
		}
	}
	return true
}

func isASCII(data []byte) bool {
	var seen uint64
	for ; len(data) >= 32; data = data[32:] {
		seen |= binary.LittleEndian.Uint64(data) | binary.LittleEndian.Uint64(data[8:]) |
			binary.LittleEndian.Uint64(data[16:]) | binary.LittleEndian.Uint64(data[24:])
	}
	for _, b := range data {
		seen |= uint64(b)
	}
	return seen&0x8080808080808080 == 0
}

// variable builds a string or binary array from what add appends for each cell that has a value.
func (c *conversion) variable(add func(data []byte, cell, position int) []byte) (arrow.ArrayData, error) {
	offsets, data := make([]int32, c.n+1), make([]byte, 0, 16*c.n)
	for i := range c.n {
		if position := c.at(i); position >= 0 {
			if data = add(data, i, position); len(data) > math.MaxInt32 {
				return nil, errTooLarge
			}
		}
		offsets[i+1] = int32(len(data))
	}
	return c.flat(arrow.GetBytes(offsets), data), nil
}

func (c *conversion) toBinary() (arrow.ArrayData, error) {
	value := contents(c.from)
	if value == nil {
		return c.mismatch(), nil
	}
	return c.variable(func(data []byte, _, position int) []byte { return append(data, value(position)...) })
}

// toString takes bytes as UTF-8, which is how older Parquet writers store text, and spells out any
// other value.
func (c *conversion) toString() (arrow.ArrayData, error) {
	value := contents(c.from)
	if value == nil || c.own.Kind == schema.UUID {
		return c.spelled()
	}
	return c.variable(func(data []byte, cell, position int) []byte {
		if text := value(position); utf8.Valid(text) {
			return append(data, text...)
		}
		c.reject(cell, notUTF8)
		return data
	})
}

func (c *conversion) toUUID() arrow.ArrayData {
	value := contents(c.from)
	if value == nil {
		return c.mismatch()
	}
	data, why := make([]byte, uuidBytes*c.n), c.misfit("is not a uuid: it does not have 16 bytes")
	for i := range c.n {
		switch position := c.at(i); {
		case position < 0:
		case len(value(position)) != uuidBytes:
			c.reject(i, why)
		default:
			copy(data[uuidBytes*i:], value(position))
		}
	}
	return c.flat(data)
}
