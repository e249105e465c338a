// Package parquetfile reads Parquet files from any writer.
//
// arrow-go reads the footer and the pages, and decodes all but the commonest. This package puts the
// values together as arrays, so that INT96 times keep their range and batches reuse their memory. It
// also checks the pages' checksums, which the library does not.
package parquetfile

import (
	"cmp"
	"context"
	"io"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeqlgo/lakeql-go/internal/input/format"
	"github.com/lakeqlgo/lakeql-go/internal/input/records"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/value/convert"
	"github.com/lakeqlgo/lakeql-go/schema"
	"github.com/lakeqlgo/lakeql-go/storage"
)

type parquetFile struct {
	*records.Stored
	*Reader
}

// Open implements [format.Open].
func Open(_ context.Context, name string, object storage.Object, options rows.Options) (_ format.File, err error) {
	f := &parquetFile{}
	f.Stored, err = records.OpenStored(name, "Parquet", object, options, f.readFooter)
	return f, err
}

func (f *parquetFile) readFooter(content *io.SectionReader) (_ *arrow.Schema, err error) {
	f.Reader, err = NewReader(content)
	if err != nil {
		return nil, err
	}
	return arrow.NewSchema(fieldsOf(f.tree.columns), nil), nil
}

func (f *parquetFile) Decoders(target schema.Schema) func() rows.Decoder {
	room := budget{group: cmp.Or(f.Options.Memory, f.Memory()) / int64(max(f.Options.Workers, 1)), column: 2 * f.Memory()}
	f.Settings.MaxCompressedPageSize, f.Settings.MaxUncompressedPageSize = room.column, room.column
	shared := &pass{
		file: f, limit: records.ChunkBytes(f.Options), room: room,
		emitter: convert.NewEmitter(f.Name, f.Layout.Fields(), target, f.Options),
	}
	return func() rows.Decoder { return &decoder{pass: shared} }
}
