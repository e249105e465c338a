package cell

import (
	"encoding/binary"
	"slices"

	"github.com/lakeqlgo/lakeql-go/internal/value/jsonscan"
	"github.com/lakeqlgo/lakeql-go/internal/value/literal"
)

// forecast is the key that came next last time, with all the text up to its value. Records mostly
// repeat it, and then one comparison stands for parsing the key and looking it up.
type forecast struct {
	key  *key
	text []byte
	// words are the text's first bytes, and masks tell which of them count.
	words, masks [3]uint64
}

// margin is how much text must follow a place for the quick paths to read there unchecked.
const margin = 64

func (f *forecast) set(text []byte, k *key) {
	f.key, f.text = k, append(f.text[:0], text...)
	var padded [24]byte
	copy(padded[:], text)
	for i := range f.words {
		f.words[i] = binary.LittleEndian.Uint64(padded[8*i:])
		f.masks[i] = 1<<(8*uint(max(len(text)-8*i, 0))) - 1
	}
}

// follow reads members from pos for as long as their keys are those forecast and their values are
// in the plainest spelling of a scalar. It stops before a member, and returns the forecast for it.
func (c *Column) follow(row int, data []byte, pos int, next *forecast) (int, *forecast) {
	object := c.keys.objects
	for {
		k, start := next.key, pos+len(next.text)
		if k == nil || k.column == nil || start+margin > len(data) || k.use.object == object {
			return pos, next
		}
		text := (*[24]byte)(data[pos:])
		if (binary.LittleEndian.Uint64(text[:])^next.words[0])&next.masks[0]|
			(binary.LittleEndian.Uint64(text[8:])^next.words[1])&next.masks[1]|
			(binary.LittleEndian.Uint64(text[16:])^next.words[2])&next.masks[2] != 0 ||
			len(next.text) > len(text) && string(data[pos:start]) != string(next.text) {
			return pos, next
		}
		size := k.column.quickJSON(row, data[start:])
		if size == 0 {
			return pos, next
		}
		k.use.object, k.use.key = object, k.id
		pos, next = start+size, &k.next
	}
}

// quickJSON sets a row from the value that text starts with, and returns its size; or does nothing,
// and returns 0. Text has at least margin bytes.
func (c *Column) quickJSON(row int, text []byte) int {
	head := (*[margin]byte)(text)
	if string(head[:4]) == "null" {
		return 4
	}
	if c.careful || row >= c.capacity {
		return 0
	}
	var size int
	switch c.kind {
	case kindString:
		if head[0] != '"' {
			return 0
		}
		size = jsonscan.PlainRun(text[1:])
		if size+1 >= len(text) || text[size+1] != '"' {
			return 0
		}
		end := len(c.values)
		values := slices.Grow(c.values, size+short)
		c.values = values[:end+copyText(values[end:cap(values)], text[1:], size)]
		c.close(row, end+size)
		return size + 2
	case kindLong:
		size = literal.ShortRun((*[8]byte)(head[:]))
		value, ok := literal.ShortLong((*[8]byte)(head[:]), uint(size))
		if !ok || !endsNumber[head[size]] {
			size = numberSize(head)
			if value, ok = literal.QuickLong(head[:size]); !ok {
				return 0
			}
		}
		valuesOf[int64](c)[row] = value
	case kindDouble:
		size = numberSize(head)
		value, ok := literal.QuickDouble(head[:size], '.')
		if !ok {
			return 0
		}
		valuesOf[float64](c)[row] = value
	case kindDate:
		value, ok := literal.QuickDate(head[1:11])
		if size = 12; !ok || head[0] != '"' || head[11] != '"' {
			return 0
		}
		valuesOf[int32](c)[row] = value
	case kindTimestamp, kindTimestamptz:
		size = 21 + jsonscan.PlainRun(head[20:44])
		value, zoned, ok := literal.QuickTimestamp(head[1 : size-1])
		if !ok || zoned != (c.kind == kindTimestamptz) || head[0] != '"' || head[size-1] != '"' {
			return 0
		}
		valuesOf[int64](c)[row] = value
	case kindBoolean:
		var value bool
		if value, size = literal.LeadingBoolean(head[:]); size == 0 {
			return 0
		}
		valuesOf[bool](c)[row] = value
	default:
		return 0
	}
	setBit(c.valid, row)
	return size
}

var endsNumber = [256]bool{',': true, '}': true, ']': true, ' ': true, '\n': true, '\r': true, '\t': true}

// numberSize returns the size of the number at head if that is digits with a sign and a point at
// most, and else 0.
func numberSize(head *[margin]byte) int {
	size := 1
	for part := 0; part < 4; part++ {
		run := literal.ShortRun((*[8]byte)(head[size:]))
		if size += run; run == 8 {
			continue
		}
		if head[size] != '.' {
			break
		}
		size++
	}
	if !endsNumber[head[size]] {
		return 0
	}
	return size
}
