package trino

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/testing/conformance"
	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// released holds what the first release stored in a schema release_1, and is never written again.
var released = os.DirFS("testdata/release-1")

// restore uploads a folder of released, with the words in its JSON replaced.
func (r *rig) restore(folder, location string, words *strings.Replacer) {
	require.NoError(r.t, fs.WalkDir(released, folder, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data := must(fs.ReadFile(released, name))
		if path.Ext(name) == ".json" {
			data = []byte(words.Replace(string(data)))
		}
		return r.cluster.store.Put(r.t.Context(), location+strings.TrimPrefix(name, folder), data)
	}))
}

// checkReleased runs a script of released, and checks the tables.
func (r *rig) checkReleased(script string, words *strings.Replacer) {
	statements := words.Replace(string(must(fs.ReadFile(released, script))))
	r.exec(strings.Split(strings.TrimSuffix(statements, ";\n"), ";\n")...)
	conformance.Released(r.t, conformance.Target{
		Source: r.Source, WriteStrategy: r.settings.WriteStrategy, Schema: r.settings.Schema, Read: conformance.SQLReader(r.db, r.settings.Catalog+"."),
	})
}

func TestIcebergTablesThatTheReleaseInsertedInto(t *testing.T) {
	r := newRig(t, "iceberg", byInsert, withFiles)
	r.exec("CREATE SCHEMA ~")
	// Manifests hold absolute locations, so the files go back to where they were.
	const location = "s3://lakeql/lake/release_1"
	r.restore("iceberg", location, strings.NewReplacer())
	catalog := must(sql.Open("pgx", testenv.Env(t, "CATALOG_URL")))
	defer func() { require.NoError(t, catalog.Close()) }()
	for _, table := range []string{"t", "f", "k"} {
		versions := must(fs.Glob(released, "iceberg/"+table+"-*/metadata/*.metadata.json"))
		must(catalog.ExecContext(t.Context(), "INSERT INTO iceberg_tables (catalog_name, table_namespace, table_name, metadata_location) VALUES ('lakeql', $1, $2, $3)",
			r.settings.Schema, table, location+strings.TrimPrefix(versions[len(versions)-1], "iceberg")))
	}
	r.checkReleased("iceberg.sql", strings.NewReplacer())
}

func TestHiveTablesThatTheReleaseWrote(t *testing.T) {
	r := newRig(t, "hive", withFiles)
	r.exec("CREATE SCHEMA ~")
	words := strings.NewReplacer("s3://lakeql/hive", r.settings.Location, `"release_1"`, r.settings.Schema)
	r.restore("hive/release_1", r.settings.Location+"/release_1", words)
	r.restore("hive/journals", r.settings.Location+"/_lakeql/hive/"+r.settings.Schema, words)
	r.checkReleased("hive.sql", words)
}

func TestHiveKeepsTheUsersIDsForGood(t *testing.T) {
	r := newRig(t, "hive", withFiles)
	r.must(lakeql.Load{ID: "first"}, "id\n1\n")

	// As if there had been 1,100 loads more.
	folder := "_lakeql/hive/" + r.settings.Schema
	location := r.settings.Location + "/" + folder + "/t.json"
	body := must(r.cluster.store.Get(t.Context(), location))
	var journal map[string]any
	require.NoError(t, json.Unmarshal(must(io.ReadAll(body)), &journal))
	require.NoError(t, body.Close())
	for n := range 1100 {
		journal["loads"] = append(journal["loads"].([]any), map[string]any{"id": fmt.Sprint(n), "generated": true})
	}
	require.NoError(t, r.cluster.store.Put(t.Context(), location, must(json.Marshal(journal))))

	r.must(lakeql.Load{}, "id\n2\n")
	require.Len(t, r.objects(folder), 2, "the journal, and the one id that has left it")
	require.Equal(t, lakeql.AlreadyLoaded, r.must(lakeql.Load{ID: "first"}, "id\n1\n").Status)
	must(r.Drop(t.Context(), "t", lakeql.Drop{}))
	require.Empty(t, r.objects(folder))
}

func aTableMadeAnewHasNoIDsAfterItsFirstSnapshotExpires(t *testing.T) {
	r := newRig(t, "iceberg")
	r.must(lakeql.Load{ID: "1"}, "id\n1\n")
	r.cluster.outbox.Flush(t.Context())
	r.exec("DROP TABLE ~.t", "CREATE TABLE ~.t AS SELECT BIGINT '2' AS id", "INSERT INTO ~.t VALUES 3")
	expiring := r.cluster.client.WithSession("iceberg.expire_snapshots_min_retention", "0s")
	must(expiring.Announce(t.Context(), r.expand("ALTER TABLE ~.t EXECUTE expire_snapshots(retention_threshold => '0s')"), nil))
	require.Equal(t, lakeql.Committed, r.must(lakeql.Load{ID: "1"}, "id\n1\n").Status)
	require.Equal(t, lakeql.AlreadyLoaded, r.must(lakeql.Load{ID: "1"}, "id\n1\n").Status)
}

func TestOnceSeesALoadByTheOtherWriteStrategy(t *testing.T) {
	r := newRig(t, "iceberg", withLake)
	inserted := lakeql.Load{Strategy: lakeql.FullLoad, Once: true, WriteStrategy: lakeql.WriteInsert}
	r.must(inserted, "id\n1\n")
	r.must(lakeql.Load{Strategy: lakeql.FullLoad, WriteStrategy: lakeql.WriteStorage}, "id\n2\n")
	r.must(inserted, "id\n1\n")
	require.Equal(t, []string{"1"}, r.query("SELECT id FROM ~.t"))
}
