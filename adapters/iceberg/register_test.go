package iceberg

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/lakeql"
)

func (r *rig) register(file string) error {
	_, err := r.lake.Register(r.Context(), r.table, lakeql.Register{MetadataFile: file})
	return err
}

// requireRelocated checks that the doctor and a load say where the lake came from.
func (r *rig) requireRelocated(origin string) {
	r.Helper()
	_, err := r.tryLoad(lakeql.Load{Strategy: lakeql.FullLoad}, "id 9")
	require.ErrorIs(r, err, lakeql.ErrConfig)
	require.ErrorContains(r, err, "copied or moved from "+origin+",")
	checks := slices.DeleteFunc(r.lake.Doctor(r.Context()), func(c lakeql.Check) bool { return c.OK })
	require.Len(r, checks, 1)
	require.Contains(r, checks[0].Detail, "copied or moved from "+origin+",")
}

func TestRegisterBringsBackTheTablesOfALostCatalog(t *testing.T) {
	config := Config{Location: t.TempDir(), Catalog: "sqlite:" + filepath.Join(t.TempDir(), "lost.db")}
	lost := openRig(t, config, "t")
	lost.load(lakeql.Load{ID: "x"}, "id 1")
	older := lost.handle().pointer
	lost.append("id 2")
	newest := shown(lost.handle().pointer)

	r := openRig(t, Config{Location: config.Location}, "t")
	require.ErrorContains(t, r.register(older), newest)
	require.ErrorIs(t, r.register(r.plant("notes.json")), lakeql.ErrValidation)
	require.ErrorIs(t, r.register(r.path("none.metadata.json")), lakeql.ErrValidation)
	_, err := r.lake.Register(t.Context(), "t", lakeql.Register{MetadataFile: newest, DryRun: true})
	require.NoError(t, err)
	require.NoFileExists(t, r.path("catalog.db"))

	require.NoError(t, r.register(newest))
	require.ErrorContains(t, r.register(newest), "already exists")
	require.ErrorContains(t, r.of("u").register(newest), "under another name")
	require.Equal(t, lakeql.AlreadyLoaded, r.load(lakeql.Load{ID: "x"}, "id 1").Status)
	r.append("id 3")
	require.Equal(t, "id 1 2 3", r.rows())
}

func TestATableFromAnotherLakeCanBeWrittenOnceRegistered(t *testing.T) {
	for name, lake := range map[string]func(*testing.T) Config{"folder": func(t *testing.T) Config { return Config{Location: t.TempDir()} }, "bucket": bucketLake} {
		t.Run(name, func(t *testing.T) {
			old, r := openRig(t, lake(t), "t"), openRig(t, lake(t), "t")
			old.append("id 0")
			old.append("id 1") // In a bucket, the next version here has the same number as this one.
			require.NoError(t, r.register(old.handle().pointer))
			r.append("id 2")
			_, err := old.tryLoad(lakeql.Load{}, "id 3")
			require.ErrorContains(t, err, "newer commits")
			_, err = old.lake.Maintain(t.Context(), "t", keepNothing)
			require.ErrorContains(t, err, "newer commits")
			r.maintain(keepNothing)
			require.Equal(t, "id 0 1 2", r.rows())
			r.drop()
			require.Empty(t, old.objects(".parquet"))
		})
	}
}

func TestAMovedLakeSaysSoAndCanBeDropped(t *testing.T) {
	old := openRig(t, Config{Location: filepath.Join(t.TempDir(), "lake")}, "t")
	old.append("id 1")
	old.append("id 2")
	old.of("u").append("id 3")
	mine, pointer := filepath.Base(old.plant("default/t/data/mine.csv")), filepath.Base(old.of("u").handle().pointer)
	require.NoError(t, old.lake.Close())
	moved := filepath.Join(t.TempDir(), "moved")
	require.NoError(t, os.Rename(old.config.Location, moved))

	r := openRig(t, Config{Location: moved}, "t")
	r.requireRelocated(old.config.Location)
	_, err := r.lake.Describe(t.Context(), "t")
	require.ErrorContains(t, err, "copied or moved")
	_, err = r.lake.Scan(t.Context(), "t", lakeql.Scan{})
	require.ErrorContains(t, err, "copied or moved")
	require.ErrorContains(t, r.of("v").register(r.path("default/u/metadata/"+pointer)), "copied or moved")
	r.drop()
	require.Equal(t, []string{r.path("default/t/data/" + mine)}, r.stored("default/t/"))
	require.NoDirExists(t, old.config.Location)

	require.NoError(t, os.Symlink(moved, old.config.Location))
	r.of("u").append("id 4")
	require.Equal(t, "id 3 4", r.of("u").rows())
}

func TestACopiedLakeLeavesAnotherEnginesTableAlone(t *testing.T) {
	t.Parallel()
	original := newRig(t)
	original.pyiceberg(pyTypes + `catalog.create_table("default.t", pa.schema([("id", pa.int64())])).append(pa.table({"id": [1]}))`)
	require.NoError(t, original.lake.Close())
	folder := filepath.Join(t.TempDir(), "copy")
	require.NoError(t, os.CopyFS(folder, os.DirFS(original.config.Location)))

	r := openRig(t, Config{Location: folder}, "t")
	_, err := r.tryLoad(lakeql.Load{}, "id 2")
	require.ErrorContains(t, err, "copied or moved")
	r.drop()
	require.Equal(t, "id 1", openRig(t, original.config, "t").rows())
}

func TestAUsersCopiesOfTheTablesFilesSurvive(t *testing.T) {
	r := newRig(t)
	r.append("id 1")
	var copies []string
	for _, folder := range []string{"data", "metadata"} {
		backup := t.TempDir()
		require.NoError(t, os.CopyFS(backup, os.DirFS(r.path("default/t/"+folder))))
		require.NoError(t, os.CopyFS(r.path("default/t/"+folder+"/backup"), os.DirFS(backup)))
		copies = append(copies, r.stored(folder+"/backup")...)
	}
	r.load(lakeql.Load{Strategy: lakeql.FullLoad}, "id 2")
	r.maintain(keepNothing)
	require.Equal(t, copies, r.stored("backup"))

	live, _ := r.files()
	kept := r.path("default/t/data/backup/" + filepath.Base(live[0].FilePath()))
	require.NoError(t, os.Link(shown(live[0].FilePath()), kept))
	r.drop()
	require.ElementsMatch(t, append(copies, kept), r.stored("default/t/"))
}
