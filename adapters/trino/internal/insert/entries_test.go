package insert

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
)

func TestTheLogCountsFromItsNewestSummary(t *testing.T) {
	want := []logRow{
		{summaryEntry, 5, "one writer's"}, {summaryEntry, 5, "another's"}, {sqlload.LoadEntry, 5, ""}, {verdictEntry, 5, ""}, {sqlload.BatchEntry, 6, ""},
	}
	stored := []logRow{want[4], want[3], {summaryEntry, 2, ""}, want[2], want[0], {sqlload.LoadEntry, 4, ""}, want[1]}
	require.Equal(t, want, sinceSummary(stored))
	require.Equal(t, []logRow{want[2], want[3]}, sinceSummary([]logRow{want[3], want[2]}))
	require.Empty(t, sinceSummary(nil))
}
