package database

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/schema"
)

func TestARowIsMeasuredByItsValues(t *testing.T) {
	read := func(parse Parser) error {
		relation := &Relation{Columns: []Column{{Name: "b", Type: schema.Type{Kind: schema.Binary}, Text: parse}}}
		relation.Fetch = func(ctx context.Context, _ Fetch, queue *Queue) error {
			chunk := Chunk{Rows: 1}
			chunk.AppendCell(make([]byte, rows.MaxRowBytes+2))
			return queue.Put(ctx, chunk)
		}
		reader, err := relation.Open(t.Context(), rows.Options{})
		require.NoError(t, err)
		return reader.Read(t.Context(), reader.Columns(), rows.Discard{})
	}
	require.NoError(t, read(func(dst, hex []byte) ([]byte, error) { return append(dst, hex[:len(hex)/2]...), nil }))
	require.ErrorContains(t, read(Bytes), "larger than the limit")
}
