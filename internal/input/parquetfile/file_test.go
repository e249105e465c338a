package parquetfile_test

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/input/parquetfile"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/testing/recordstest"
	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
	"github.com/lakeqlgo/lakeql-go/internal/value/convert"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

func contentOf(t testing.TB, path ...string) []byte {
	content, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return content
}

func discard(schema.Schema) rows.Sink { return rows.Discard{} }

// streamSink writes the batches as an Arrow stream, in the order of their chunks.
type streamSink struct {
	turns  rows.Turns
	writer *ipc.Writer
}

type streamWorker struct {
	*streamSink
	held []arrow.RecordBatch
}

func (s *streamSink) Worker() rows.Worker { return &streamWorker{streamSink: s} }

func (w *streamWorker) Write(_ context.Context, batch rows.Batch) error {
	if len(batch.Bad) > 0 {
		return errors.New(batch.Bad[0].Reason)
	}
	var copied bytes.Buffer // as the batch's memory is reused
	if err := ipc.NewWriter(&copied, ipc.WithSchema(batch.Record.Schema())).Write(batch.Record); err != nil {
		return err
	}
	reader, err := ipc.NewReader(&copied)
	if err != nil {
		return err
	}
	record, err := reader.Read()
	w.held = append(w.held, record)
	return err
}

func (w *streamWorker) EndChunk(ctx context.Context, chunk int) error {
	return w.turns.Do(ctx, chunk, func() (err error) {
		for _, record := range w.held {
			err = errors.Join(err, w.writer.Write(record))
		}
		w.held = nil
		return err
	})
}

