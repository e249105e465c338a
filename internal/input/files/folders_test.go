package files

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

func TestFoldersAreColumns(t *testing.T) {
	folder := write(t, "k=1/at=a%3Ab+/a.csv", "n\n1\n", "k=2/at=__HIVE_DEFAULT_PARTITION__/b.parquet", parquetOf(t, "n: long", `[{"n":2}]`),
		"k=3/c.jsonl", `{"n":3}`+"\n"+`{"n":4,"k":9}`, "k=4.5/d.csv", "n\n5\n", "k=x/e.csv", "n,K\n6,7\n")
	for _, size := range []int{0, 1} {
		o, err := trial{chunk: size, sample: size}.files(t, folder)
		require.NoError(t, err)
		require.Equal(t, "n: long, k: double, at: string", o.types())
		require.Equal(t, list(`1,1,"a:b+"`, "2,2,null", "3,3,null", "4,9,null", "5,4.5,null", "6,7,null"), o.rows)
	}
	o, err := trial{known: "k: long"}.files(t, filepath.Join(folder, "k=4.5/d.csv"))
	require.NoError(t, err)
	require.Equal(t, list(`{"n":"5","k":"4.5"}`), o.originals)
}

func TestAFileWithNoHeaderLacksItsFoldersColumn(t *testing.T) {
	folder := write(t, "day=1/a.csv", "7,8\n", "day=2/b.csv", "7,3,8\n", "day=4.tar", tarOf(t, "c.csv", "7,8\n"))
	o, err := trial{Settings: Settings{NoHeader: true}, Options: table, known: "id: long, day: long, n: long"}.files(t, folder)
	require.NoError(t, err)
	require.Equal(t, "id: long, n: long, day: long", o.types())
	require.Equal(t, list("7,8,1", "7,8,3", "7,8,4"), o.rows)
}

func TestFolderValuesAreInTheSelection(t *testing.T) {
	folder, seen := write(t, "a.csv", "n\n1\n", "day=1/a.csv", "n\n1\n", "day=2/a.csv", "n\n1\n"), map[string]bool{}
	for _, path := range list("a.csv", "day=1", "day=2") {
		stat, err := Files(Settings{}, list(filepath.Join(folder, path))).Stat(t.Context())
		require.NoError(t, err)
		seen[stat.Selection] = true
	}
	require.Len(t, seen, 3)
	require.True(t, seen[""])
}

func tableFolders(t *testing.T) []string {
	part := parquetOf(t, "n: long", `[{"n":1}]`)
	return list("Delta/_delta_log/0.json", "{}", "Delta/k=1/a.parquet", part, "Hudi/.hoodie/hoodie.properties", "x", "Hudi/k=1/a.parquet", part,
		"Iceberg/metadata/v1.metadata.json", "{}", "Iceberg/data/k=1/a.parquet", part)
}

func requireTablesRefused(t *testing.T, tr trial, folder string) {
	for _, path := range list("Delta/", "Delta/k=1/", "Hudi/", "Hudi/*/*.parquet", "Iceberg/", "Iceberg/data/") {
		_, err := tr.files(t, objstore.Join(folder, path))
		format, _, _ := strings.Cut(path, "/")
		require.ErrorIs(t, err, lakeql.ErrValidation, path)
		require.Regexp(t, "belongs to an? "+format, err.Error())
	}
	o, err := tr.files(t, objstore.Join(folder, "Delta/k=1/a.parquet"))
	require.NoError(t, err)
	require.Equal(t, list("1,1"), o.rows)
}

func TestTableFoldersAreRefused(t *testing.T) {
	requireTablesRefused(t, trial{}, write(t, tableFolders(t)...))
	for _, name := range list("odd/delta-rs-delta-0.8.0", "odd/delta-rs-delta-0.8.0-partitioned") {
		_, err := trial{}.files(t, testenv.Shared(t, name))
		require.ErrorContains(t, err, "Delta")
	}
}

