package iceberg

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/testing/conformance"
	"github.com/lakeqlgo/lakeql-go/internal/testing/faults"
	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

func (r *rig) deleteWhere(where string) int64 {
	r.Helper()
	result, err := r.lake.DeleteRows(r.Context(), r.table, lakeql.DeleteRows{Where: where})
	require.NoError(r, err)
	return result.RowsDeleted
}

func (r *rig) setProperty(key, value string) {
	r.Helper()
	_, err := r.lake.Alter(r.Context(), r.table, lakeql.Alter{TableProperties: map[string]string{key: value}})
	require.NoError(r, err)
}

func TestConditionsSkipFiles(t *testing.T) {
	r := newRig(t)
	r.load(r.partitionedBy("bucket(name, 64)"), "id,name 1,a")
	r.load(r.partitionedBy("bucket(name, 64)"), numbered("id,name", "%d,m%[1]d", 100, 399))
	var calls atomic.Int64
	counted := r.through(func(_ string, do func() error) error {
		calls.Add(1)
		return do()
	})
	counted.scan(lakeql.Scan{Where: "FALSE"})
	filesRead := func(where, want string) int64 {
		calls.Store(0)
		counted.scan(lakeql.Scan{Where: "FALSE"})
		metadata := calls.Swap(0)
		require.Equal(t, want, counted.scan(lakeql.Scan{Where: where, Select: []string{"id"}}))
		return calls.Load() - metadata
	}
	require.EqualValues(t, 1, filesRead("id < 100", "id 1"), "by bounds")
	require.EqualValues(t, 1, filesRead("name = 'm250'", "id 250"), "by the bucket")
	require.Zero(t, filesRead("name IS NULL OR id > 399", "id"))
}

func TestWhereComesAfterLatestBy(t *testing.T) {
	r := newRig(t)
	r.append("id,state 1,open 2,open")
	r.append("id,state 1,closed")
	require.Equal(t, "id 2", r.scan(lakeql.Scan{LatestBy: []string{"id"}, Where: "state = 'open'", Select: []string{"ID"}}))
	require.Equal(t, "state open closed", r.scan(lakeql.Scan{LatestBy: []string{"id"}, Select: []string{"state"}}))
}

func TestCopyOnWriteLeavesNoDeleteFiles(t *testing.T) {
	r := newRig(t)
	r.append("id,v 1,a 2,b 3,c 4,d")
	r.append("id,v 5,e 6,f")
	r.setProperty(deleteModeKey, copyOnWrite)
	require.EqualValues(t, 1, r.deleteWhere("v = 'a'"))
	require.EqualValues(t, 1, r.delete("id 2"))
	r.requireFiles(2, 0)
	require.EqualValues(t, 1, r.upsert("id,v 3,x"))
	r.requireFiles(3, 1)

	r.setProperty(mergeModeKey, copyOnWrite)
	require.EqualValues(t, 2, r.upsert("id,v 4,y 5,z"))
	r.requireFiles(3, 0)
	require.Equal(t, "id,v 6,f 3,x 4,y 5,z", r.rows())
}

func TestCopyThatLosesARaceKeepsTheOtherChange(t *testing.T) {
	r := newRig(t)
	r.append("id,v 1,a 2,b 3,c")
	r.setProperty(deleteModeKey, copyOnWrite)
	loser := r.before("commit", func() { r.upsert("id,v 2,x 4,a") })
	require.EqualValues(t, 2, loser.deleteWhere("v = 'a'"))
	require.Equal(t, "id,v 3,c 2,x", r.rows())
	r.requireFiles(2, 0)
	require.Equal(t, 5, r.onDisk(), "the lost attempt's copy is gone")
}

func TestCopiesKeepTheOrderOfALoad(t *testing.T) {
	r := newRig(t)
	var rows strings.Builder
	for n := range 120_000 {
		fmt.Fprintf(&rows, " %d,%x", n, uint64(n)*0x9e3779b97f4a7c15)
	}
	r.load(lakeql.Load{TargetFileSize: 256 << 10}, "id,v"+rows.String())
	data, _ := r.files()
	require.Greater(t, len(data), 1)
	r.setProperty(deleteModeKey, copyOnWrite)
	r.deleteWhere("id = 0")
	require.Equal(t, "id 1", r.scan(lakeql.Scan{Limit: 1, Select: []string{"id"}}))
}

func TestDeletesSurviveFaults(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	config := conformance.SweepConfig{Sample: 2, Seed: 1, Open: func(t *testing.T, injector *faults.Injector) conformance.Source {
		return intercepted(t, r.config, injector.Call)
	}}
	if testenv.Soak() {
		config.Sample = 0
	}
	target := conformance.Target{Source: r.lake, Schema: "swept"}
	conformance.SweepDeletes(t, target, config, false, func(string) {})
	conformance.SweepDeletes(t, target, config, true, func(table string) {
		for _, suffix := range []string{"_all", "_latest"} {
			erased := r.of("swept." + table + suffix)
			data, _ := erased.files()
			require.Len(t, erased.filesEnding(".parquet"), len(data), table)
			tables, err := r.lake.lookup(t.Context(), erased.table)
			require.NoError(t, err)
			manifests, err := tables[0].manifests.List(t.Context(), tables[0].current())
			require.NoError(t, err)
			require.Len(t, erased.filesEnding(".avro"), 1+len(manifests), table)
		}
	})
}
