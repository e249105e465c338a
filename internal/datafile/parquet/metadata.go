package parquet

import (
	"bytes"
	"hash/crc32"

	"github.com/apache/thrift/lib/go/thrift"

	"github.com/lakeqlgo/lakeql-go/schema"
)

// Values of parquet.thrift's enums.
const (
	dataPage, dictionaryPage     = 0, 2
	required, optional, repeated = 0, 1, 2
)

// footerBound is how many characters of a string the footer's bounds have.
const footerBound = 64

// pageHeader returns the PageHeader of a page that had size bytes before it was compressed.
func (w *thriftWriter) pageHeader(size int, compressed []byte, count int, encoding valueEncoding, dictionary bool) []byte {
	pageType, detail := dataPage, int16(5)
	if dictionary {
		pageType, detail, encoding = dictionaryPage, 7, plainEncoding
	}
	return w.message(func() {
		w.i32(1, pageType)
		w.i32(2, size)
		w.i32(3, len(compressed))
		w.i32(4, int(int32(crc32.ChecksumIEEE(compressed))))
		w.object(detail, func() {
			w.i32(1, count)
			w.i32(2, int(encoding))
			if !dictionary {
				w.i32(3, int(levelEncoding))
				w.i32(4, int(levelEncoding))
			}
		})
	})
}

// rowGroup writes the RowGroup of a group that starts at offset, around its chunks.
func (w *thriftWriter) rowGroup(size groupSize, offset int64, count int, chunks func()) {
	w.element(func() {
		w.list(1, thrift.STRUCT, count)
		chunks()
		w.i64(2, size.rawBytes)
		w.i64(3, size.rows)
		w.i64(5, offset)
		w.i64(6, size.bytes)
	})
}

// columnChunk writes a ColumnChunk whose indexes start at next, and moves next past them.
func (w *thriftWriter) columnChunk(parts [entryParts][]byte, next *[metadataPart]int64) {
	index := func(id int16, kind int) {
		if size := len(parts[kind]); size > 0 {
			w.i64(id, next[kind])
			w.i32(id+1, size)
			next[kind] += int64(size)
		}
	}
	w.element(func() {
		w.i64(2, 0) // file_offset: required, but deprecated
		w.field(3, thrift.STRUCT)
		w.buffer.Write(parts[metadataPart])
		index(4, offsetIndexPart)
		index(6, columnIndexPart)
	})
}

// columnMetaData describes a chunk that starts at offset, and whose Bloom filter, if any, at bloom.
func (w *thriftWriter) columnMetaData(leaf *Leaf, c *chunk, offset, bloom int64) {
	dictionary := c.encoding == dictionaryEncoding
	w.i32(1, int(leaf.physical))
	if dictionary {
		w.encodings(2, plainEncoding, levelEncoding, c.encoding)
	} else {
		w.encodings(2, levelEncoding, c.encoding)
	}
	w.strings(3, leaf.path)
	w.i32(4, codecNumbers[c.codec])
	w.i64(5, c.Values)
	w.i64(6, c.rawBytes)
	w.i64(7, c.Bytes)
	w.i64(9, offset+c.dictionaryBytes)
	if dictionary {
		w.i64(11, offset)
	}
	w.object(12, func() { w.statistics(leaf, &c.Stats) })
	if dictionary {
		// These tell a reader that the dictionary has every value, so it can filter on that alone.
		w.list(13, thrift.STRUCT, 2)
		w.element(func() { w.i32(1, dictionaryPage); w.i32(2, int(plainEncoding)); w.i32(3, 1) })
		w.element(func() { w.i32(1, dataPage); w.i32(2, int(c.encoding)); w.i32(3, len(c.pages)) })
	}
	if c.bloomBytes > 0 {
		w.i64(14, bloom)
		w.i32(15, c.bloomBytes)
	}
}

