package iceberg

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/input"
	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

func TestMain(m *testing.M) {
	inquiryPause = time.Millisecond
	if job := os.Getenv(jobVariable); job != "" {
		os.Exit(runJob(job))
	}
	os.Exit(m.Run())
}

var keepNothing = lakeql.Maintain{KeepSnapshots: 1, KeepFor: new(time.Duration), MinAge: new(time.Duration)}

// sharedLake is a new schema of the lake on MinIO that Trino sees as its catalog iceberg.
func sharedLake(t *testing.T) Config {
	storage, location := testenv.S3(t)
	return Config{Location: location, Storage: storage, Catalog: testenv.Env(t, "CATALOG_URL"), Schema: testenv.Name(t)}
}

func (r *rig) handle() *table {
	r.Helper()
	tables, err := r.lake.lookup(r.Context(), r.table)
	require.NoError(r, err)
	return tables[0]
}

func (r *rig) tryRollback(snapshot int64) error {
	_, err := r.lake.Rollback(r.Context(), r.table, lakeql.Rollback{Snapshot: snapshot})
	return err
}

func (r *rig) rollback(snapshot int64) { r.Helper(); require.NoError(r, r.tryRollback(snapshot)) }

func (r *rig) history() []lakeql.HistoryEntry {
	r.Helper()
	history, err := r.lake.History(r.Context(), r.table)
	require.NoError(r, err)
	return history
}

func (r *rig) describe() lakeql.TableInfo {
	r.Helper()
	info, err := r.lake.Describe(r.Context(), r.table)
	require.NoError(r, err)
	return info
}

// stored returns the files of a lake in a folder that have this in their paths.
func (r *rig) stored(part string) (files []string) {
	require.NoError(r, filepath.WalkDir(r.config.Location, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.Contains(strings.TrimPrefix(path, r.config.Location), part) {
			files = append(files, path)
		}
		return err
	}))
	return files
}

func (r *rig) requireNoOrphans() {
	r.Helper()
	tables, err := r.lake.lookup(r.Context(), r.table)
	require.NoError(r, err)
	for _, t := range tables {
		orphans, notice, err := t.orphans(r.Context(), 0, nil)
		require.NoError(r, err)
		require.Empty(r, notice)
		require.Empty(r, orphans)
	}
}

// pyiceberg runs Python statements with the table as t, and returns what they print.
func (r *rig) pyiceberg(statements string) string {
	r.Helper()
	return strings.TrimSpace(string(testenv.Python(r, "testdata/with_table.py", r.config.Location, r.table, statements)))
}

func TestWrongSettingsAreRefused(t *testing.T) {
	for text, config := range map[string]Config{
		"needs a location": {},
		"names no bucket":  {Location: "s3://", Catalog: "glue:"},
		"gs://":            {Location: "gs://bucket/lake"},
		"no known kind":    {Location: "lake", Catalog: "mysql://user:hunter2@127.0.0.1/db"},
		"not valid":        {Location: "lake", Catalog: "postgres://user:hunter2%zz@127.0.0.1/db"},
		"negative":         {Location: "lake", Retention: Retention{KeepFor: -1}},
		"cannot be set":    {Location: "lake", TableProperties: map[string]string{"format-version": "3"}},
	} {
		_, err := Open(t.Context(), config)
		require.ErrorIs(t, err, lakeql.ErrConfig, text)
		require.ErrorContains(t, err, text)
		require.NotContains(t, err.Error(), "hunter2")
	}
}

func TestOnlyALoadThatCommitsCreatesAnything(t *testing.T) {
	parent := t.TempDir()
	r := openRig(t, Config{Location: filepath.Join(parent, "lake")}, "t")
	tables, err := r.lake.Tables(t.Context(), "")
	require.NoError(t, err)
	require.Empty(t, tables)
	_, err = r.lake.Describe(t.Context(), "t")
	require.ErrorIs(t, err, lakeql.ErrNotFound)
	r.load(lakeql.Load{DryRun: true}, "id 1")
	_, err = r.tryLoad(lakeql.Load{Types: map[string]schema.Type{"id": {Kind: schema.Long}}}, "id 1 x")
	require.ErrorIs(t, err, lakeql.ErrValidation)
	for _, check := range r.lake.Doctor(t.Context()) {
		require.True(t, check.OK, check)
	}
	left, err := os.ReadDir(parent)
	require.NoError(t, err)
	require.Empty(t, left)
}

func TestNamesStayInsideTheLake(t *testing.T) {
	r := newRig(t)
	long := strings.Repeat("é", 120)
	for _, name := range []string{`Sales.Q1`, `"..x"`, `"a b"."c%20d?#"`, `x'); DROP TABLE iceberg_tables;--`, `back\slash`, long + "a", long + "b"} {
		location := r.of(name).append("id 1").Tables[0].Location
		require.Regexp(t, `^/[a-z0-9_~-]+/[a-z0-9_~-]+$`, strings.TrimPrefix(location, r.config.Location))
		require.Equal(t, "id 1", r.of(strings.ToUpper(name)).rows())
	}
	for _, name := range []string{`"../up"`, `".."."x"`, `"a.b".c`, `" "`, strings.Repeat("x", 256)} {
		_, err := r.of(name).tryLoad(lakeql.Load{}, "id 1")
		require.ErrorIs(t, err, lakeql.ErrConfig, name)
	}
	schemas, err := r.lake.Schemas(t.Context())
	require.NoError(t, err)
	require.Equal(t, []string{"a b", "default", "sales"}, schemas)
	tables, err := r.lake.Tables(t.Context(), "SALES")
	require.NoError(t, err)
	require.Equal(t, []string{"sales.q1"}, tables)
}

