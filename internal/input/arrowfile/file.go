// Package arrowfile reads Arrow IPC data, in its file layout (Feather 2) and its stream layout.
package arrowfile

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/lakeqlgo/lakeql-go/internal/input/format"
	"github.com/lakeqlgo/lakeql-go/internal/input/records"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/schema"
	"github.com/lakeqlgo/lakeql-go/storage"
)

type arrowFile struct {
	*records.Stored
	// mostNulls is more than a sound file of this size has in one array of the null type.
	mostNulls int64
	reader    *ipc.Reader
}

// Open implements [format.Open].
func Open(_ context.Context, name string, object storage.Object, options rows.Options) (_ format.File, err error) {
	f, source := &arrowFile{mostNulls: max(64<<20, min(512*object.Info().Size, 512<<20))}, &messages{dictionaries: map[uint64]int64{}}
	f.Stored, err = records.OpenStored(name, "Arrow", object, options, func(section *io.SectionReader) (*arrow.Schema, error) { return f.open(section, source) })
	source.Stored = f.Stored
	return f, err
}

func (f *arrowFile) open(section *io.SectionReader, source *messages) (_ *arrow.Schema, err error) {
	start := make([]byte, len(ipc.Magic))
	if _, err := section.ReadAt(start, 0); err != nil {
		return nil, errCut
	}
	check := checkStream
	if bytes.Equal(start, ipc.Magic) {
		check = checkFile
	}
	source.schema, source.places, err = check(section)
	if err != nil {
		return nil, err
	}
	source.file, source.bigEndian = section, rootOf(source.schema).table(2).scalar(0, 2) != 0
	f.reader, err = ipc.NewReaderFromMessageReader(source)
	if err != nil {
		return nil, err
	}
	return f.reader.Schema(), nil
}

func (f *arrowFile) Decoders(target schema.Schema) func() rows.Decoder {
	chunks := &records.Chunks{Next: f.next, File: f.Name, Target: target, Options: f.Options}
	return chunks.Decoder
}

func (f *arrowFile) next() (record arrow.RecordBatch, err error) {
	err = f.Guard(func() error {
		if !f.reader.Next() {
			return f.reader.Err()
		}
		record = f.reader.RecordBatch()
		for _, column := range record.Columns() {
			if int64(column.Len()) != record.NumRows() {
				return fmt.Errorf("a record of %d rows has a column of %d", record.NumRows(), column.Len())
			}
			if err := f.completeNulls(column.Data()); err != nil {
				return err
			}
		}
		return array.ValidateRecordFull(record)
	})
	if err != nil || record == nil {
		return nil, cmp.Or(err, io.EOF)
	}
	record.Retain()
	return record, nil
}

// completeNulls gives arrays of the null type the empty buffer that the library's validation asks for,
// and that its IPC reader leaves out. With no buffer to bound it, their length is checked here.
func (f *arrowFile) completeNulls(data arrow.ArrayData) error {
	switch data.DataType().ID() {
	case arrow.NULL:
		if int64(data.Len()) > f.mostNulls {
			return fmt.Errorf("a record claims %d nulls", data.Len())
		}
		if len(data.Buffers()) == 0 { // a dictionary's values are shared with earlier records
			data.Reset(arrow.Null, data.Len(), []*memory.Buffer{nil}, nil, data.Len(), 0)
		}
	case arrow.DICTIONARY:
		return f.completeNulls(data.Dictionary())
	default:
		for _, child := range data.Children() {
			if err := f.completeNulls(child); err != nil {
				return err
			}
		}
	}
	return nil
}