func TestFoldersOnS3(t *testing.T) {
	config, prefix := testenv.S3(t)
	store, err := objstore.New(config)
	require.NoError(t, err)
	files := append(tableFolders(t), "in/day=1/a.csv", "n\n1\n")
	for i := 0; i < len(files); i += 2 {
		require.NoError(t, store.Put(t.Context(), objstore.Join(prefix, files[i]), []byte(files[i+1])))
	}
	tr := trial{Settings: Settings{Storage: config}}
	requireTablesRefused(t, tr, prefix)

	source := Files(tr.Settings, list(objstore.Join(prefix, "in/"), objstore.Join(prefix, "inn/"))).(rows.FileSource)
	backlog, err := source.Since(t.Context(), nil, rows.Since{})
	require.NoError(t, err)
	require.Equal(t, list(objstore.Join(prefix, "inn/")), backlog.Vacant)
	r, err := backlog.Source.Open(t.Context(), quiet())
	require.NoError(t, err)
	require.NoError(t, r.Read(t.Context(), r.Columns(), rows.Discard{}))
	require.NoError(t, r.Close())
	loaded := r.(rows.FileReader).Files()[0]

	require.NoError(t, store.Put(t.Context(), loaded.Location, []byte("n\n1\n2\n")))
	backlog, err = source.Since(t.Context(), map[string]rows.File{loaded.Location: loaded}, rows.Since{})
	require.NoError(t, err)
	o, err := tr.read(t, backlog.Source)
	require.NoError(t, err)
	require.Equal(t, list("2,1"), o.rows)
}

func TestEachRealFileOnce(t *testing.T) {
	t.Chdir(write(t, "d/a.csv", "n\n1\n", "d/_b.csv", "n\n2\n", "d/c.csv.part", "n\n3", "d/_committed_12", "x"))
	require.NoError(t, os.Link("d/a.csv", "d/hard.csv"))
	require.NoError(t, os.Symlink("..", "d/up"))
	require.NoError(t, os.Symlink("d", "e"))
	o, err := trial{}.files(t, "d/a.csv", "d", "e/*.csv", "d/_b.csv")
	require.NoError(t, err)
	require.Equal(t, list("1", "2"), o.rows)
}

func TestBytesThatAnEncodingLacks(t *testing.T) {
	in := func(name string) trial { return trial{Settings: Settings{Encoding: name}} }
	const lacks = "stdin:3: the text has bytes that are no character"
	check(t, map[string]example{
		"windows-1252":   {trial: in("windows-1252"), text: "a\nx\ny\x81\n", err: lacks},
		"shift_jis":      {trial: in("shift_jis"), text: "a\nx\ny\x81\n", err: lacks},
		"lone surrogate": {text: "\xFF\xFEa\x00\n\x00\xFD\xFF\n\x00\x00\xD8x\x00\n\x00", err: lacks},
		"real in UTF-16": {text: "\xFF\xFEa\x00\n\x00\xFD\xFFx\x00\xFD\xFF\n\x00", rows: list("\"\uFFFDx\uFFFD\"")},
		"real in GB":     {trial: in("gb18030"), text: "a\nx\x84\x31\xA4\x37\n", rows: list("\"x\uFFFD\"")},
	})
}

func TestAFirstLineLikeARow(t *testing.T) {
	check(t, map[string]example{
		"a row":          {text: "1|Ada\n2|Ben\n", err: "Options.NoHeader"},
		"said to be not": {trial: trial{Settings: Settings{SkipRows: new(0)}}, text: "0,1\n2,3\n", rows: list("2,3")},
		"days":           {text: "land,2025-03-01\nit,5\n", rows: list(`"it",5`)},
	})
}

func TestOutputThatBrokeOff(t *testing.T) {
	for _, text := range list("", "a\n1\n", "a\tb\n"+strings.Repeat("1\t2\n", 20_000), `{"a":1}`+"\n") {
		_, err := trial{}.stream(t, text+rows.BrokenOff)
		require.ErrorContains(t, err, "broke off")
		_, err = trial{chunk: 1 << 10, sample: 1 << 10}.files(t, write(t, "a", text+rows.BrokenOff))
		require.ErrorContains(t, err, "broke off")
	}
	_, err := trial{Settings: Settings{Records: "rows"}}.stream(t, `{"rows":[{"a":1}],"`+rows.BrokenOffKey+`":true}`)
	require.ErrorContains(t, err, "broke off")
}

func requireNoNamedCopy(t *testing.T, content string) {
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	options := quiet()
	options.Spool = true
	r, err := Stream(Settings{}, strings.NewReader(content)).Open(t.Context(), options)
	require.NoError(t, err)
	left, err := os.ReadDir(temporary)
	require.NoError(t, err)
	require.Empty(t, left)
	require.NoError(t, r.Read(t.Context(), r.Columns(), rows.Discard{}))
	require.NoError(t, r.Close())
}

func TestCopiesHaveNoName(t *testing.T) { requireNoNamedCopy(t, parquetOf(t, "n: int", `[{"n":1}]`)) }
