package datafile

import (
	"encoding/binary"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/extensions"

	"github.com/lakeqlgo/lakeql-go/internal/datafile/parquet/dict"
	"github.com/lakeqlgo/lakeql-go/internal/datafile/parquet/encoding"
)

// grouper sorts a batch's rows by their partition values, and holds buffers to reuse.
type grouper struct {
	dict       dict.Builder
	keys       encoding.Strings
	key        []byte
	ends, rows []int32
}

// group yields each partition's key and rows. Two partitions never have the same key.
func (g *grouper) group(fields []arrow.Array, count int) iter.Seq2[[]byte, []int32] {
	return func(yield func([]byte, []int32) bool) {
		writers := make([]keyWriter, len(fields))
		for i, field := range fields {
			writers[i] = newKeyWriter(field)
		}
		g.sort(g.number(fields, writers, count))
		first := int32(0)
		for _, end := range g.ends {
			g.key = appendKey(g.key[:0], writers, int(g.rows[first]))
			if !yield(g.key, g.rows[first:end]) {
				return
			}
			first = end
		}
	}
}

// number gives each row its partition's number in g.dict.Indexes, and returns how many there are.
func (g *grouper) number(fields []arrow.Array, writers []keyWriter, count int) int {
	if len(fields) == 1 && fields[0].NullN() == 0 {
		// The usual spec needs no key for each row.
		switch field := fields[0].(type) {
		case *array.Int32, *array.Date32:
			dict.Numbers(&g.dict, arrow.GetValues[uint32](field.Data(), 1), count)
			return len(g.dict.Numbers)
		case *array.Int64, *array.Timestamp:
			dict.Numbers(&g.dict, arrow.GetValues[uint64](field.Data(), 1), count)
			return len(g.dict.Numbers)
		}
	}
	g.keys.Reset()
	for row := range count {
		start := len(g.keys.Data)
		g.keys.Data = appendKey(g.keys.Data, writers, row)
		g.keys.Lengths = append(g.keys.Lengths, int32(len(g.keys.Data)-start))
	}
	dict.Strings(&g.dict, g.keys, count, math.MaxInt)
	return len(g.dict.Strings.Lengths)
}

// sort fills rows and ends from the numbers, by counting.
func (g *grouper) sort(partitions int) {
	numbers := g.dict.Indexes
	ends := slices.Grow(g.ends[:0], partitions)[:partitions]
	rows := slices.Grow(g.rows[:0], len(numbers))[:len(numbers)]
	clear(ends)
	for _, number := range numbers {
		ends[number]++
	}
	var start int32
	for i, count := range ends {
		ends[i], start = start, start+count
	}
	for row, number := range numbers {
		rows[ends[number]] = int32(row)
		ends[number]++
	}
	g.ends, g.rows = ends, rows
}

// keyWriter appends a field's part of a key.
type keyWriter struct {
	field arrow.Array
	value func(dst []byte, row int) []byte
}

func appendKey(dst []byte, writers []keyWriter, row int) []byte {
	for _, w := range writers {
		if w.field.IsNull(row) {
			dst = append(dst, 0)
		} else {
			dst = w.value(append(dst, 1), row)
		}
	}
	return dst
}

func newKeyWriter(field arrow.Array) keyWriter {
	text := func(dst []byte, value string) []byte {
		return append(binary.AppendUvarint(dst, uint64(len(value))), value...)
	}
	float := func(dst []byte, value float64) []byte {
		if math.IsNaN(value) {
			value = math.NaN()
		}
		return binary.LittleEndian.AppendUint64(dst, math.Float64bits(value))
	}
	w := keyWriter{field: field}
	switch f := field.(type) {
	case *array.String:
		w.value = func(dst []byte, row int) []byte { return text(dst, f.Value(row)) }
	case *array.Binary:
		w.value = func(dst []byte, row int) []byte { return text(dst, f.ValueString(row)) }
	case *array.Float32:
		w.value = func(dst []byte, row int) []byte { return float(dst, float64(f.Value(row))) }
	case *array.Float64:
		w.value = func(dst []byte, row int) []byte { return float(dst, f.Value(row)) }
	case *array.Int32, *array.Date32, *array.Int64, *array.Time64, *array.Timestamp, *array.Decimal128, *extensions.UUIDArray:
		data := field.Data()
		width := data.DataType().Layout().Buffers[1].ByteWidth
		w.value = func(dst []byte, row int) []byte {
			return append(dst, data.Buffers()[1].Bytes()[(data.Offset()+row)*width:][:width]...)
		}
	default:
		w.value = func(dst []byte, row int) []byte { return text(dst, field.ValueStr(row)) }
	}
	return w
}

// partitionAt returns a row's values as File.Partition has them.
func partitionAt(fields []arrow.Array, row int) ([]any, error) {
	values := make([]any, len(fields))
	for i, field := range fields {
		if field.IsNull(row) {
			continue
		}
		switch f := field.(type) {
		case *array.Boolean:
			values[i] = f.Value(row)
		case *array.Int32:
			values[i] = f.Value(row)
		case *array.Int64:
			values[i] = f.Value(row)
		case *array.Float32:
			values[i] = f.Value(row)
		case *array.Float64:
			values[i] = f.Value(row)
		case *array.Decimal128:
			values[i] = f.Value(row)
		case *array.Date32:
			values[i] = f.Value(row)
		case *array.Time64:
			values[i] = f.Value(row)
		case *array.Timestamp:
			values[i] = f.Value(row)
		case *array.String:
			values[i] = strings.Clone(f.Value(row))
		case *array.Binary:
			values[i] = append([]byte{}, f.Value(row)...)
		case *extensions.UUIDArray:
			values[i] = f.Value(row)
		default:
			return nil, fmt.Errorf("a partition value cannot be of type %s", field.DataType())
		}
	}
	return values, nil
}
