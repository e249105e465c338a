package iceberg

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/lakeql"
)

func TestAValueThatTruncateWouldWrapIsABadRow(t *testing.T) {
	const text = "id -9223372036854775800 -9223372036854775808"
	r := newRig(t)
	load := r.partitionedBy("truncate(id, 10)")
	_, err := r.tryLoad(load, text)
	require.ErrorIs(t, err, lakeql.ErrValidation)
	require.ErrorContains(t, err, `:3: column "id"`)

	load.OnBadRow = lakeql.Skip
	require.EqualValues(t, 1, r.load(load, text).RowsRejected)
	upsert := lakeql.Load{Strategy: lakeql.Upsert, Key: []string{"id"}, OnBadRow: lakeql.Skip}
	require.EqualValues(t, 1, r.load(upsert, text).RowsRejected, "by the table's own partitioning")
	require.Equal(t, "id -9223372036854775800", r.rows())
	require.EqualValues(t, 1, r.delete(text), "a delete adds no row, so any key will do")
}
