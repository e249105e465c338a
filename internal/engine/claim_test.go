package engine

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// oneLoad is a table that has had one load.
type oneLoad struct {
	driver.Table
	commitRecord driver.CommitRecord
}

func (t oneLoad) Find(_ context.Context, id string) (*driver.CommitRecord, error) {
	if id != t.commitRecord.ID {
		return nil, nil
	}
	return &t.commitRecord, nil
}

func (t oneLoad) Last(context.Context) ([]string, error) { return []string{t.commitRecord.ID}, nil }

func TestAReceiptWithoutAVariantCountsUnlessItShowsAnotherLoad(t *testing.T) {
	const skips, loads, refuses = "skips", "loads", "refuses"
	sheet, format := rows.Stat{Selection: "sheet Feb"}, rows.Stat{Reading: "day first"}
	for i, c := range []struct {
		load    lakeql.Load
		input   rows.Stat
		records int64
		want    string
	}{
		{lakeql.Load{Strategy: lakeql.Append}, sheet, 3, skips},
		{lakeql.Load{Strategy: lakeql.Append}, sheet, 4, loads},
		{lakeql.Load{Strategy: lakeql.Append, OnBadRow: lakeql.Skip}, sheet, 4, skips},
		{lakeql.Load{Strategy: lakeql.Append}, format, 3, skips},
		{lakeql.Load{Strategy: lakeql.Append}, format, 2, refuses},
		{lakeql.Load{Strategy: lakeql.FullLoad}, format, 3, loads},
		{lakeql.Load{Strategy: lakeql.FullLoad, ID: "run"}, format, 3, skips},
		{lakeql.Load{Strategy: lakeql.FullLoadAppend}, format, 3, skips},
		{lakeql.Load{Strategy: lakeql.Upsert, Key: []string{"a"}}, rows.Stat{}, 4, skips},
		{lakeql.Load{Strategy: lakeql.Upsert, Key: []string{"b"}, ID: "run"}, rows.Stat{}, 3, loads},
	} {
		r := request{Load: c.load, strategy: strategies[c.load.Strategy]}
		table := oneLoad{commitRecord: driver.CommitRecord{ID: onceID(r.ID, "v1:d"), Digest: "v1:d", Strategy: r.Strategy, Rows: 3, Key: []string{"a"}}}
		if !r.keyed() {
			table.commitRecord.Key = nil
		}
		id, done, err := claim{
			id: r.ID, once: true, strategy: r.Strategy, digest: "v1:d", source: "v1:d", variant: r.variant(c.input, driver.State{}), anyKey: r.Key == nil,
			records: func() (int64, error) { return c.records, nil },
		}.resolve(t.Context(), []driver.Table{table})
		got := skips
		if err != nil {
			got = refuses
		} else if done == nil {
			got = loads
			require.NotEqual(t, table.commitRecord.ID, id)
		}
		require.Equal(t, c.want, got, "case %d", i)
	}
}
