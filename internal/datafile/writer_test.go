package datafile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/testing/sample"
	"github.com/lakeqlgo/lakeql-go/internal/value/render"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
	"github.com/lakeqlgo/lakeql-go/storage"
	"github.com/lakeqlgo/lakeql-go/storage/local"
)

// chunks is a rows.Decoder with one batch in each chunk.
type chunks struct {
	records []arrow.RecordBatch
	taken   int
}

func (c *chunks) Take(_ context.Context, chunk int) error {
	if c.taken = chunk; chunk == len(c.records) {
		return io.EOF
	}
	return nil
}

func (c *chunks) Decode(_ context.Context, emit func(rows.Batch) error) error {
	return emit(rows.Batch{Record: c.records[c.taken]})
}

// watchedStore counts open files, and fails its failAt'th call.
type watchedStore struct {
	storage.Store
	calls, open, mostOpen atomic.Int64
	failAt                int64
}

var errInjected = errors.New("injected")

func (s *watchedStore) call() error {
	if s.calls.Add(1) == s.failAt {
		return errInjected
	}
	return nil
}

func (s *watchedStore) Create(ctx context.Context, location string) (storage.Writer, error) {
	if err := s.call(); err != nil {
		return nil, err
	}
	s.mostOpen.Store(max(s.mostOpen.Load(), s.open.Add(1)))
	out, err := s.Store.Create(ctx, location)
	return watchedWriter{out, s}, err
}

type watchedWriter struct {
	storage.Writer
	store *watchedStore
}

func (w watchedWriter) Write(data []byte) (int, error) {
	if err := w.store.call(); err != nil {
		return 0, err
	}
	return w.Writer.Write(data)
}

func (w watchedWriter) Close() error {
	w.store.open.Add(-1)
	return errors.Join(w.Writer.Close(), w.store.call())
}

type fixture struct {
	Config
	dir    string
	store  *watchedStore
	writer *Writer
	copies int
}

func newFixture(t *testing.T, columns schema.Schema, by string) *fixture {
	spec, err := partition.Parse(by)
	require.NoError(t, err)
	f := &fixture{dir: t.TempDir(), store: &watchedStore{Store: local.New()}, copies: 1}
	count := 0
	f.Config = Config{Schema: columns, Partition: BySpec(spec, columns), Workers: 3, Locations: func([]any) (locations []string) {
		for range f.copies {
			count++
			locations = append(locations, filepath.Join(f.dir, fmt.Sprint(count, ".parquet")))
		}
		return locations
	}}
	return f
}

func (f *fixture) write(ctx context.Context, records ...arrow.RecordBatch) ([]File, error) {
	f.writer = NewWriter(ctx, f.store, f.Config)
	if err := rows.Pump(ctx, f.Workers, f.writer, func() rows.Decoder { return &chunks{records: records} }); err != nil {
		return nil, err
	}
	return f.writer.Close(ctx)
}

func (f *fixture) requireAbortLeavesNothing(t *testing.T) {
	require.NoError(t, f.writer.Abort(t.Context()))
	require.NoError(t, filepath.WalkDir(f.dir, func(path string, entry fs.DirEntry, err error) error {
		require.True(t, entry.IsDir(), "%s is left", path)
		return err
	}))
}

func lines(records ...arrow.RecordBatch) (all []string) {
	for _, record := range records {
		for row := range int(record.NumRows()) {
			all = append(all, string(render.Row(nil, record, row)))
		}
	}
	return all
}

// read returns a file's rows as arrow-go finds them, and checks what File says of it.
func read(t *testing.T, file File) (records []arrow.RecordBatch) {
	data, err := os.ReadFile(file.Locations[0])
	require.NoError(t, err)
	table, err := pqarrow.ReadTable(t.Context(), strings.NewReader(string(data)), nil, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator)
	require.NoError(t, err)
	require.Equal(t, []int64{int64(len(data)), table.NumRows(), 4}, []int64{file.Bytes, file.Rows, file.SplitOffsets[0]})
	for reader := array.NewTableReader(table, 0); reader.Next(); {
		reader.RecordBatch().Retain()
		records = append(records, reader.RecordBatch())
	}
	return records
}

func readAll(t *testing.T, files []File) (all []string) {
	for _, file := range files {
		all = append(all, lines(read(t, file)...)...)
	}
	return all
}

var events = schema.Schema{
	{Name: "id", Type: schema.Type{Kind: schema.Long}, ID: 1},
	{Name: "part", Type: schema.Type{Kind: schema.Long}, ID: 2},
	{Name: "note", Type: schema.Type{Kind: schema.String}, ID: 3},
}

