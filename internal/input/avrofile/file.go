// Package avrofile reads Avro's container files.
package avrofile

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"github.com/lakeqlgo/lakeql-go/internal/input/format"
	"github.com/lakeqlgo/lakeql-go/internal/input/records"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/value/convert"
	"github.com/lakeqlgo/lakeql-go/schema"
	"github.com/lakeqlgo/lakeql-go/storage"
)

type avroFile struct {
	*records.Stored
	reader *ocf.Reader
	root   kind
	ended  bool
}

// Open implements [format.Open].
func Open(_ context.Context, name string, object storage.Object, options rows.Options) (_ format.File, err error) {
	f := &avroFile{}
	f.Stored, err = records.OpenStored(name, "Avro", object, options, f.open)
	return f, err
}

func (f *avroFile) open(content *io.SectionReader) (_ *arrow.Schema, err error) {
	f.reader, err = ocf.NewReader(bufio.NewReaderSize(content, 64<<10), ocf.WithSchemaOpts(avro.WithLaxNames(nil)))
	if err != nil {
		return nil, err
	}
	root := f.reader.Schema().Root()
	if root.Type != "record" {
		return nil, errors.New("its values are not records")
	}
	f.root, err = (&types{named: map[string]*avro.SchemaNode{}, open: map[string]bool{}}).of(root, "", 0)
	if err != nil {
		return nil, err
	}
	return arrow.NewSchema(f.root.Type.(*arrow.StructType).Fields(), nil), nil
}

func (f *avroFile) Decoders(target schema.Schema) func() rows.Decoder {
	chunks := &records.Chunks{Next: f.next, File: f.Name, Target: target, Options: f.Options}
	return chunks.Decoder
}

func (f *avroFile) next() (record arrow.RecordBatch, err error) {
	if f.ended {
		return nil, io.EOF
	}
	err = f.Guard(func() error {
		builder := array.NewStructBuilder(memory.DefaultAllocator, f.root.Type.(*arrow.StructType))
		defer builder.Release()
		for size := 0; builder.Len() < convert.BatchRows && size < convert.BatchBytes; {
			var value any
			err := f.reader.Decode(&value)
			if f.ended = err != nil; err == io.EOF { //nolint:errorlint // a wrapped EOF is a cut-off input
				break
			}
			if err != nil {
				return err
			}
			size += f.root.append(builder, value)
		}
		all := builder.NewStructArray()
		defer all.Release()
		record = array.RecordFromStructArray(all, f.Layout)
		return nil
	})
	if f.ended {
		err = cmp.Or(err, f.reader.Close())
	}
	return record, err
}
