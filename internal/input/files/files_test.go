package files

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

func pack(t *testing.T, codec, text string) string {
	var packed bytes.Buffer
	var w io.WriteCloser = gzip.NewWriter(&packed)
	if codec == "zstd" {
		var err error
		w, err = zstd.NewWriter(&packed)
		require.NoError(t, err)
	}
	_, err := io.WriteString(w, text)
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return packed.String()
}

func parquetOf(t *testing.T, fields, records string) string {
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator, columnsOf(t, fields).Arrow(), strings.NewReader(records))
	require.NoError(t, err)
	var file bytes.Buffer
	w, err := pqarrow.NewFileWriter(record.Schema(), &file, nil, pqarrow.DefaultWriterProps())
	require.NoError(t, err)
	require.NoError(t, w.Write(record))
	require.NoError(t, w.Close())
	return file.String()
}

func quiet() rows.Options {
	return rows.Options{Workers: 2, Notice: func(string) {}, Progress: func(int64) {}}
}

func mixedFiles(t *testing.T) []string {
	return list(
		"a.csv", "id,name\n1,a\n",
		"b/c.TSV.gz", pack(t, "gzip", "NAME\tid\nb\t2\n")+pack(t, "gzip", "c\t3\n"),
		"b/d.jsonl.zst", pack(t, "zstd", `{"id":4,"name":"d","late":1.5}`),
		"e.parquet", parquetOf(t, "id: int, name: string", `[{"id":5,"name":"e"}]`),
		"f.parquet.gz", pack(t, "gzip", parquetOf(t, "id: long", `[{"id":6}]`)),
		"g.csv", "",
		"part-0", `{"id":7,"name":"g"}`,
		"_SUCCESS", "no", ".a.csv.crc", "no", "_temporary/x.csv", "no", "~$book.xlsx", "no",
	)
}

func requireMixed(t *testing.T, o outcome, err error) {
	require.NoError(t, err)
	require.Equal(t, "id: long, name: string, late: double", o.types())
	require.Equal(t, list(`1,"a",null`, `2,"b",null`, `3,"c",null`, `4,"d",1.5`, `5,"e",null`, "6,null,null", `7,"g",null`), o.rows)
	require.Len(t, o.absent, 2)
	require.Regexp(t, `^\[\{.*/a.csv late\} \{.*/f.parquet.gz name\}\]$`, fmt.Sprint(o.absent))
}

func TestAFolderOfAllKinds(t *testing.T) {
	folder, temporary := write(t, mixedFiles(t)...), t.TempDir()
	t.Setenv("TMPDIR", temporary)
	stat, err := Files(Settings{}, list(folder)).Stat(t.Context())
	require.NoError(t, err)
	for _, size := range []int{0, 1} {
		o, err := trial{chunk: size, sample: size}.files(t, folder)
		requireMixed(t, o, err)
		require.Equal(t, stat.Bytes, o.progress)
	}
	left, err := os.ReadDir(temporary)
	require.NoError(t, err)
	require.Empty(t, left)
}

func TestS3(t *testing.T) {
	config, prefix := testenv.S3(t)
	store, err := objstore.New(config)
	require.NoError(t, err)
	files := mixedFiles(t)
	for i := 0; i < len(files); i += 2 {
		require.NoError(t, store.Put(t.Context(), objstore.Join(prefix, "in", files[i]), []byte(files[i+1])))
	}
	tr := trial{Settings: Settings{Storage: config}}
	for _, path := range []string{"in", "in/", "i*/**"} {
		o, err := tr.files(t, objstore.Join(prefix, path))
		requireMixed(t, o, err)
	}
	o, err := tr.files(t, objstore.Join(prefix, "in/*.parquet"), objstore.Join(prefix, "in/a.csv"))
	require.NoError(t, err)
	require.Equal(t, list(`5,"e"`, `1,"a"`), o.rows)
	_, err = tr.files(t, objstore.Join(prefix, "in/a"))
	require.ErrorContains(t, err, "no such file")
}

