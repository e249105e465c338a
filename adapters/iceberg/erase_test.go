package iceberg

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/input"
	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

func (r *rig) tryErase(where string) (lakeql.DeleteResult, error) {
	return r.lake.DeleteRows(r.Context(), r.table, lakeql.DeleteRows{Where: where, Erase: true})
}

func (r *rig) eraseWhere(where string) lakeql.DeleteResult {
	r.Helper()
	result, err := r.tryErase(where)
	require.NoError(r, err)
	return result
}

// filesEnding returns the files in the table's folder whose names end so.
func (r *rig) filesEnding(ending string) (files []string) {
	info, err := r.lake.Describe(r.Context(), r.table)
	require.NoError(r, err)
	for file, err := range r.lake.warehouse().store.List(r.Context(), info.Location) {
		require.NoError(r, err)
		if strings.HasSuffix(file.Location, ending) {
			files = append(files, file.Location)
		}
	}
	return files
}

// traces returns the sorts of the lake's files that have a text once they are decompressed.
func (r *rig) traces(text string) (sorts []string) {
	require.NoError(r, json.Unmarshal(testenv.Python(r, "testdata/traces.py", r.config.Location, text), &sorts))
	return sorts
}

func TestErasureRefusesAStagedLoadThatItCannotSearch(t *testing.T) {
	r := newRig(t)
	r.load(lakeql.Load{}, "id,mail 1,a@x")
	r.load(lakeql.Load{ID: "staged", Stage: true}, "id,mail 2,SECRET@x")
	r.load(lakeql.Load{Evolve: true}, "id,mail A7,b@x")
	_, err := r.tryErase("id = '2'")
	require.ErrorContains(t, err, `since the load "staged" was staged`)
	require.EqualValues(t, 1, r.eraseWhere("mail = 'SECRET@x'").StagedRowsDeleted)
	require.Empty(t, r.traces("SECRET"))
}

func TestErasureLeavesNoTrace(t *testing.T) {
	r := newRig(t)
	// The secrets sort first, so that they are bounds.
	r.load(r.partitionedBy("town"), "id,mail,town 1,SECRET@old,SECRETville 2,b@x,b 3,c@x,b")
	r.upsert("id,mail,town 1,SECRET@new,b 4,d@x,b")
	r.load(lakeql.Load{ID: "undone"}, "id,mail,town 1,SECRET@undone,b")
	_, err := r.lake.Rollback(t.Context(), r.table, lakeql.Rollback{})
	require.NoError(t, err)
	r.load(lakeql.Load{ID: "upsert", Stage: true, Strategy: lakeql.Upsert, Key: []string{"id"}}, "id,mail,town 1,SECRET@new,SECRETville 2,b@y,b")
	r.load(lakeql.Load{ID: "delete", Stage: true, Strategy: lakeql.Delete, Key: []string{"mail"}}, "mail SECRET@new c@x")
	require.NoError(t, r.alter("mail>email"))
	dying := r.through(func(op string, do func() error) error {
		if op == "commit" || op == "delete" {
			return os.ErrClosed
		}
		return do()
	})
	_, err = dying.tryLoad(lakeql.Load{}, "id,email,town 1,SECRET@orphan,b")
	require.Error(t, err)

	pair := r.of("pair")
	pair.load(lakeql.Load{Strategy: lakeql.FullLoadAppend, ID: "1"}, "id,email 1,SECRET@new 2,b@x")
	pair.load(lakeql.Load{Strategy: lakeql.FullLoadAppend, ID: "2", Stage: true}, "email,id SECRET@new,1 b@y,2")
	pair.deleteWhere("id = 1")
	require.Equal(t, []string{"avro", "parquet"}, r.traces("SECRET"))

	result := r.eraseWhere("email = 'SECRET@new'")
	require.Equal(t, [3]int64{1, 2, 3}, [3]int64{result.RowsDeleted, result.StagedRowsDeleted, result.SnapshotsExpired})
	require.Zero(t, pair.eraseWhere("email = 'SECRET@new'").RowsDeleted)
	require.Empty(t, r.traces("SECRET"))
	require.Equal(t, []string{"2,b@x,b", "3,c@x,b", "4,d@x,b"}, r.sorted())

	for _, id := range []string{"upsert", "delete"} {
		_, err = r.lake.Publish(t.Context(), r.table, lakeql.Publish{IDs: []string{id}})
		require.NoError(t, err)
	}
	require.Equal(t, []string{"2,b@y,b", "4,d@x,b"}, r.sorted())
	require.Equal(t, lakeql.Committed, r.load(lakeql.Load{ID: "undone"}, "id,email,town 7,g@x,b").Status, "a rolled-back id stays free")
	_, err = r.lake.Publish(t.Context(), pair.table, lakeql.Publish{IDs: []string{"2"}})
	require.NoError(t, err)
	require.Equal(t, "id,email 2,b@x 2,b@y", r.of("pair_all").rows())
	require.Equal(t, "id,email 2,b@y", pair.rows())
}

