package iceberg

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/lakeql"
)

func TestScanKeepsLoadOrderThroughManifestMerges(t *testing.T) {
	r := rigWithoutUpkeep(t)
	r.load(lakeql.Load{TargetFileSize: 1, Memory: 64 << 20}, numbered("id", "%d", 1, 50_000))
	for n := 50_001; n <= 50_120; n++ {
		r.append(fmt.Sprint("id ", n))
	}
	require.True(t, numbered("id", "%d", 1, 50_120) == r.rows(), "the rows are out of order")
	require.Equal(t, "id 1 2 3", r.scan(lakeql.Scan{Limit: 3}))
}

func TestScanOfEarlierAndStagedRows(t *testing.T) {
	r := newRig(t)
	first := r.append("id 1").Tables[0].Snapshot
	time.Sleep(3 * time.Millisecond)
	between := time.Now()
	time.Sleep(3 * time.Millisecond)
	r.load(lakeql.Load{NewColumns: lakeql.Add}, "id,v 2,b")
	r.load(lakeql.Load{Stage: true, ID: "next"}, "id,v 3,c")

	require.Equal(t, "id,v 1, 2,b", r.rows())
	require.Equal(t, "id 1", r.scan(lakeql.Scan{Snapshot: first}))
	require.Equal(t, "id 1", r.scan(lakeql.Scan{AsOf: between}))
	require.Equal(t, "id,v 3,c", r.scan(lakeql.Scan{Staged: "next"}))
	for _, wrong := range []struct {
		scan lakeql.Scan
		kind error
	}{
		{lakeql.Scan{Snapshot: 42}, lakeql.ErrNotFound},
		{lakeql.Scan{AsOf: between.Add(-time.Hour)}, lakeql.ErrNotFound},
		{lakeql.Scan{Staged: "other"}, lakeql.ErrNotFound},
		{lakeql.Scan{Staged: "next", Snapshot: first}, lakeql.ErrConfig},
		{lakeql.Scan{Limit: -1}, lakeql.ErrConfig},
		{lakeql.Scan{LatestBy: []string{"nope"}}, lakeql.ErrConfig},
	} {
		_, err := r.lake.Scan(t.Context(), r.table, wrong.scan)
		require.ErrorIs(t, err, wrong.kind, "%+v", wrong.scan)
	}
}

func TestScanLatestBy(t *testing.T) {
	for _, load := range []lakeql.Load{{}, {LoadedAt: true}} {
		r := newRig(t)
		r.load(load, "campaign,impressions,clicks camp_123,1000,50 camp_456,800,30")
		r.load(load, "campaign,impressions,clicks camp_123,1050,52 camp_456,820,31")
		require.Equal(t, "campaign,impressions,clicks camp_123,1050,52 camp_456,820,31", r.scan(lakeql.Scan{LatestBy: []string{"campaign"}}))
		require.Equal(t, "campaign,impressions,clicks camp_123,1050,52", r.scan(lakeql.Scan{LatestBy: []string{"campaign"}, Limit: 1}))
	}
}

func TestScanReadsNestedValues(t *testing.T) {
	r := newRig(t)
	r.append(`{"id":1,"o":{"tags":["a",null],"n":{"x":1}}} {"id":2,"o":{"tags":[]}} {"id":3}`)
	r.load(lakeql.Load{NewColumns: lakeql.Add}, `{"id":4,"o":{"n":{"y":true}}}`)
	r.delete("id 2")
	require.Equal(t, `id,o 1,{"tags":["a",null],"n":{"x":1,"y":null}} 3, 4,{"tags":null,"n":{"x":null,"y":true}}`, r.rows())
}

func TestScanNamesAMissingFile(t *testing.T) {
	r := newRig(t)
	r.append("id 1")
	data, _ := r.files()
	require.NoError(t, os.Remove(strings.TrimPrefix(data[0].FilePath(), "file://")))
	records, err := r.lake.Scan(t.Context(), r.table, lakeql.Scan{})
	require.NoError(t, err)
	defer records.Release()
	require.False(t, records.Next())
	require.ErrorContains(t, records.Err(), data[0].FilePath())
}
