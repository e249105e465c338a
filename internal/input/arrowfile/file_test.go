package arrowfile_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/input/arrowfile"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/testing/recordstest"
	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

func TestPyArrowsFiles(t *testing.T) {
	rounds := 300
	if testenv.Soak() {
		rounds = 3000
	}
	folder := t.TempDir()
	testenv.Python(t, "testdata/samples.py", folder)
	read := func(content []byte) (*recordstest.Result, error) {
		return recordstest.ReadFile(t.Context(), arrowfile.Open, content, rows.Options{}, nil)
	}
	for _, name := range []string{"file-None", "file-lz4", "file-zstd", "stream-None", "stream-lz4", "stream-zstd"} {
		content, err := os.ReadFile(filepath.Join(folder, name))
		require.NoError(t, err)

		t.Run(name+" whole", func(t *testing.T) {
			result, err := read(content)
			require.NoError(t, err)
			require.Equal(t, []string{
				`{"n":1,"kind":"a","tags":["longer than twelve bytes"],"none":null,"nones":[null]}`,
				`{"n":null,"kind":"b","tags":null,"none":null,"nones":null}`,
				`{"n":18446744073709551615,"kind":"a","tags":[],"none":null,"nones":[]}`,
			}, result.Rows)
		})
		t.Run(name+" cut off anywhere", func(t *testing.T) {
			for size := range content {
				_, err := read(content[:size])
				require.ErrorIs(t, err, lakeql.ErrValidation, size)
			}
		})
		t.Run(name+" damaged", func(t *testing.T) {
			random := rand.New(rand.NewPCG(5, 6))
			for range rounds {
				damaged := slices.Clone(content)
				damaged[random.IntN(len(damaged))] = byte(random.IntN(256))
				if _, err := read(damaged); err != nil {
					require.ErrorIs(t, err, lakeql.ErrValidation)
				}
			}
		})
	}

	little := rows.Options{Memory: 1}
	for _, name := range []string{"large-None", "large-lz4", "large-zstd"} {
		content, err := os.ReadFile(filepath.Join(folder, name))
		require.NoError(t, err)

		t.Run(name+" reads in slices as it does whole", func(t *testing.T) {
			whole, err := read(content)
			require.NoError(t, err)
			sliced, err := recordstest.ReadFile(t.Context(), arrowfile.Open, content, little, nil)
			require.NoError(t, err)
			require.Len(t, whole.Rows, 4006)
			require.True(t, slices.Equal(whole.Rows, sliced.Rows))
		})
		t.Run(name+" damaged", func(t *testing.T) {
			random := rand.New(rand.NewPCG(7, 8))
			for range rounds / 30 {
				damaged := slices.Clone(content)
				damaged[1200+random.IntN(1500)] = byte(random.IntN(256)) // about where the batch's metadata is
				_, err := recordstest.ReadFile(t.Context(), arrowfile.Open, damaged, little, func(schema.Schema) rows.Sink { return rows.Discard{} })
				if err != nil {
					require.ErrorIs(t, err, lakeql.ErrValidation)
				}
			}
		})
	}
	for name, message := range map[string]string{
		"long-row":    "file: row 2 is larger than the limit of 64 MiB",
		"whole-batch": "file: a record batch takes 69 MiB, and the limit is 64 MiB",
		"dictionary":  "file: its dictionaries take 69 MiB, and the limit is 64 MiB",
	} {
		t.Run(name+" is past a limit, and not called damaged", func(t *testing.T) {
			content, err := os.ReadFile(filepath.Join(folder, name))
			require.NoError(t, err)
			_, err = recordstest.ReadFile(t.Context(), arrowfile.Open, content, little, nil)
			require.ErrorIs(t, err, lakeql.ErrValidation)
			require.ErrorContains(t, err, message)
			require.NotContains(t, err.Error(), "damaged")
		})
	}

	t.Run("two streams in one file", func(t *testing.T) {
		content, err := os.ReadFile(filepath.Join(folder, "stream-None"))
		require.NoError(t, err)
		_, err = read(slices.Concat(content, content))
		require.ErrorContains(t, err, "goes on after the end-of-stream mark")
	})
}
