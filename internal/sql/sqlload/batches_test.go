package sqlload

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/value/render"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// send gives each chunk to a worker of its own, the last first, and returns the batches.
func send(t *testing.T, format Format, chunks ...[]string) (sent []string) {
	format.Separator, format.Encode = ",", func(record arrow.RecordBatch) RowEncoder {
		return func(dst []byte, row int) []byte { return render.Text(dst, record.Column(0), row) }
	}
	var mu sync.Mutex
	batches := &Batches{Format: format, Send: func(_ context.Context, batch []byte, _ int) error {
		mu.Lock()
		defer mu.Unlock()
		sent = append(sent, string(batch))
		return nil
	}}
	var group errgroup.Group
	for chunk, values := range slices.Backward(chunks) {
		builder := array.NewRecordBuilder(memory.DefaultAllocator, schema.Schema{{Name: "s", Type: schema.Type{Kind: schema.String}}}.Arrow())
		builder.Field(0).(*array.StringBuilder).AppendValues(values, nil)
		group.Go(func() error {
			worker := batches.Worker()
			if err := worker.Write(t.Context(), rows.Batch{Chunk: chunk, Record: builder.NewRecordBatch()}); err != nil {
				return err
			}
			return worker.EndChunk(t.Context(), chunk)
		})
	}
	require.NoError(t, group.Wait())
	require.NoError(t, batches.Flush(t.Context()))
	require.Len(t, slices.Concat(chunks...), int(batches.Sent()))
	return sent
}

func TestBatchesAreCutBySizeAndByRows(t *testing.T) {
	require.Equal(t, []string{"a,b,c", "d,eeee", "too long", "f"}, send(t, Format{MaxBytes: 6, MaxRows: 3}, []string{"a", "b", "c", "d", "eeee", "too long", "f"}))
}

func TestOrderedBatchesKeepTheInputsOrder(t *testing.T) {
	sent := send(t, Format{MaxBytes: 100, MaxRows: 2, Ordered: true}, []string{"a", "b", "c"}, nil, []string{"d", "e", "f", "g", "h"}, []string{"i"})
	require.Equal(t, "a,b c d,e f,g h i", strings.Join(sent, " "))
}