func TestTheLoserOfARaceToCreateFollowsTheWinner(t *testing.T) {
	for _, c := range []struct{ winner, want string }{{"a,b 1,2", "a,b 1,2 3,4"}, {"b,a 1,2", "b,a 1,2 4,3"}, {"a,b,c 1,2,x", "a,b,c 1,2,x 3,4,"}} {
		r := newRig(t)
		r.before("commit", func() { r.append(c.winner) }).loadFile(lakeql.Load{}, "a,b 3,4")
		require.Equal(t, c.want, r.rows())
		r.requireNoOrphans()
	}
}

func TestRacingNewColumnsKeepTheirOwnValues(t *testing.T) {
	r, add := newRig(t), lakeql.Load{NewColumns: lakeql.Add}
	r.append("id 1")
	r.before("commit", func() { r.load(add, "id,x 2,20") }).loadFile(add, "id,y 3,30")
	require.Equal(t, "id,x,y 1,, 2,20, 3,,30", r.rows())
	r.requireNoOrphans()
}

func TestALoadIntoATableThatIsDroppedStartsAgain(t *testing.T) {
	r := newRig(t)
	r.append("id 1")
	r.before("commit", func() { r.drop(); r.append("id 2") }).loadFile(lakeql.Load{}, "id 3")
	require.Equal(t, "id 2 3", r.rows())
}

func TestNoFileBelongsToBothTablesOfAPair(t *testing.T) {
	for _, spec := range []string{"", "id", "day(_loaded_at)"} {
		r, request := newRig(t), lakeql.Load{}
		if spec != "" {
			request = r.partitionedBy(spec)
		}
		request.Strategy = lakeql.FullLoadAppend
		r.load(request, "id 2 1")
		r.load(request, "id 4 3")
		require.Equal(t, []string{"1", "2", "3", "4"}, r.of("t_all").sorted())
		r.requireNoOrphans()
		r.of("t_all").drop()
		require.Equal(t, "id 4 3", r.of("t_latest").rows())
	}
}

func TestSummariesAddUp(t *testing.T) {
	r := newRig(t)
	r.load(r.partitionedBy("p"), "id,p 1,a 2,a 3,b 4,b")
	require.EqualValues(t, 1, r.upsert("id,p 1,a"))
	require.EqualValues(t, 1, r.upsert("id,p 3,b"))
	require.EqualValues(t, 2, r.load(lakeql.Load{Strategy: lakeql.ReplacePartitions}, "id,p 5,a").RowsDeleted)
	require.Equal(t, []string{"3,b", "4,b", "5,a"}, r.sorted())
	r.requireFiles(3, 1)
	require.Equal(t, "overwrite 4 3 1 1 True", r.pyiceberg(`s = t.current_snapshot().summary
print(s.operation.value, s["total-records"], s["total-data-files"], s["total-delete-files"], s["total-position-deletes"],
      int(s["total-files-size"]) == sum(t.inspect.files()["file_size_in_bytes"].to_pylist()))`))
	info := r.describe()
	require.Equal(t, []int64{3, 3}, []int64{info.Rows, info.Files})
	require.EqualValues(t, 3, r.load(lakeql.Load{Strategy: lakeql.FullLoad}, "id,p 6,c").RowsDeleted)
	r.requireFiles(1, 0)
	require.Equal(t, "1", r.handle().current().Summary.Properties["total-records"])
}

func TestDropRemovesBothTablesAndTheirFiles(t *testing.T) {
	r := newRig(t)
	r.load(lakeql.Load{Strategy: lakeql.FullLoadAppend, ID: "a"}, "id 1")
	r.stage(lakeql.Load{Strategy: lakeql.FullLoadAppend, ID: "b"}, "id 2")
	report, err := r.lake.Drop(t.Context(), "t", lakeql.Drop{DryRun: true})
	require.NoError(t, err)
	require.Equal(t, []string{"default.t_all", "default.t_latest"}, report.Tables)
	require.Equal(t, "id 1", r.rows())
	r.drop()
	require.NoDirExists(t, filepath.Join(r.config.Location, "default"))
	require.Equal(t, lakeql.Committed, r.load(lakeql.Load{Strategy: lakeql.FullLoadAppend, ID: "a"}, "id 1").Status)
}

func (r *rig) drop() {
	r.Helper()
	_, err := r.lake.Drop(r.Context(), r.table, lakeql.Drop{})
	require.NoError(r, err)
}

// loadFile is load with an input that can be read again.
func (r *rig) loadFile(request lakeql.Load, text string) lakeql.Result {
	r.Helper()
	file := filepath.Join(r.TempDir(), "input.csv")
	require.NoError(r, os.WriteFile(file, []byte(strings.ReplaceAll(text, " ", "\n")+"\n"), 0o600))
	request.Table = r.table
	result, err := r.lake.Load(r.Context(), request, input.Files(file))
	require.NoError(r, err)
	return result
}

func TestColumnsThatTrinoCouldNotBindToThePartitionSpecsAreRefused(t *testing.T) {
	r := newRig(t)
	request := r.partitionedBy("p, bucket(id, 2)")
	r.load(request, "id,p 1,2")
	request.Strategy, request.ResetSchema = lakeql.FullLoad, true
	_, err := r.tryLoad(request, "id,p 1,text")
	require.ErrorIs(t, err, lakeql.ErrUnsupported)
	_, err = r.tryLoad(lakeql.Load{NewColumns: lakeql.Add, DryRun: true}, "id,p,id_bucket 1,2,3")
	require.ErrorIs(t, err, lakeql.ErrUnsupported)
	r.load(request, "p,id,v 3,4,x")
	require.Equal(t, "p,id,v 3,4,x", r.rows())
}
