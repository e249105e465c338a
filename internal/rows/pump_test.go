package rows_test

import (
	"context"
	"fmt"
	"io"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/rows"
)

// counter has 50 chunks without batches, which decode as its function says.
type counter struct {
	decode func(ctx context.Context, chunk int) error
	chunk  int
}

func (c *counter) Take(_ context.Context, chunk int) error {
	if c.chunk = chunk; chunk == 50 {
		return io.EOF
	}
	return nil
}

func (c *counter) Decode(ctx context.Context, _ func(rows.Batch) error) error {
	return c.decode(ctx, c.chunk)
}

type orderly struct {
	rows.Discard
	turns rows.Turns
	ended []int
}

func (o *orderly) Worker() rows.Worker { return o }
func (o *orderly) EndChunk(ctx context.Context, chunk int) error {
	return o.turns.Do(ctx, chunk, func() error {
		o.ended = append(o.ended, chunk)
		return nil
	})
}

func TestTurnsKeepTheOrderOfChunks(t *testing.T) {
	var sink orderly
	require.NoError(t, rows.Pump(t.Context(), 8, &sink, func() rows.Decoder {
		return &counter{decode: func(context.Context, int) error { return nil }}
	}))
	require.Len(t, sink.ended, 50)
	require.True(t, slices.IsSorted(sink.ended))
}

func TestTheEarliestFailureWinsEvenIfItComesLast(t *testing.T) {
	laterCancelled, laterStarted := make(chan struct{}), make(chan struct{})
	var sink orderly
	err := rows.Pump(t.Context(), 8, &sink, func() rows.Decoder {
		return &counter{decode: func(ctx context.Context, chunk int) error {
			switch chunk {
			case 3:
				<-laterCancelled
			case 5:
				<-laterStarted
			case 6:
				close(laterStarted)
				<-ctx.Done()
				close(laterCancelled)
			default:
				return nil
			}
			return fmt.Errorf("chunk %d", chunk)
		}}
	})
	require.EqualError(t, err, "chunk 3")
	require.Equal(t, []int{0, 1, 2}, sink.ended)
}
