package parquetfile

import (
	"cmp"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	pq "github.com/apache/arrow-go/v18/parquet/schema"
)

// readAs returns the library's reader for a column's pages, as if they had another physical type.
func (g *group) readAs(other *pq.PrimitiveNode, column *pq.Column, pages file.PageReader) file.ColumnChunkReader {
	as := pq.NewColumn(other, column.MaxDefinitionLevel(), column.MaxRepetitionLevel())
	//nolint:staticcheck // The library has no other way to read pages as another type.
	return file.NewColumnReader(as, pages, recycler, g.file.reader.BufferPool())
}

// openIntegerDeltas reads delta-packed 32-bit integers as 64-bit ones, whose low halves are the same.
// DuckDB writes deltas of 33 bits, which the library's narrow decoder refuses.
func (g *group) openIntegerDeltas(leaf int, column *pq.Column) (cursor, error) {
	pages, err := g.reader.GetColumnPageReader(leaf)
	if err != nil {
		return nil, err
	}
	return cursorFor(func(to *buffer, values []int64) error {
		narrow := cast[int32](extend(&to.data, 4*len(values)))
		for i, value := range values {
			narrow[i] = int32(value)
		}
		return nil
	})(g.readAs(pq.NewInt64Node(column.Name(), parquet.Repetitions.Optional, -1), column, pages)), nil
}

// openFixedDeltas reads values of a fixed length as those of any length, for which alone the library
// knows their delta encoding. Java's writer stores wide decimals so in version 2 files.
func (g *group) openFixedDeltas(leaf int, column *pq.Column) (cursor, error) {
	pages, err := g.reader.GetColumnPageReader(leaf)
	if err != nil {
		return nil, err
	}
	kept, err := bytesType[parquet.ByteArray](column.LogicalType())
	if err != nil {
		return nil, err
	}
	variable := pq.NewByteArrayNode(column.Name(), parquet.Repetitions.Optional, -1)
	return kept.open(g.readAs(variable, column, &withLengths{PageReader: pages, length: column.TypeLength()})), nil
}

// withLengths puts its length before each value of a dictionary.
type withLengths struct {
	file.PageReader
	length int
	err    error
}

func (w *withLengths) Next() bool {
	if !w.PageReader.Next() {
		return false
	}
	if page, ok := w.PageReader.Page().(file.DataPage); ok && parquet.Encoding(page.Encoding()) == parquet.Encodings.Plain {
		w.err = errors.New("it mixes plain and delta pages of fixed-length values")
	}
	return w.err == nil
}

func (w *withLengths) Err() error { return cmp.Or(w.err, w.PageReader.Err()) }

func (w *withLengths) Page() file.Page {
	page, ok := w.PageReader.Page().(*file.DictionaryPage)
	if !ok {
		return w.PageReader.Page()
	}
	var data []byte
	for value := range slices.Chunk(page.Data(), w.length) {
		data = append(binary.LittleEndian.AppendUint32(data, uint32(len(value))), value...)
	}
	return file.NewDictionaryPage(memory.NewBufferBytes(data), page.NumValues(), parquet.Encodings.Plain)
}