func TestPaths(t *testing.T) {
	folder := write(t, "x/1.csv", "n\n1\n", "x/y/2.csv", "n\n2\n", "x/_3.csv", "n\n3\n", "z/README.md", "Hello", "x/[1].csv", "n\n4\n")
	for path, want := range map[string][]string{
		"x/?.csv": list("1"), "**/[12].csv": list("1", "2"), "x/_*.csv": list("3"), "x/_3.csv": list("3"), "x/[1].csv": list("4"),
	} {
		o, err := trial{}.files(t, filepath.Join(folder, path))
		require.NoError(t, err, path)
		require.Equal(t, want, o.rows, path)
	}
	for path, want := range map[string]string{"none.csv": "no such file", "*.json": "no file to load", "x": "_3.csv", "z": "README.md: its name does not tell its format"} {
		_, err := trial{}.files(t, filepath.Join(folder, path))
		require.ErrorIs(t, err, lakeql.ErrValidation)
		require.ErrorContains(t, err, want)
	}
}

func TestOtherKindsOfFileAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"<html><table>\n<tr><td>1</td></tr>\n": "a web page", "<!DOCTYPE html>\n<p>\n": "a web page", "<?xml version=\"1.0\"?>\n<a/>\n": "XML",
		"-- MySQL dump 10.13\nDROP TABLE t;\n": "SQL statements",
	} {
		_, err := trial{}.text(t, text)
		require.ErrorIs(t, err, lakeql.ErrValidation)
		require.ErrorContains(t, err, want)
	}
}

func TestManySmallFilesShareChunks(t *testing.T) {
	var files, want []string
	for i := range 300 {
		files, want = append(files, fmt.Sprintf("%03d.csv", i), fmt.Sprintf("n\n%d\n", i)), append(want, fmt.Sprint(i))
	}
	folder := write(t, files...)
	o, err := trial{}.files(t, folder)
	require.NoError(t, err)
	require.Equal(t, want, o.rows)

	r, err := Files(Settings{}, list(folder)).Open(t.Context(), quiet())
	require.NoError(t, err)
	sink := &collector{chunks: map[int]*outcome{}}
	require.NoError(t, r.Read(t.Context(), r.Columns(), sink))
	require.Len(t, sink.chunks, 1)
	require.NoError(t, r.Close())
}

func TestDigest(t *testing.T) {
	text := "n\n" + strings.Repeat("1\n", 500)
	folder := write(t, "a.csv", text, "b.csv.gz", pack(t, "gzip", text), "c.csv", text+"2\n")
	unread := func(source rows.Source) string {
		r, err := source.Open(t.Context(), quiet())
		require.NoError(t, err)
		digest, err := r.Digest(t.Context())
		require.NoError(t, err)
		require.NoError(t, r.Close())
		return digest
	}
	of := func(names ...string) string {
		for i := range names {
			names[i] = filepath.Join(folder, names[i])
		}
		return unread(Files(Settings{}, names))
	}
	o, err := trial{chunk: 7, sample: 7}.stream(t, text)
	require.NoError(t, err)
	require.Equal(t, "xxh128:3305ac1e1c449a0d9a369bbc71948182", o.digest, "tables keep digests, so they must never change")
	require.Equal(t, o.digest, of("a.csv"))
	require.Equal(t, o.digest, of("b.csv.gz"))
	require.Equal(t, o.digest, unread(Stream(Settings{}, iotest.OneByteReader(strings.NewReader(text)))))
	require.NotEqual(t, o.digest, of("c.csv"))
	require.NotEqual(t, of("a.csv", "c.csv"), of("c.csv", "a.csv"))
}

func TestAFileThatChangesAfterItsDigest(t *testing.T) {
	path := filepath.Join(write(t, "a.csv", "n\n1\n"), "a.csv")
	r, err := Files(Settings{}, list(path)).Open(t.Context(), quiet())
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, []byte("n\n2\n"), 0o644))
	_, err = r.Digest(t.Context())
	require.NoError(t, err)
	require.ErrorContains(t, r.Read(t.Context(), r.Columns(), rows.Discard{}), "changed while it was being read")
	require.NoError(t, r.Close())
}