func requireSameAsPyArrow(t *testing.T, folder string) {
	paths, err := filepath.Glob(filepath.Join(folder, "*.parquet"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	var pairs []string
	for _, path := range paths {
		var read bytes.Buffer
		sink := &streamSink{}
		// So little memory cuts the larger row groups into parts, and sends every column through a spill.
		_, err := recordstest.ReadFile(t.Context(), parquetfile.Open, contentOf(t, path), rows.Options{Memory: 1}, func(columns schema.Schema) rows.Sink {
			sink.writer = ipc.NewWriter(&read, ipc.WithSchema(columns.Arrow()))
			return sink
		})
		require.NoError(t, err, path)
		require.NoError(t, sink.writer.Close())
		ours := filepath.Join(t.TempDir(), "ours.arrows")
		require.NoError(t, os.WriteFile(ours, read.Bytes(), 0o600))
		pairs = append(pairs, path, ours)
	}
	verdicts := strings.Split(strings.TrimSpace(string(testenv.Python(t, "testdata/judge.py", pairs...))), "\n")
	require.Len(t, verdicts, len(paths))
	for i, verdict := range verdicts {
		require.Equal(t, "same", verdict, paths[i])
	}
}

func TestOtherWritersFilesReadAsInPyArrow(t *testing.T) {
	requireSameAsPyArrow(t, testenv.Shared(t, "parquet"))
}

func TestSamples(t *testing.T) {
	folder := t.TempDir()
	testenv.Python(t, "testdata/samples.py", folder)
	read := func(t *testing.T, name string, options rows.Options) *recordstest.Result {
		result, err := recordstest.ReadFile(t.Context(), parquetfile.Open, contentOf(t, folder, name+".parquet"), options, nil)
		require.NoError(t, err)
		return result
	}

	t.Run("every type and layout reads as in PyArrow", func(t *testing.T) { requireSameAsPyArrow(t, filepath.Join(folder, "same")) })

	t.Run("DuckDB's second version reads as its first", func(t *testing.T) {
		require.Equal(t, read(t, "same/duckdb", rows.Options{}).Rows, read(t, "duckdb_version_2", rows.Options{}).Rows)
	})

	t.Run("chunks go by size, not by row groups", func(t *testing.T) {
		whole, cut := read(t, "same/large", rows.Options{}), read(t, "same/large", rows.Options{Memory: 1})
		require.Equal(t, 1, whole.Chunks)
		require.Greater(t, cut.Chunks, 1)
		require.True(t, slices.Equal(whole.Rows, cut.Rows))
		require.Equal(t, 1, read(t, "same/small_groups", rows.Options{}).Chunks)
	})

	t.Run("a dictionary's values count as often as they occur", func(t *testing.T) {
		sizes := &chunkSizes{}
		_, err := recordstest.ReadFile(t.Context(), parquetfile.Open, contentOf(t, folder, "repeats.parquet"), rows.Options{},
			func(schema.Schema) rows.Sink { return sizes })
		require.NoError(t, err)
		require.Greater(t, len(sizes.bytes), 10)
		for _, size := range sizes.bytes {
			require.Less(t, size, int64(21<<20))
		}
	})

	t.Run("bad rows have their numbers in every part of a row group", func(t *testing.T) {
		known := recordstest.Columns("u64: long")
		whole, cut := read(t, "same/large", rows.Options{Known: known}), read(t, "same/large", rows.Options{Known: known, Memory: 1})
		require.Greater(t, len(whole.Bad), 1000)
		require.True(t, slices.Equal(whole.Bad, cut.Bad))
	})

	t.Run("INT96 keeps far dates", func(t *testing.T) {
		require.Equal(t, []string{
			`{"at":"0001-01-01T00:00:00"}`, `{"at":"9999-12-31T23:59:59.999999"}`, `{"at":null}`, `{"at":"1969-12-31T23:59:59.999999"}`,
		}, read(t, "int96_far", rows.Options{}).Rows)
	})

	t.Run("INT96 loses nanoseconds only when asked to", func(t *testing.T) {
		strict := read(t, "int96_fine", rows.Options{})
		require.Equal(t, []string{`file:2: at: "1969-12-31T23:59:59.999999999" has digits below a microsecond`}, strict.Bad)
		require.Equal(t, []string{`{"at":[null,"1969-12-31T23:59:59.999999999"]}`}, strict.Originals)
		require.Equal(t, []string{`{"at":["1970-01-01T00:00:00.000001"]}`, `{"at":[null,"1969-12-31T23:59:59.999999"]}`},
			read(t, "int96_fine", rows.Options{TruncateTimestamps: true}).Rows)
	})

	t.Run("odd names and wide decimals", func(t *testing.T) {
		odd := read(t, "odd", rows.Options{})
		require.Equal(t, []string{`{"wide":"-` + strings.Repeat("9", 48) + `.05","column_2":"ff","Body":1,"body_2":2}`}, odd.Rows)
		require.Len(t, odd.Notices, 2)
	})

	t.Run("a file that is cut off is refused", func(t *testing.T) {
		content := contentOf(t, folder, "damage_checked.parquet")
		for size := 0; size < len(content); size += 97 {
			_, err := recordstest.ReadFile(t.Context(), parquetfile.Open, content[:size], rows.Options{}, discard)
			require.ErrorIs(t, err, lakeql.ErrValidation)
			require.ErrorContains(t, err, "file: cannot be read as Parquet")
		}
	})

	t.Run("a changed value breaks its page's checksum", func(t *testing.T) {
		content := contentOf(t, folder, "damage_checked.parquet")
		content[bytes.Index(content, []byte("語"))+2]++
		_, err := recordstest.ReadFile(t.Context(), parquetfile.Open, content, rows.Options{}, discard)
		require.ErrorIs(t, err, lakeql.ErrValidation)
		require.ErrorContains(t, err, `row group 1, column "text": page 1 does not match its checksum`)
	})

	t.Run("damage anywhere is an error or gives whole arrays", func(t *testing.T) {
		rounds := 600
		if testenv.Soak() {
			rounds = 100_000
		}
		content, random, refused := contentOf(t, folder, "damage_unchecked.parquet"), rand.New(rand.NewPCG(1, 2)), 0
		for range rounds {
			damaged := slices.Clone(content)
			for range 1 + random.IntN(3) {
				damaged[random.IntN(len(damaged))] = byte(random.IntN(256))
			}
			if _, err := recordstest.ReadFile(t.Context(), parquetfile.Open, damaged, rows.Options{}, nil); err != nil {
				require.ErrorIs(t, err, lakeql.ErrValidation)
				refused++
			}
		}
		require.Greater(t, refused, rounds/10)
	})
}

// chunkSizes adds up the bytes of each chunk.
type chunkSizes struct {
	rows.Discard
	mu    sync.Mutex
	bytes map[int]int64
}

func (c *chunkSizes) Worker() rows.Worker { return c }

func (c *chunkSizes) Write(_ context.Context, batch rows.Batch) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.bytes == nil {
		c.bytes = map[int]int64{}
	}
	c.bytes[batch.Chunk] += convert.Size(batch.Record.Column(0), 0, int(batch.Record.NumRows()))
	return nil
}

// BenchmarkRead decodes the file that LAKEQL_BENCH_PARQUET names.
func BenchmarkRead(b *testing.B) {
	path := os.Getenv("LAKEQL_BENCH_PARQUET")
	if path == "" {
		b.Skip("LAKEQL_BENCH_PARQUET is not set")
	}
	content := contentOf(b, path)
	b.SetBytes(int64(len(content)))
	b.ReportAllocs()
	for b.Loop() {
		_, err := recordstest.ReadFile(b.Context(), parquetfile.Open, content, rows.Options{}, discard)
		require.NoError(b, err)
	}
}
