package iceberg

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/manifest"
	"github.com/lakeqlgo/lakeql-go/input"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

func TestAlterMakesRoomForTheRefusedFile(t *testing.T) {
	r := newRig(t)
	r.load(lakeql.Load{ID: "first"}, "id,amount 1,10 2,20 3,")
	r.upsert("id,amount 2,21")
	before := r.append("id,amount 4,40").Tables[0].Snapshot
	_, err := r.tryLoad(lakeql.Load{}, "id,amount 5,12.50")
	require.ErrorContains(t, err, "Source.Alter t")

	require.NoError(t, r.alter("amount=decimal(10,2)"))
	r.append("id,amount 5,12.50")
	require.Equal(t, "id,amount 1,10.00 3, 2,21.00 4,40.00 5,12.50", r.rows())
	require.Equal(t, "id,amount 1,10 3, 2,21 4,40", r.scan(lakeql.Scan{Snapshot: before}))
	r.requireFiles(4, 0)
	require.Equal(t, lakeql.AlreadyLoaded, r.load(lakeql.Load{ID: "first"}, "id,amount 1,10 2,20 3,").Status)

	_, err = r.lake.Rollback(t.Context(), r.table, lakeql.Rollback{Snapshot: before})
	require.NoError(t, err)
	require.Equal(t, "id,amount 1,10 3, 2,21 4,40", r.rows())
}

func TestRenamesAndPromotionsTouchNoFile(t *testing.T) {
	r := newRig(t)
	load := r.partitionedBy("bucket(id, 1)")
	load.Strategy, load.Key, load.LoadedAt = lakeql.Upsert, []string{"id"}, true
	load.Types = map[string]schema.Type{"id": {Kind: schema.Int}, "a": {Kind: schema.Float}, "b": {Kind: schema.Decimal, Precision: 3, Scale: 1}}
	r.load(load, "id,a,b 1,0.5,1.5 -2,2.5,2.5")
	before, _ := r.files()

	require.NoError(t, r.alter("id=long", "a=double", "b=decimal(30,1)", "id>key", "a>b", "b>a", "_loaded_at>_seen"))
	after, _ := r.files()
	require.Equal(t, manifest.Paths(before), manifest.Paths(after))
	require.EqualValues(t, 1, r.load(lakeql.Load{Strategy: lakeql.Upsert}, "key,b,a -2,3.5,4.5 5000000000,1.5,1.0").RowsDeleted)
	require.Equal(t, "key,b,a 1,0.5,1.5 -2,3.5,4.5 5000000000,1.5,1.0", r.rows())
	info, err := r.lake.Describe(t.Context(), r.table)
	require.NoError(t, err)
	require.Equal(t, []any{[]string{"key"}, "_seen", "bucket(key, 1)"}, []any{info.Key, info.LoadedAtColumn, info.Partitioning.String()})
}

func TestAlterThatWouldChangeAValueChangesNothing(t *testing.T) {
	r := newRig(t)
	r.append(`{"big":1,"f":1.0,"s":"1","zip":"007","o":{"a":"1","b":2}}`)
	r.append(`{"big":9007199254740993,"f":1.5,"s":"NA","o":{"a":"NULL","b":2}}`)
	before := r.rows()
	for change, value := range map[string]string{"big=double": "9007199254740993", "big=int": "9007199254740993", "f=long": "1.5", "s=long": "NA", "zip=long": "007", "o.a=long": "NULL"} {
		for _, dryRun := range []bool{true, false} {
			alter := r.alterOf(change)
			alter.DryRun = dryRun
			_, err := r.lake.Alter(t.Context(), r.table, alter)
			require.ErrorIs(t, err, lakeql.ErrValidation, change)
			require.ErrorContains(t, err, value)
		}
	}
	require.ErrorContains(t, r.alter("o=struct<a: string>"), `"b"`)
	report, err := r.lake.Alter(t.Context(), r.table, lakeql.Alter{Types: r.alterOf("big=string").Types, DryRun: true})
	require.NoError(t, err)
	require.Len(t, report.Steps, 2)
	require.Equal(t, before, r.rows())
	require.Equal(t, 2, r.onDisk())
}

