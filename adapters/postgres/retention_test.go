package postgres

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/lakeql"
)

func TestRetentionLeavesTheLatestOfAPairAlone(t *testing.T) {
	f := newFixture(t)
	f.load(lakeql.Load{Table: "t", Strategy: lakeql.FullLoadAppend}, "day", "2001-01-01")
	for _, c := range [][2]string{{"t", "1"}, {"t_latest", "0"}} {
		result, err := f.Maintain(t.Context(), c[0], lakeql.Maintain{DeleteOlderThan: time.Hour, TimeColumn: "day"})
		require.NoError(t, err)
		require.EqualValues(t, 1, result.RowsDeleted)
		require.WithinDuration(t, time.Now().Add(-time.Hour), result.Cutoff, time.Minute)
		require.Equal(t, []string{c[1]}, f.column("SELECT count(*) FROM t_latest"))
	}
}
