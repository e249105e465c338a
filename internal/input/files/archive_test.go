package files

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

func zipOf(t testing.TB, namesAndContents ...string) string {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for pair := range slices.Chunk(namesAndContents, 2) {
		part, err := w.Create(pair[0])
		require.NoError(t, err)
		_, err = io.WriteString(part, pair[1])
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	return out.String()
}

func tarOf(t testing.TB, namesAndContents ...string) string {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for pair := range slices.Chunk(namesAndContents, 2) {
		if target, ok := strings.CutPrefix(pair[1], "-> "); ok {
			require.NoError(t, w.WriteHeader(&tar.Header{Name: pair[0], Typeflag: tar.TypeLink, Linkname: target}))
			continue
		}
		require.NoError(t, w.WriteHeader(&tar.Header{Name: pair[0], Size: int64(len(pair[1]))}))
		_, err := io.WriteString(w, pair[1])
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	return out.String()
}

func TestArchivesLoadAsFolders(t *testing.T) {
	parts := list("./d=2/b.parquet", parquetOf(t, "n: long", `[{"n":2}]`), "d=1/a.csv.gz", pack(t, "gzip", "n\n1\n"),
		"__MACOSX/d=1/._a.csv", "junk", "_SUCCESS", "")
	for name, content := range map[string]string{
		"a.zip": zipOf(t, parts...), "a.tar": tarOf(t, parts...), "a.tgz": pack(t, "gzip", tarOf(t, parts...)), "a.tar.zst": pack(t, "zstd", tarOf(t, parts...)),
	} {
		folder := write(t, name, content)
		o, err := trial{}.files(t, folder)
		require.NoError(t, err, name)
		require.Equal(t, list("1,1", "2,2"), o.rows, name)

		source := Files(Settings{}, list(filepath.Join(folder, name))).(rows.FileSource)
		reader, err := source.Open(t.Context(), quiet())
		require.NoError(t, err)
		_, err = reader.Digest(t.Context())
		require.NoError(t, err)
		ledger := map[string]rows.File{}
		for _, file := range reader.(rows.FileReader).Files() {
			ledger[file.Location] = file
		}
		require.NoError(t, reader.Close())
		backlog, err := source.Since(t.Context(), ledger, rows.Since{})
		require.NoError(t, err)
		require.Nil(t, backlog.Source, name)
	}
}

func TestArchivesThatAreRefused(t *testing.T) {
	two := tarOf(t, "a.csv", "n\n1\n", "b.csv", "n\n2\n")
	damaged := []byte(zipOf(t, "a.csv", "n\n1\n"))
	damaged[bytes.Index(damaged, []byte("PK\x01\x02"))+16]++ // the checksum
	for want, file := range map[string][2]string{
		"unexpected EOF":     {"a.tar", two[:2*tarBlock]},
		"checksum":           {"a.zip", string(damaged)},
		"has it twice":       {"a.tar", tarOf(t, "a.csv", "n\n1\n", "./a.csv", "n\n2\n")},
		"b.zip: it is an ar": {"a.zip", zipOf(t, "b.zip", zipOf(t, "a.csv", "n\n1\n"))},
		"a.dat: it is an ar": {"a.dat", two},
		"other key=value":    {"a.tar", tarOf(t, "day=1/a.csv", "n\n1\n", "day=2/a.csv", "-> day=1/a.csv")},
		"that is left out":   {"a.tar", tarOf(t, ".a.csv", "n\n1\n", "a.csv", "-> .a.csv", "b.csv", "n\n2\n")},
		"Delta Lake":         {"a.zip", zipOf(t, "t/_delta_log/0.json", "{}", "t/a.parquet", "x")},
	} {
		_, err := trial{}.files(t, write(t, file[0], file[1]))
		require.ErrorIs(t, err, lakeql.ErrValidation, want)
		require.ErrorContains(t, err, want)
	}
}