func TestAlterOfNestedFields(t *testing.T) {
	r := newRig(t)
	r.append(`{"o":{"a":1,"b":2},"l":[{"x":1}]} {"l":[]}`)
	require.NoError(t, r.alter("o.a=string", "o.a>b", "o.b>a", "l.x>y"))
	require.Equal(t, `o,l {"b":"1","a":2},[{"y":1}] ,[]`, r.rows())
	require.NoError(t, r.alter("l=list<struct<z: int, y: string>>"))
	require.Equal(t, `o,l {"b":"1","a":2},[{"z":null,"y":"1"}] ,[]`, r.rows())
}

func TestAlterOfAPairChangesBothOrNeither(t *testing.T) {
	r := newRig(t)
	r.load(lakeql.Load{Strategy: lakeql.FullLoadAppend}, "id,v 1,1.5")
	r.load(lakeql.Load{Strategy: lakeql.FullLoadAppend}, "id,v 2,2.0")
	require.ErrorIs(t, r.alter("v=long"), lakeql.ErrValidation)
	require.Equal(t, 4, r.onDisk())

	// As after a crash between the two commits.
	require.NoError(t, r.of("t_all").alter("id=string", "id>code"))
	require.NoError(t, r.alter("id=string", "id>code"))
	require.NoError(t, r.alter("v=decimal(3,2)"))
	r.load(lakeql.Load{Strategy: lakeql.FullLoadAppend}, "code,v x,3")
	require.Equal(t, "code,v 1,1.50 2,2.00 x,3.00", r.of("t_all").rows())
	require.Equal(t, "code,v x,3.00", r.rows())
}

func TestAlterBesideRunningLoads(t *testing.T) {
	r := newRig(t)
	r.append("id,v 1,1 2,2")
	r.append("id,v 3,3")
	require.NoError(t, r.racing(func() { r.upsert("id,v 1,4") }).alter("v=decimal(3,1)"))
	require.Equal(t, "id,v 2,2.0 3,3.0 1,4.0", r.rows())

	require.NoError(t, r.racing(func() { r.load(lakeql.Load{NewColumns: lakeql.Add}, "id,v,w 5,5,x") }).alter("id=decimal(3,1)"))
	require.Equal(t, "id,v,w 2.0,2.0, 3.0,3.0, 1.0,4.0, 5.0,5.0,x", r.rows())
}

func TestUpsertThatAnAlterOvertakesStartsAgain(t *testing.T) {
	for _, change := range []string{"v=decimal(3,0)", "id=string"} {
		r := newRig(t)
		r.append("id,v 1,1 2,2")
		path := filepath.Join(t.TempDir(), "changes.csv")
		require.NoError(t, os.WriteFile(path, []byte("id,v\n1,3\n"), 0o600))
		loser := r.racing(func() { require.NoError(t, r.alter(change)) })
		_, err := loser.lake.Load(t.Context(), lakeql.Load{Table: r.table, Strategy: lakeql.Upsert, Key: []string{"id"}}, input.Files(path))
		require.NoError(t, err)
		require.Equal(t, "id,v 2,2 1,3", r.rows())
		require.Equal(t, 4, r.onDisk(), "the first attempt's files are deleted")
	}
}

func TestLoadStagedBeforeARewriteIsNotPublishedAsNulls(t *testing.T) {
	r := newRig(t)
	r.append("id,v 1,1")
	r.load(lakeql.Load{Stage: true, ID: "x"}, "id,v 2,2")
	require.NoError(t, r.alter("v=string"))
	_, err := r.lake.Publish(t.Context(), r.table, lakeql.Publish{IDs: []string{"x"}})
	require.Error(t, err)
	require.Equal(t, "id,v 1,1", r.rows())
}
