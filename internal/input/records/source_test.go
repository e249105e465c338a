package records_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/input/records"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/rows/batch"
	"github.com/lakeqlgo/lakeql-go/internal/testing/recordstest"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

var layout = arrow.NewSchema([]arrow.Field{{Name: "n", Type: arrow.PrimitiveTypes.Int64}, {Name: "text", Type: arrow.BinaryTypes.String}}, nil)

// numbered returns records of these sizes whose rows count from 0, and then err.
func numbered(allocator memory.Allocator, text string, err error, sizes ...int) array.RecordReader {
	return batch.Reader(layout, func(yield func(arrow.RecordBatch, error) bool) {
		builder, n := array.NewRecordBuilder(allocator, layout), int64(0)
		defer builder.Release()
		for _, size := range sizes {
			for range size {
				builder.Field(0).(*array.Int64Builder).Append(n)
				builder.Field(1).(*array.StringBuilder).Append(text)
				n++
			}
			record := builder.NewRecordBatch()
			more := yield(record, nil)
			if record.Release(); !more {
				return
			}
		}
		if err != nil {
			yield(nil, err)
		}
	})
}

func TestRecordsOfAnySizeKeepTheirOrderAndAreReleased(t *testing.T) {
	allocator := memory.NewCheckedAllocator(memory.DefaultAllocator)
	text := strings.Repeat("x", 100)
	result, err := recordstest.Read(t.Context(), records.Source(numbered(allocator, text, nil, 1, 0, 1, 40_000, 1, 3)), rows.Options{Memory: 1})
	require.NoError(t, err)
	require.InDelta(t, 5, result.Chunks, 1)
	require.Len(t, result.Rows, 40_006)
	for n, row := range result.Rows {
		require.Equal(t, fmt.Sprintf(`{"n":%d,"text":"%s"}`, n, text), row)
	}
	allocator.AssertSize(t, 0)
}

func TestBadRowsAreNumberedAcrossRecords(t *testing.T) {
	source := records.Source(numbered(memory.DefaultAllocator, "x", nil, 60, 41))
	result, err := recordstest.Read(t.Context(), source, rows.Options{Known: recordstest.Columns("N: decimal(2,0)")})
	require.NoError(t, err)
	require.Equal(t, []string{`input:101: n: "100" does not fit type decimal(2,0) exactly`}, result.Bad)
	require.Equal(t, []string{`{"n":100,"text":"x"}`}, result.Originals)
}

func TestAReadersErrorFailsTheRead(t *testing.T) {
	broken := errors.New("broken")
	_, err := recordstest.Read(t.Context(), records.Source(numbered(memory.DefaultAllocator, "", broken, 5)), rows.Options{})
	require.ErrorIs(t, err, broken)
}

func TestASecondLoadDoesNotSeeAnEmptyInput(t *testing.T) {
	source := records.Source(numbered(memory.DefaultAllocator, "", nil, 5))
	_, err := recordstest.Read(t.Context(), source, rows.Options{})
	require.NoError(t, err)
	_, err = recordstest.Read(t.Context(), source, rows.Options{})
	require.ErrorIs(t, err, lakeql.ErrConfig)
}

func TestARowPastTheLimitIsRefused(t *testing.T) {
	_, err := recordstest.Read(t.Context(), records.Source(numbered(memory.DefaultAllocator, strings.Repeat("x", rows.MaxRowBytes), nil, 1)), rows.Options{})
	require.ErrorIs(t, err, lakeql.ErrValidation)
	require.ErrorContains(t, err, "input:1: the row is larger than the limit of 64 MiB")
}
