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
	// next appends the values from first up to end. Each call starts where the last one ended.
	next func(dst []byte, first, end int) []byte
	// dictionary appends so many entries.
	dictionary func(dst []byte) []byte
	entries    int
}

// choose picks an encoding for the current column from its values, and finds their bounds.
func (e *Encoder) choose(stats *Stats) plan {
	c := &e.column
	data := c.values.Data
	switch {
	case c.count == 0:
		return e.plain()
	case c.physical == booleanType:
		stats.boundBooleans(data)
		return plan{next: func(dst []byte, first, end int) []byte { return encoding.Bits(dst, data[first:end]) }}
	case c.physical == int32Type:
		boundIntegers(stats, arrow.GetData[int32](data))
	case c.physical == int64Type:
		boundIntegers(stats, arrow.GetData[int64](data))
	case c.physical == floatType:
		boundFloats(stats, arrow.GetData[float32](data))
	case c.physical == doubleType:
		boundFloats(stats, arrow.GetData[float64](data))
	case c.physical == fixedType:
		return e.chooseFixed(stats)
	default:
		return e.chooseStrings(stats)
	}
	return e.chooseNumbers()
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

// chooseFixed never takes a dictionary. Java's writer makes none of such values, and Spark's Iceberg
// reader has failed on one of UUIDs.
func (e *Encoder) chooseFixed(stats *Stats) plan {
	c := &e.column
	for len(c.values.Lengths) < c.count {
		c.values.Lengths = append(c.values.Lengths, int32(c.width))
	}
	stats.boundStrings(c.Leaf, c.values)
	return e.plain()
}

// chooseStrings takes a dictionary if a value comes twice on average.
func (e *Encoder) chooseStrings(stats *Stats) plan {
	c := &e.column
	if c.count >= fewValues && dict.Strings(&e.dict, c.values, c.count/2, maxDictionaryBytes) {
		distinct := e.dict.Strings
		stats.boundStrings(c.Leaf, distinct)
		return e.indexes(len(distinct.Lengths), func(dst []byte) []byte { return encoding.Plain(dst, distinct) })
	}
	stats.boundStrings(c.Leaf, c.values)
	rest := c.values
	return plan{next: func(dst []byte, first, end int) []byte { return encoding.Plain(dst, rest.Cut(end-first)) }}
}
