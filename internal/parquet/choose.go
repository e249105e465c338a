package parquet

import (
	"encoding/binary"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeqlgo/lakeql-go/internal/parquet/dict"
	"github.com/lakeqlgo/lakeql-go/internal/parquet/encoding"
)

// valueEncoding is Parquet's number for an encoding.
type valueEncoding int32

const (
	plainEncoding       valueEncoding = 0
	levelEncoding       valueEncoding = 3
	deltaEncoding       valueEncoding = 5
	deltaLengthEncoding valueEncoding = 6
	prefixEncoding      valueEncoding = 7
	dictionaryEncoding  valueEncoding = 8
)

const (
	// fewValues is below how many values no encoding makes up for its headers.
	fewValues = 16
	// trialValues is how many values an encoding is tried on.
	trialValues        = 1024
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
		return chooseIntegers[int32](e, stats)
	case c.physical == int64Type:
		return chooseIntegers[int64](e, stats)
	case c.physical == floatType:
		boundFloats(stats, arrow.GetData[float32](data))
	case c.physical == doubleType:
		boundFloats(stats, arrow.GetData[float64](data))
	default:
		return e.chooseStrings(stats)
	}
	if p, ok := e.numberDictionary(c.count / 4); ok {
		return p
	}
	return e.plain()
}

// plain is for values of one width.
func (e *Encoder) plain() plan {
	data, width := e.column.values.Data, e.column.width
	return plan{next: func(dst []byte, first, end int) []byte { return append(dst, data[first*width:end*width]...) }}
}

func chooseIntegers[T int32 | int64](e *Encoder, stats *Stats) plan {
	values := arrow.GetData[T](e.column.values.Data)
	boundIntegers(stats, values)
	if len(values) < fewValues {
		return e.plain()
	}
	trial := values[max(0, len(values)-trialValues)/2:][:min(len(values), trialValues)]
	e.page = encoding.Delta(e.page[:0], trial)
	deltaBits := 8 * len(e.page) / len(trial)

	// The largest dictionary that would save a bit on each value, at some 32 bits an entry.
	limit := len(values) / 4
	for limit > 0 && bits.Len(uint(limit-1))+32*limit/len(values) >= deltaBits {
		limit = 1 << bits.Len(uint(limit-1)) / 2
	}
	if p, ok := e.numberDictionary(limit); ok {
		return p
	}
	return plan{encoding: deltaEncoding, next: func(dst []byte, first, end int) []byte { return encoding.Delta(dst, values[first:end]) }}
}

func (e *Encoder) numberDictionary(limit int) (plan, bool) {
	c := &e.column
	limit = min(limit, maxDictionaryBytes/c.width)
	ok := limit > 0 && c.count >= fewValues
	if c.width == 4 {
		ok = ok && dict.Numbers(&e.dict, arrow.GetData[uint32](c.values.Data), limit)
	} else {
		ok = ok && dict.Numbers(&e.dict, arrow.GetData[uint64](c.values.Data), limit)
	}
	if !ok {
		return plan{}, false
	}
	return e.indexes(len(e.dict.Numbers), func(dst []byte) []byte {
		for _, number := range e.dict.Numbers {
			dst = binary.LittleEndian.AppendUint64(dst, number)[:len(dst)+c.width]
		}
		return dst
	}), true
}

func (e *Encoder) indexes(entries int, dictionary func([]byte) []byte) plan {
	width := max(1, bits.Len(uint(entries-1)))
	return plan{encoding: dictionaryEncoding, entries: entries, dictionary: dictionary,
		next: func(dst []byte, first, end int) []byte {
			return encoding.Indexes(append(dst, byte(width)), e.dict.Indexes[first:end], width)
		}}
}

// chooseStrings is for byte arrays, of any length or of a fixed one.
func (e *Encoder) chooseStrings(stats *Stats) plan {
	c := &e.column
	fixed := c.physical == fixedType
	for fixed && len(c.values.Lengths) < c.count {
		c.values.Lengths = append(c.values.Lengths, int32(c.width))
	}
	if c.count >= fewValues && dict.Strings(&e.dict, c.values, c.count/2, maxDictionaryBytes) {
		distinct := e.dict.Strings
		stats.boundStrings(c.Leaf, distinct)
		return e.indexes(len(distinct.Lengths), func(dst []byte) []byte {
			if fixed {
				return append(dst, distinct.Data...)
			}
			return encoding.Plain(dst, distinct)
		})
	}
	stats.boundStrings(c.Leaf, c.values)
	if fixed {
		return e.plain()
	}
	chosen, write := deltaLengthEncoding, encoding.DeltaLength
	if c.count < fewValues {
		chosen, write = plainEncoding, encoding.Plain
	} else if e.sharesPrefixes() {
		chosen, write = prefixEncoding, e.prefixes.Append
	}
	rest := c.values
	return plan{encoding: chosen, next: func(dst []byte, first, end int) []byte { return write(dst, rest.Cut(end-first)) }}
}

// sharesPrefixes reports whether leaving out shared starts spares the compressor a good part of its work.
func (e *Encoder) sharesPrefixes() bool {
	values := e.column.values
	trial := values.Cut(min(len(values.Lengths)/8+1, trialValues))
	return e.prefixes.Shared(trial) >= max(len(trial.Data)/4, 4*len(trial.Lengths))
}
