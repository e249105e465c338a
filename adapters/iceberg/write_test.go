package iceberg

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

func TestAnInputsOwnLoadTimesArePartitionedOneByOne(t *testing.T) {
	r := newRig(t)
	for loads := 1; loads <= 2; loads++ {
		r.load(r.partitionedBy("day(_loaded_at)"), "id,_loaded_at 1,2025-01-01T00:00:00Z 2,2025-02-01T00:00:00Z")
		r.requireFiles(2*loads, 0)
	}
	require.Equal(t, "[2, 2]", r.pyiceberg(`print([len(t.scan(row_filter=f"_loaded_at = '2025-0{month}-01T00:00:00+00:00'").to_arrow()) for month in (1, 2)])`))
}

func TestANewPairIsEncodedOnceUnlessAColumnOfTheInputPartitionsIt(t *testing.T) {
	lake := storagePath{newRig(t).lake.warehouse()}
	open := func(name string) driver.Table {
		table, err := lake.Open(t.Context(), driver.Name{Schema: "default", Table: name}, driver.Hints{})
		require.NoError(t, err)
		return table
	}
	columns := schema.Schema{{Name: "id", Type: schema.Type{Kind: schema.Long}}, {Name: "at", Type: schema.Type{Kind: schema.Timestamptz}}}
	for text, encodings := range map[string]int{"day(at)": 1, "month(at)": 1, "id": 2, "day(at), id": 2} {
		spec, err := partition.Parse(text)
		require.NoError(t, err)
		plan := driver.Plan{Columns: columns, LoadedAtColumn: "at", Changes: []driver.Change{
			{Table: open("t_all"), Add: true, Schema: columns, NewSchema: true, Partitioning: spec},
			{Table: open("t_latest"), Add: true, Schema: columns, NewSchema: true},
		}}
		w, err := lake.Write(t.Context(), plan)
		require.NoError(t, err)
		require.Len(t, w.(*write).outputs, encodings, text)
		require.NoError(t, w.Close(t.Context()))
	}
}

func TestALakeRefusesAnEngineAndTheNamesOfLakeqlsOwnTables(t *testing.T) {
	r := newRig(t)
	_, err := r.tryLoad(lakeql.Load{Engine: lakeql.EngineTrino}, "id 1")
	require.ErrorIs(t, err, lakeql.ErrUnsupported)
	_, err = r.of("_lakeql_loads").tryLoad(lakeql.Load{}, "id 1")
	require.ErrorIs(t, err, lakeql.ErrConfig)
}