// numbered returns batches of events, whose parts take turns.
func numbered(batches, size, parts int) (records []arrow.RecordBatch) {
	random := rand.New(rand.NewPCG(1, 2))
	builder := array.NewRecordBuilder(memory.DefaultAllocator, events.Arrow())
	for id := range batches * size {
		builder.Field(0).(*array.Int64Builder).Append(int64(id))
		builder.Field(1).(*array.Int64Builder).Append(int64(id % parts))
		builder.Field(2).(*array.StringBuilder).Append(fmt.Sprintf("%x%x", random.Uint64(), random.Uint64()))
		if (id+1)%size == 0 {
			records = append(records, builder.NewRecordBatch())
		}
	}
	return records
}

func TestFilesKeepTheOrderAndRollAtTheTarget(t *testing.T) {
	f := newFixture(t, events, "")
	f.TargetFileSize, f.copies = 100_000, 2
	records := numbered(200, 300, 7)
	files, err := f.write(t.Context(), records...)
	require.NoError(t, err)
	require.Greater(t, len(files), 5)
	require.True(t, slices.Equal(lines(records...), readAll(t, files)))
	for _, file := range files[:len(files)-1] {
		require.InDelta(t, 130_000, file.Bytes, 30_000)
		require.Nil(t, file.Partition)
		first, _ := os.ReadFile(file.Locations[0])
		second, _ := os.ReadFile(file.Locations[1])
		require.Equal(t, first, second)
	}
	f.requireAbortLeavesNothing(t)
}

func TestTinyChunksShareARowGroup(t *testing.T) {
	records := numbered(500, 3, 7)
	records = append(records, records[0].NewSlice(0, 0), numbered(1, 2*maxBatchRows+1, 7)[0])
	files, err := newFixture(t, events, "").write(t.Context(), records...)
	require.NoError(t, err)
	require.Len(t, files, 1)
	require.Len(t, files[0].SplitOffsets, 1)
	require.True(t, slices.Equal(lines(records...), readAll(t, files)))
	part := files[0].Columns[1]
	require.Equal(t, Column{ID: 2, Bytes: part.Bytes, Values: files[0].Rows, Lower: make([]byte, 8), Upper: []byte{6, 7: 0}}, part)
}

func TestNoRowsMakeNoFile(t *testing.T) {
	for _, by := range []string{"", "part"} {
		files, err := newFixture(t, events, by).write(t.Context(), numbered(1, 1, 1)[0].NewSlice(0, 0))
		require.NoError(t, err)
		require.Empty(t, files)
	}
}

func TestBoundsOfStringsAreShortUnlessAskedForWhole(t *testing.T) {
	for whole, length := range map[bool]int{false: 16, true: 32} {
		f := newFixture(t, events, "")
		f.WholeBounds = whole
		files, err := f.write(t.Context(), numbered(1, 50, 1)...)
		require.NoError(t, err)
		require.Len(t, files[0].Columns[2].Upper, length)
	}
}

func TestOnePartitionKeepsTheOrder(t *testing.T) {
	f := newFixture(t, events, "part")
	f.OnePartition = true
	records := numbered(50, 100, 1)
	files, err := f.write(t.Context(), records...)
	require.NoError(t, err)
	require.Equal(t, []any{int64(0)}, files[0].Partition)
	require.True(t, slices.Equal(lines(records...), readAll(t, files)))
}

func TestEachPartitionGetsOneFileWhateverTheMemory(t *testing.T) {
	for _, c := range []struct {
		name   string
		parts  int
		memory int64
	}{{"all in memory", 30, 0}, {"largest evicted", 2, 4 << 20}, {"all spilled", 300, 256 << 10}} {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t, events, "part")
			f.Memory, f.Workers = c.memory, 2
			records := numbered(120, 1000, c.parts)
			files, err := f.write(t.Context(), records...)
			require.NoError(t, err)
			require.Len(t, files, c.parts)
			require.LessOrEqual(t, f.store.mostOpen.Load(), int64(closers+streams))
			require.Equal(t, c.memory > 0, f.writer.spillStore.disk.Spilled() > 0 || len(files[0].SplitOffsets) > 1)
			for _, file := range files {
				value := arrow.GetBytes([]int64{file.Partition[0].(int64)})
				require.Equal(t, [][]byte{value, value}, [][]byte{file.Columns[1].Lower, file.Columns[1].Upper})
			}
			require.True(t, slices.Equal(slices.Sorted(slices.Values(lines(records...))), slices.Sorted(slices.Values(readAll(t, files)))))
		})
	}
}

