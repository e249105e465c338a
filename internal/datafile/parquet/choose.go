package parquet

import (
	"encoding/binary"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeqlgo/lakeql-go/internal/datafile/parquet/dict"
	"github.com/lakeqlgo/lakeql-go/internal/datafile/parquet/encoding"
)

// valueEncoding is Parquet's number for an encoding.
type valueEncoding int32

// These are all that every engine reads: Spark's Iceberg reader and Impala fail on the DELTA encodings.
const (
	plainEncoding      valueEncoding = 0
	levelEncoding      valueEncoding = 3
	dictionaryEncoding valueEncoding = 8
)

const (
	// fewValues is below how many values a dictionary does not make up for its page.
	fewValues          = 16
	maxDictionaryBytes = 2 << 20
)

// plan is how the current column is written.
type plan struct {
	encoding valueEncoding
	// bound finds the bounds of the values from first up to end, of which there are some, and next then
	// appends them. Each page starts where the last one ended.
	bound func(stats *Stats, first, end int)
	next  func(dst []byte, first, end int) []byte
	// dictionary appends so many entries.
	dictionary func(dst []byte) []byte
	entries    int
}

// choose picks an encoding for the current column from its values.
func (e *Encoder) choose() (p plan) {
	c := &e.column
	switch c.physical {
	case byteArrayType:
		return e.chooseStrings()
	case booleanType:
		p.next = func(dst []byte, first, end int) []byte { return encoding.Bits(dst, c.values.Data[first:end]) }
	case fixedType:
		// Java's writer makes no dictionary of such values, and Spark's Iceberg reader has failed on one of UUIDs.
		p = e.plain()
	default:
		p = e.chooseNumbers()
	}
	p.bound = func(stats *Stats, first, end int) { stats.boundFixed(c.Leaf, c.values.Data[first*c.width:end*c.width]) }
	return p
}

// plain is for values of one width.
func (e *Encoder) plain() plan {
	data, width := e.column.values.Data, e.column.width
	return plan{next: func(dst []byte, first, end int) []byte { return append(dst, data[first*width:end*width]...) }}
}

// chooseNumbers takes a dictionary if a value comes four times on average.
func (e *Encoder) chooseNumbers() plan {
	c := &e.column
	limit := min(c.count/4, maxDictionaryBytes/c.width)
	ok := c.count >= fewValues
	if c.width == 4 {
		ok = ok && dict.Numbers(&e.dict, arrow.GetData[uint32](c.values.Data), limit)
	} else {
		ok = ok && dict.Numbers(&e.dict, arrow.GetData[uint64](c.values.Data), limit)
	}
	if !ok {
		return e.plain()
	}
	return e.indexes(len(e.dict.Numbers), func(dst []byte) []byte {
		for _, number := range e.dict.Numbers {
			dst = binary.LittleEndian.AppendUint64(dst, number)[:len(dst)+c.width]
		}
		return dst
	})
}

func (e *Encoder) indexes(entries int, dictionary func([]byte) []byte) plan {
	width := max(1, bits.Len(uint(entries-1)))
	return plan{encoding: dictionaryEncoding, entries: entries, dictionary: dictionary,
		next: func(dst []byte, first, end int) []byte {
			return encoding.Indexes(append(dst, byte(width)), e.dict.Indexes[first:end], width)
		}}
}

// chooseStrings takes a dictionary if a value comes twice on average.
func (e *Encoder) chooseStrings() plan {
	c := &e.column
	if c.count >= fewValues && dict.Strings(&e.dict, c.values, c.count/2, maxDictionaryBytes) {
		distinct := e.dict.Strings
		p := e.indexes(len(distinct.Lengths), func(dst []byte) []byte { return encoding.Plain(dst, distinct) })
		p.bound = func(stats *Stats, first, end int) { stats.boundStrings(c.Leaf, e.entriesOf(e.dict.Indexes[first:end])) }
		return p
	}
	rest := c.values
	return plan{
		bound: func(stats *Stats, first, end int) {
			stats.boundStrings(c.Leaf, encoding.Strings{Lengths: rest.Lengths[:end-first], Data: rest.Data})
		},
		next: func(dst []byte, first, end int) []byte { return encoding.Plain(dst, rest.Cut(end-first)) },
	}
}

// entriesOf returns the dictionary's strings that have these indexes.
func (e *Encoder) entriesOf(indexes []uint32) encoding.Strings {
	all := e.dict.Strings
	if len(indexes) == len(e.dict.Indexes) {
		return all
	}
	e.seen = sized(e.seen, len(all.Lengths))
	seen := e.seen
	clear(seen)
	for _, index := range indexes {
		seen[index] = true
	}
	e.pageValues.Reset()
	for i, length := range all.Lengths {
		if seen[i] {
			e.pageValues.Add(all.Data[:length])
		}
		all.Data = all.Data[length:]
	}
	return e.pageValues
}
