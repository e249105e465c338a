package display

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/rows/batch"
)

// counting returns a reader of the numbers below count, in batches of very different sizes, that ends with failure.
func counting(t *testing.T, count int, failure error) array.RecordReader {
	layout := arrow.NewSchema([]arrow.Field{{Name: "n", Type: arrow.PrimitiveTypes.Int64}}, nil)
	reader := batch.Reader(layout, batch.Produce(func(emit func(arrow.RecordBatch) error) error {
		builder := array.NewRecordBuilder(memory.DefaultAllocator, layout)
		for n, number := 0, 0; n < count; number++ {
			for end := min(n+[]int{0, 2000, 1, 3}[number%4], count); n < end; n++ {
				builder.Field(0).(*array.Int64Builder).Append(int64(n))
			}
			if err := emit(builder.NewRecordBatch()); err != nil {
				return err
			}
		}
		return failure
	}))
	t.Cleanup(reader.Release)
	return reader
}

func TestLinesKeepTheirOrderUpToAFailure(t *testing.T) {
	const count = 50_000
	var want, got strings.Builder
	for n := range count {
		fmt.Fprintln(&want, n)
	}
	broken := errors.New("broken")
	require.ErrorIs(t, Rows{To: &got, Format: CSV}.Write(t.Context(), counting(t, count, broken)), broken)
	require.Equal(t, "n\n"+want.String(), got.String())
}

func TestItemsOfSeveralBatchesMakeOneArray(t *testing.T) {
	var text strings.Builder
	require.NoError(t, Rows{To: &text, Format: JSONItems, Limit: new(int64(2003))}.Write(t.Context(), counting(t, 9000, nil)))
	var items []struct{ N int }
	require.NoError(t, json.Unmarshal([]byte("["+text.String()+"]"), &items))
	require.Len(t, items, 2003)
	require.Equal(t, 2002, items[2002].N)
}

func TestAFailedWriteEndsTheReading(t *testing.T) {
	from, to := io.Pipe()
	require.NoError(t, from.Close())
	require.ErrorIs(t, Rows{To: to, Format: JSONL}.Write(t.Context(), counting(t, 1<<30, nil)), io.ErrClosedPipe)
}