func TestRowsAreGroupedByValue(t *testing.T) {
	for _, c := range []struct {
		types, json string
		want        []string
	}{
		{"string", `[null, "", "null", "", "a/", null]`, []string{`<nil>`, `""`, `"null"`, `"a/"`}},
		{"binary", `[null, "", "AA=="]`, []string{`<nil>`, `[]byte{}`, `[]byte{0x0}`}},
		{"double", `["NaN", 0, "-0", "NaN"]`, []string{`NaN`, `0`, `-0`}},
		{"long", `[0, null, 0]`, []string{`0`, `<nil>`}},
		{"boolean", `[true, false, null, true]`, []string{`true`, `false`, `<nil>`}},
	} {
		columns := schema.Schema{{Name: "p", Type: schema.Type{Kind: schema.Kind(c.types)}}}
		values, _, err := array.FromJSON(memory.DefaultAllocator, columns[0].Type.Arrow(), strings.NewReader(c.json))
		require.NoError(t, err)
		if floats, ok := values.(*array.Float64); ok {
			floats.Float64Values()[3] = math.Float64frombits(0xfff8000000000123)
		}
		files, err := newFixture(t, columns, "p").write(t.Context(), array.NewRecordBatch(columns.Arrow(), []arrow.Array{values}, -1))
		require.NoError(t, err)
		var got []string
		for _, file := range files {
			got = append(got, fmt.Sprintf("%#v", file.Partition[0]))
		}
		require.ElementsMatch(t, c.want, got)
	}
}

func TestEveryTypeSurvivesScattering(t *testing.T) {
	columns, random := sample.Columns(), rand.New(rand.NewPCG(3, 4))
	for _, column := range columns[:16] {
		var records []arrow.RecordBatch
		for range 4 {
			records = append(records, sample.Record(random, columns, 12))
		}
		f := newFixture(t, columns, column.Name+", bucket(long_q, 2)")
		files, err := f.write(t.Context(), records...)
		require.NoError(t, err)
		require.ElementsMatch(t, lines(records...), readAll(t, files))
		seen := map[string]bool{}
		for _, file := range files {
			partition := fmt.Sprintf("%#v", file.Partition)
			require.False(t, seen[partition], "two files for %s", partition)
			seen[partition] = true
			record := read(t, file)[0]
			fields, err := f.Partition(record)
			require.NoError(t, err)
			for row := range int(record.NumRows()) {
				values, err := partitionAt(fields, row)
				require.NoError(t, err)
				require.Equal(t, partition, fmt.Sprintf("%#v", values))
			}
		}
	}
}

func TestTooManyPartitionsAreRefusedAtOnce(t *testing.T) {
	f := newFixture(t, events, "id")
	f.MaxPartitions = 99
	_, err := f.write(t.Context(), numbered(3, 100, 1)...)
	require.ErrorIs(t, err, lakeql.ErrValidation)
	require.ErrorContains(t, err, "more than 99 partitions")
	require.ErrorContains(t, err, "Load.MaxPartitions")
	require.Zero(t, f.store.calls.Load())
}

func TestAFailureOfAnyCallIsReportedAndLeavesNothing(t *testing.T) {
	records := numbered(12, 100, 2)
	for _, by := range []string{"", "part"} {
		for failAt := int64(1); ; failAt++ {
			f := newFixture(t, events, by)
			f.TargetFileSize, f.copies, f.store.failAt = 8000, 2, failAt
			_, err := f.write(t.Context(), records...)
			if f.store.calls.Load() < failAt {
				require.NoError(t, err)
				require.Greater(t, failAt, int64(20))
				break
			}
			require.ErrorIs(t, err, errInjected)
			f.requireAbortLeavesNothing(t)
		}
	}
}

func TestCancellingLeavesNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	f := newFixture(t, events, "")
	f.TargetFileSize = 8000
	name, files := f.Locations, 0
	f.Locations = func(partition []any) []string {
		if files++; files == 3 {
			cancel()
		}
		return name(partition)
	}
	_, err := f.write(ctx, numbered(50, 100, 1)...)
	require.ErrorIs(t, err, context.Canceled)
	f.requireAbortLeavesNothing(t)
}

func TestAMissingTemporaryFolderIsExplained(t *testing.T) {
	f := newFixture(t, events, "part")
	f.Memory = 64 << 10
	t.Setenv("TMPDIR", filepath.Join(f.dir, "missing"))
	_, err := f.write(t.Context(), numbered(10, 1000, 100)...)
	require.ErrorContains(t, err, "TMPDIR")
	f.requireAbortLeavesNothing(t)
}