func (w *thriftWriter) statistics(leaf *Leaf, s *Stats) {
	w.i64(3, s.Nulls)
	// The footer cannot count NaNs, and a reader that puts them above all numbers would skip them.
	if !s.Bounded() || s.NaNs > 0 {
		return
	}
	lower, upper := leaf.shorten(s.Min, s.Max, footerBound)
	w.binary(5, upper)
	w.binary(6, lower)
	w.boolean(7, bytes.Equal(upper, s.Max))
	w.boolean(8, bytes.Equal(lower, s.Min))
}

// fileMetaData returns a FileMetaData around so many row groups.
func (w *thriftWriter) fileMetaData(layout *Layout, rows int64, groups int, rowGroup func(number int)) []byte {
	return w.message(func() {
		w.i32(1, 2)
		w.list(2, thrift.STRUCT, 1+countElements(layout.columns))
		w.element(func() { w.binary(4, []byte("table")); w.i32(5, len(layout.columns)) })
		w.schemaElements(layout.columns)
		w.i64(3, rows)
		w.list(4, thrift.STRUCT, groups)
		for number := range groups {
			rowGroup(number)
		}
		// Java readers distrust the bounds of a file whose writer is not named in this form.
		w.binary(6, []byte("lakeql version 1.0.0"))
		w.list(7, thrift.STRUCT, len(layout.Leaves))
		for range layout.Leaves {
			w.element(func() { w.marker(1) }) // the type's own order
		}
	})
}

func countElements(nodes []node) int {
	count := len(nodes)
	for _, n := range nodes {
		count += countElements(n.children)
		if repeatedGroups[n.Type.Kind] != "" {
			count++
		}
	}
	return count
}

func (w *thriftWriter) schemaElements(nodes []node) {
	for i := range nodes {
		n := &nodes[i]
		w.element(func() { w.schemaElement(n) })
		if group := repeatedGroups[n.Type.Kind]; group != "" {
			w.element(func() { w.i32(3, repeated); w.binary(4, []byte(group)); w.i32(5, len(n.children)) })
		}
		w.schemaElements(n.children)
	}
}

// convertedTypes has each kind's ConvertedType, and logicalTypes its field in LogicalType.
var (
	convertedTypes = map[schema.Kind]int{
		schema.String: 0, schema.Map: 1, schema.List: 3, schema.Decimal: 5, schema.Date: 6,
		schema.Time: 8, schema.Timestamp: 10, schema.Timestamptz: 10,
	}
	logicalTypes = map[schema.Kind]int16{
		schema.String: 1, schema.Map: 2, schema.List: 3, schema.Decimal: 5, schema.Date: 6,
		schema.Time: 7, schema.Timestamp: 8, schema.Timestamptz: 8, schema.UUID: 14,
	}
)

func (w *thriftWriter) schemaElement(n *node) {
	kind := n.Type.Kind
	if n.leaf != nil {
		w.i32(1, int(n.leaf.physical))
		if n.leaf.physical == fixedType {
			w.i32(2, n.leaf.width)
		}
	}
	if n.Required {
		w.i32(3, required)
	} else {
		w.i32(3, optional)
	}
	w.binary(4, []byte(n.Name))
	if kind == schema.Struct {
		w.i32(5, len(n.children))
	} else if n.leaf == nil {
		w.i32(5, 1)
	}
	if converted, ok := convertedTypes[kind]; ok {
		w.i32(6, converted)
	}
	if kind == schema.Decimal {
		w.i32(7, n.Type.Scale)
		w.i32(8, n.Type.Precision)
	}
	if n.ID != 0 {
		w.i32(9, n.ID)
	}
	if logical, ok := logicalTypes[kind]; ok {
		w.object(10, func() { w.object(logical, func() { w.typeParameters(n.Type) }) })
	}
}

func (w *thriftWriter) typeParameters(t schema.Type) {
	const micros = 2
	switch t.Kind {
	case schema.Decimal:
		w.i32(1, t.Scale)
		w.i32(2, t.Precision)
	case schema.Time, schema.Timestamp, schema.Timestamptz:
		w.boolean(1, t.Kind == schema.Timestamptz)
		w.object(2, func() { w.marker(micros) })
	}
}