func TestLoadBesideAnErasureStartsAgain(t *testing.T) {
	r := newRig(t)
	r.append("id 1 2")
	file := filepath.Join(t.TempDir(), "more.csv")
	require.NoError(t, os.WriteFile(file, []byte("id\n3\n"), 0o600))
	loader := r.before("commit", func() { r.eraseWhere("id = 1") })
	_, err := loader.lake.Load(t.Context(), lakeql.Load{Table: r.table}, input.Files(file))
	require.NoError(t, err)
	require.Equal(t, "id 2 3", r.rows())
}

func TestErasureThatLosesARaceTakesTheNewRowsToo(t *testing.T) {
	r := newRig(t)
	r.append("id 1 2")
	loser := r.before("commit", func() {
		r.append("id 1 3")
		r.load(lakeql.Load{ID: "later", Stage: true}, "id 1 4")
	})
	require.EqualValues(t, 2, loser.eraseWhere("id = 1").RowsDeleted)
	require.Equal(t, "id 2 3", r.rows())
	require.Equal(t, "id 4", r.scan(lakeql.Scan{Staged: "later"}))
	require.Equal(t, 3, r.onDisk())
}

func TestErasureSaysWhatItCannotRemove(t *testing.T) {
	r := newRig(t)
	r.append("id 1 2")
	r.setProperty("gc.enabled", "false")
	_, err := r.tryErase("id = 1")
	require.ErrorIs(t, err, lakeql.ErrConfig)
	require.Equal(t, "id 1 2", r.rows())

	r.setProperty("gc.enabled", "true")
	stray := filepath.Join(filepath.Dir(r.filesEnding(".parquet")[0]), "copy.parquet")
	require.NoError(t, os.WriteFile(stray, nil, 0o600))
	_, err = r.tryErase("id = 1")
	require.ErrorIs(t, err, lakeql.ErrOutcomeUnknown)
	require.ErrorContains(t, err, "copy.parquet")
	require.NoError(t, os.Remove(stray))
	r.eraseWhere("id = 1")
	require.Equal(t, "id 2", r.rows())
}

func TestErasureFromTrinosTable(t *testing.T) {
	s := newShared(t)
	s.of("first").append("id 1") // which makes the schema
	s.exec("CREATE TABLE @ WITH (partitioning = ARRAY['mail']) AS SELECT * FROM (VALUES (1, 'SECRET'), (2, 'b'), (3, 'b')) AS v(id, mail)",
		"DELETE FROM @ WHERE id = 2")
	require.EqualValues(t, 1, s.eraseWhere("mail = 'SECRET'").RowsDeleted)
	require.Equal(t, []string{"3"}, s.ids("true"))
	require.Len(t, s.filesEnding(".parquet"), 1)
	require.Len(t, s.filesEnding(".avro"), 2)
	require.Empty(t, s.filesEnding(".stats"))
	s.exec("INSERT INTO @ VALUES (4, 'd')")
	require.Equal(t, []string{"3,b", "4,d"}, s.sorted())
}