func TestEveryCutOfACompressedFileIsRefused(t *testing.T) {
	for codec, name := range map[string]string{"gzip": "a.csv.gz", "zstd": "a.csv.zst"} {
		packed := pack(t, codec, "n\n1\n2\n3\n")
		for size := range len(packed) {
			_, err := trial{}.files(t, filepath.Join(write(t, name, packed[:size]), name))
			require.ErrorIs(t, err, lakeql.ErrValidation, "%s at %d", codec, size)
			require.ErrorContains(t, err, name+": its "+codec+" stream is cut off at byte")
		}
	}
}

func TestParquetFromAStream(t *testing.T) {
	o, err := trial{}.stream(t, parquetOf(t, "n: int", `[{"n":1}]`))
	require.NoError(t, err)
	require.Equal(t, list("1"), o.rows)
}

func TestAStreamThatFailsOrWaits(t *testing.T) {
	broken := io.MultiReader(strings.NewReader("n\n1\n"), iotest.ErrReader(io.ErrUnexpectedEOF))
	_, err := trial{}.read(t, Stream(Settings{}, broken))
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)

	ctx, cancel := context.WithCancel(t.Context())
	waiting, writer := io.Pipe()
	go func() {
		_, _ = writer.Write([]byte("n\n1\n"))
		cancel()
	}()
	_, err = Stream(Settings{}, waiting).Open(ctx, quiet())
	require.ErrorIs(t, err, context.Canceled)
	require.NoError(t, writer.Close())
}

func TestWrongSettings(t *testing.T) {
	for flag, settings := range map[string]Settings{
		"Options.Format": {Format: "orc"}, "Options.Quote": {Quote: "q"}, "Options.Escape": {Escape: "slash"}, "Options.SkipFooter": {SkipFooter: new(-1)}, "Options.Delimiter": {Delimiter: "||"}, "Options.SkipRows": {SkipRows: new(-1)}, "Options.Decimal": {Decimal: ";"},
		"Options.DateFormat": {DateFormat: "soon"}, "Options.Encoding": {Encoding: "klingon"},
	} {
		_, err := Stream(settings, nil).Stat(t.Context())
		require.ErrorIs(t, err, lakeql.ErrConfig)
		require.ErrorContains(t, err, flag)
	}
}

// endless is a stream that repeats a byte for ever.
type endless byte

func (e endless) Read(p []byte) (int, error) {
	return copy(p, bytes.Repeat([]byte{byte(e)}, len(p))), nil
}

func TestLimits(t *testing.T) {
	for _, start := range []string{"", "a\n", "a\n1\n\"", `{"a":"`, `[{"a":1},{"a":"`} {
		_, err := trial{}.read(t, Stream(Settings{}, io.MultiReader(strings.NewReader(start), endless('x'))))
		require.ErrorContains(t, err, "the row is longer than the limit of 64 MiB", start)
	}
	nested := func(depth int) string { return `{"a":` + strings.Repeat("[", depth) + strings.Repeat("]", depth) + "}" }
	wide := func(format, glue string, count int) string {
		names := make([]string, count)
		for i := range names {
			names[i] = fmt.Sprintf(format, i)
		}
		return strings.Join(names, glue)
	}
	for limit, texts := range map[string][2]string{
		"nested more than 64 deep":                   {nested(64), nested(65)},
		"stdin:1: there are more than 10000 columns": {wide("c%d", ",", 10_000), wide("c%d", ",", 10_001)},
		"more than 10000 columns":                    {wide(`{"c%d":1}`, "\n", 100), wide(`{"c%d":1}`, "\n", 10_001)},
	} {
		_, err := trial{}.text(t, texts[0])
		require.NoError(t, err)
		_, err = trial{}.text(t, texts[1])
		require.ErrorIs(t, err, lakeql.ErrValidation)
		require.ErrorContains(t, err, limit)
	}
}
