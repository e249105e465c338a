package iceberg

import (
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	itable "github.com/apache/iceberg-go/table"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/testing/faults"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

func (r *rig) path(name string) string { return filepath.Join(r.config.Location, name) }

func (r *rig) plant(name string) string {
	r.Helper()
	require.NoError(r, os.MkdirAll(filepath.Dir(r.path(name)), 0o700))
	require.NoError(r, os.WriteFile(r.path(name), []byte("id\n7\n"), 0o600))
	return r.path(name)
}

// requireStops checks that maintain and drop refuse, and delete nothing.
func (r *rig) requireStops(cause string) {
	r.Helper()
	files := r.stored("default")
	_, err := r.lake.Maintain(r.Context(), r.table, keepNothing)
	require.ErrorContains(r, err, cause)
	_, err = r.lake.Drop(r.Context(), r.table, lakeql.Drop{})
	require.ErrorContains(r, err, cause)
	require.Equal(r, files, r.stored("default"))
}

// copyOfCatalog returns the lake with its catalog as it is now.
func (r *rig) copyOfCatalog() *rig {
	config, folder := r.config, r.TempDir()
	for _, name := range []string{"catalog.db", "catalog.db-wal"} {
		data, err := os.ReadFile(r.path(name))
		require.NoError(r, err)
		require.NoError(r, os.WriteFile(filepath.Join(folder, name), data, 0o600))
	}
	config.Catalog = "sqlite:" + filepath.Join(folder, "catalog.db")
	return openRig(r.T, config, r.table)
}

// crash runs a load that dies with its metadata file written, and the pointer not swapped.
func (r *rig) crash(text string) {
	before := len(r.stored(".metadata.json"))
	var dead atomic.Bool
	_, err := r.through(func(op string, do func() error) error {
		if dead.Load() {
			return faults.ErrInjected
		}
		err := do()
		if op == "put" && len(r.stored(".metadata.json")) > before {
			dead.Store(true)
			return faults.ErrInjected
		}
		return err
	}).tryLoad(lakeql.Load{}, text)
	require.Error(r, err)
	require.Len(r, r.stored(".metadata.json"), before+1)
}

func TestOwnFoldersAreTheTablesAndNotTheWholeLake(t *testing.T) {
	r := newRig(t)
	r.of("s.other").append("id 1")
	r.plant("default/t/data/mine.csv")
	table, err := storagePath{r.lake.warehouse()}.Open(t.Context(), driver.Name{Schema: "default", Table: "t"}, driver.Hints{})
	require.NoError(t, err)
	own := table.State().OwnFolders
	require.Subset(t, own, []string{r.path("s/other/data"), r.path("s/other/_lakeql"), r.path("default/t.2/metadata"), r.path("catalog.db")})
	for _, folder := range []string{"", "default", "default/t", "default/t/data"} {
		require.NotContains(t, own, r.path(folder))
	}
}

func TestANewTableNeverSharesAFolder(t *testing.T) {
	r := newRig(t)
	mine := r.plant("default/t/data/mine.csv")
	require.Equal(t, r.path("default/t.2"), r.append("id 1").Tables[0].Location)
	config := r.config
	config.CatalogName = "other"
	other := openRig(t, config, "t")
	second := other.append("id 2")
	require.Equal(t, r.path("default/t.3"), second.Tables[0].Location)
	require.Len(t, second.Notices, 1)
	require.Contains(t, second.Notices[0], "lakeql register")

	require.NoError(t, os.MkdirAll(r.path("default/u"), 0o700))
	require.NoError(t, os.Symlink(r.path("default/t.3/data"), r.path("default/u/data")))
	require.Equal(t, r.path("default/u.2"), r.of("u").append("id 3").Tables[0].Location)
	r.pyiceberg(`catalog.rename_table("default.t", "default.renamed")`)
	require.Equal(t, r.path("default/t.4"), r.append("id 4").Tables[0].Location)

	r.maintain(keepNothing)
	r.drop()
	require.FileExists(t, mine)
	require.Equal(t, []string{"id 1", "id 2"}, []string{r.of("renamed").rows(), other.rows()})
}

func TestWhatCrashesLeaveIsNoCommitAndIsRemoved(t *testing.T) {
	r := newRig(t)
	r.crash("id 0")
	require.Equal(t, r.path("default/t"), r.append("id 1").Tables[0].Location)
	r.crash("id 0")
	require.Empty(t, r.maintain(keepNothing).Notices)
	require.Len(t, r.stored(".metadata.json"), 1)
	require.Equal(t, 1, r.onDisk())
	require.Equal(t, "id 1", r.rows())
}

func TestOthersFilesInATablesFolderSurvive(t *testing.T) {
	r := openRig(t, Config{Location: t.TempDir(), Retention: Retention{MaxSnapshots: 1}}, "t")
	r.append("id 1")
	mine := []string{r.plant("default/t/data/mine.csv"), r.plant("default/t/data/01a2ae58-397a-779e-8c1d-49cd34e9d9c9.parquet")}
	linked := r.of("linked")
	linked.append("id 2")
	files := r.stored("linked/data")
	require.NoError(t, os.Rename(files[0], filepath.Join(r.path("default/t/data"), filepath.Base(files[0]))))
	require.NoError(t, os.Remove(r.path("default/linked/data")))
	require.NoError(t, os.Symlink(r.path("default/t/data"), r.path("default/linked/data")))
	linked.append("id 3")
	upload, err := r.lake.warehouse().store.Create(t.Context(), linked.handle().newDataLocation())
	require.NoError(t, err)

	r.load(lakeql.Load{Strategy: lakeql.FullLoad}, "id 4")
	require.Contains(t, r.maintain(keepNothing).Notices[0], "nothing shows them to be its own: 4")
	require.NoError(t, upload.Close())
	r.drop()
	require.Equal(t, "id 2 3", linked.rows())
	linked.drop()
	require.ElementsMatch(t, mine, r.stored("default/t/"))
}

func TestAnotherTablesMetadataStopsDeleting(t *testing.T) {
	r := newRig(t)
	r.append("id 1")
	nested := openRig(t, Config{Location: r.path("default/t/data/lake")}, "n")
	nested.append("id 2")
	r.requireStops("another table's metadata")
	require.Equal(t, "id 2", nested.rows())

	r, other := r.of("a"), r.of("b")
	r.append("id 3")
	other.append("id 4")
	other.foreign(itable.NewSetLocationUpdate(r.handle().location()))
	other.append("id 5")
	r.requireStops("another table's metadata")
	require.Equal(t, "id 4 5", other.rows())
}

func TestAnOlderCopyOfTheCatalogChangesNothing(t *testing.T) {
	const cause = "newer commits than the catalog"
	r := newRig(t)
	r.append("id 1")
	old := r.copyOfCatalog()
	r.foreign(itable.NewSetPropertiesUpdate(map[string]string{"by": "another engine"}))
	old.requireStops(cause)

	old = r.copyOfCatalog()
	for _, text := range []string{"id 2", "id 3"} {
		r.append(text)
		old.requireStops(cause)
		_, err := old.tryLoad(lakeql.Load{Strategy: lakeql.FullLoad}, "id 9")
		require.ErrorContains(t, err, cause)
	}
	// An earlier lakeql left no witness.
	require.NoError(t, os.Remove(r.stored("committed-")[0]))
	old.requireStops(cause)
	_, err := old.tryLoad(lakeql.Load{}, "id 9")
	require.ErrorContains(t, err, cause)
	r.maintain(keepNothing)
	require.Equal(t, "id 1 2 3", r.rows())
}

func TestAReaderKeepsItsMetadataForTheHourOfGrace(t *testing.T) {
	config := Config{Location: t.TempDir(), Retention: Retention{MaxSnapshots: 2}, TableProperties: map[string]string{"write.metadata.previous-versions-max": "1"}}
	r := openRig(t, config, "t")
	r.append("id 1")
	opened, full := r.handle().pointer, lakeql.Load{Strategy: lakeql.FullLoad}
	for range 10 {
		r.load(full, "id 2")
	}
	r.maintain(lakeql.Maintain{})
	require.Equal(t, "[1]", r.pyiceberg(`from pyiceberg.table import StaticTable
print(StaticTable.from_metadata("`+opened+`").scan().to_arrow()["id"].to_pylist())`))
	age(t, readerGrace, r.stored("trash")...)
	r.load(full, "id 3")
	require.NoFileExists(t, shown(opened))
	require.Len(t, r.stored("snap-"), 3)
}

func TestRetentionLeavesTheLatestOfAPairAlone(t *testing.T) {
	r := newRig(t)
	r.load(lakeql.Load{Strategy: lakeql.FullLoadAppend}, "id,day 1,2001-01-01")
	retention := lakeql.Maintain{DeleteOlderThan: time.Hour, TimeColumn: "day"}
	result := r.maintain(retention)
	require.WithinDuration(t, time.Now().Add(-time.Hour), result.Cutoff, time.Minute)
	require.Equal(t, []string{"id,day", "id,day 1,2001-01-01"}, []string{r.of("t_all").rows(), r.rows()})
	require.EqualValues(t, 1, r.of("t_latest").maintain(retention).RowsDeleted)
}
