// Package arrowfile reads Arrow IPC data, in its file layout (Feather 2) and its stream layout.
package arrowfile

import (
	"bufio"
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
	// most is more bytes than a record of a sound file of this size needs.
	most int64
	// read returns the next record, which is valid until the call after, or nil at the end.
	read func() (arrow.RecordBatch, error)
}

// Open implements [format.Open].
func Open(_ context.Context, name string, object storage.Object, options rows.Options) (_ format.File, err error) {
	f := &arrowFile{}
	f.Stored, err = records.OpenStored(name, "Arrow", object, options, f.open)
	return f, err
}

func (f *arrowFile) open(section *io.SectionReader) (*arrow.Schema, error) {
	f.most = max(512<<20, min(4096*section.Size(), 4<<30), section.Size())
	settings := []ipc.Option{ipc.WithAllocator(bounded{memory.DefaultAllocator, f.most}), ipc.WithBodySizeLimit(section.Size())}
	start := make([]byte, len(ipc.Magic))
	if _, err := section.ReadAt(start, 0); err != nil {
		return nil, errCut
	}
	if !bytes.Equal(start, ipc.Magic) {
		return f.openStream(section, settings)
	}
	if err := checkFile(section); err != nil {
		return nil, err
	}
	reader, err := ipc.NewFileReader(section, settings...)
	if err != nil {
		return nil, err
	}
	next := 0
	f.read = func() (arrow.RecordBatch, error) {
		if next == reader.NumRecords() {
			return nil, nil
		}
		next++
		return reader.RecordBatch(next - 1)
	}
	return reader.Schema(), nil
}

func (f *arrowFile) openStream(section *io.SectionReader, settings []ipc.Option) (*arrow.Schema, error) {
	if err := checkStream(section); err != nil {
		return nil, err
	}
	reader, err := ipc.NewReader(bufio.NewReader(section), settings...)
	if err != nil {
		return nil, err
	}
	f.read = func() (arrow.RecordBatch, error) {
		if reader.Next() {
			return reader.RecordBatch(), nil
		}
		return nil, reader.Err()
	}
	return reader.Schema(), nil
}

// bounded refuses the sizes that only a damaged length asks for, which would end the process.
type bounded struct {
	memory.Allocator
	most int64
}

func (b bounded) Allocate(size int) []byte {
	if int64(size) > b.most {
		panic(fmt.Sprintf("a record claims %d bytes", size))
	}
	return b.Allocator.Allocate(size)
}

func (f *arrowFile) Decoders(target schema.Schema) func() rows.Decoder {
	chunks := &records.Chunks{Next: f.next, File: f.Name, Target: target, Options: f.Options}
	return chunks.Decoder
}

func (f *arrowFile) next() (record arrow.RecordBatch, err error) {
	err = f.Guard(func() error {
		if record, err = f.read(); err != nil || record == nil {
			return err
		}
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
		if int64(data.Len()) > f.most/8 {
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
