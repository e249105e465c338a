// Package parquetfile reads Parquet files from any writer.
//
// arrow-go reads the footer and the pages, and decodes all but the commonest. This package puts the
// values together as arrays, so that INT96 times keep their range and batches reuse their memory. It
// also checks the pages' checksums, which the library does not.
package parquetfile

import (
	"context"
	"fmt"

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
	options rows.Options
	*Reader
	fields  []arrow.Field
	columns schema.Schema
}

// Open implements [format.Open].
func Open(_ context.Context, name string, object storage.Object, options rows.Options) (format.File, error) {
	f := &parquetFile{Stored: records.NewStored(name, "Parquet", object), options: options}
	if err := f.Guard(f.readFooter); err != nil {
		return nil, err
	}
	var err error
	if f.columns, err = convert.Columns(arrow.NewSchema(f.fields, nil), options.Notice); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return f, nil
}

func (f *parquetFile) readFooter() (err error) {
	if f.Reader, err = NewReader(f.Section()); err != nil {
		return err
	}
	for _, column := range f.tree.columns {
		f.fields = append(f.fields, arrow.Field{Name: column.Name, Type: column.Type, Nullable: true})
	}
	return nil
}

func (f *parquetFile) Columns() schema.Schema { return f.columns }

func (f *parquetFile) Close() error { return nil }

func (f *parquetFile) Decoders(target schema.Schema) (func() rows.Decoder, error) {
	shared := &pass{
		file: f, limit: records.ChunkBytes(f.options),
		emitter: convert.NewEmitter(f.Name, f.fields, target, f.options),
	}
	return func() rows.Decoder { return &decoder{pass: shared} }, nil
}
