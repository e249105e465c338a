package arrowv17_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/input/arrowv17"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/testing/recordstest"
)

func readerOf(t *testing.T, records ...string) array.RecordReader {
	layout := arrow.NewSchema([]arrow.Field{
		{Name: "kind", Type: &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String}, Nullable: true},
		{Name: "sizes", Type: arrow.ListOf(arrow.PrimitiveTypes.Uint32), Nullable: true},
	}, nil)
	var all []arrow.Record
	for _, json := range records {
		record, _, err := array.RecordFromJSON(memory.DefaultAllocator, layout, strings.NewReader(json))
		require.NoError(t, err)
		all = append(all, record.NewSlice(1, record.NumRows()))
	}
	reader, err := array.NewRecordReader(layout, all)
	require.NoError(t, err)
	return reader
}

func TestSlicedRecordsWithTheirOwnDictionariesArrive(t *testing.T) {
	reader := readerOf(t, `[{"kind": "x", "sizes": [9]}, {"kind": "a", "sizes": [1, null]}]`, `[{"kind": "y"}, {"kind": "b"}]`)
	result, err := recordstest.Read(t.Context(), rows.SourceOf(arrowv17.Input(reader)), rows.Options{})
	require.NoError(t, err)
	require.Equal(t, []string{`{"kind":"a","sizes":[1,null]}`, `{"kind":"b","sizes":null}`}, result.Rows)
}

func TestAnEmptyReaderStillHasItsColumns(t *testing.T) {
	result, err := recordstest.Read(t.Context(), rows.SourceOf(arrowv17.Input(readerOf(t))), rows.Options{})
	require.NoError(t, err)
	require.Equal(t, "struct<kind: string, sizes: list<long>>", result.Types())
}

type failing struct {
	array.RecordReader
	err error
}

func (f failing) Err() error { return f.err }

func TestTheReadersErrorIsNotTakenForTheEnd(t *testing.T) {
	for _, failure := range []error{errors.New("broken"), fmt.Errorf("cut off: %w", io.EOF)} {
		for _, reader := range []array.RecordReader{readerOf(t), readerOf(t, `[{}, {}]`)} {
			_, err := recordstest.Read(t.Context(), rows.SourceOf(arrowv17.Input(failing{reader, failure})), rows.Options{})
			require.ErrorIs(t, err, failure)
		}
	}
}
