package keys

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// memories has one size at which everything fits, and one at which even a shard does not.
var memories = []int64{256 << 20, 8 << 10}

func columnsOf(t *testing.T, fields string) schema.Schema {
	t.Helper()
	parsed, err := schema.ParseType("struct<" + fields + ">")
	require.NoError(t, err)
	return parsed.Fields
}

func recordOf(t *testing.T, columns schema.Schema, json string) arrow.RecordBatch {
	t.Helper()
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator, columns.Arrow(), strings.NewReader(json))
	require.NoError(t, err)
	return record
}

// slicer hands out a record in chunks of 1,000 rows, each in two batches.
type slicer struct {
	record arrow.RecordBatch
	start  int64
}

func (s *slicer) Take(_ context.Context, chunk int) error {
	if s.start = int64(chunk) * 1000; s.start >= s.record.NumRows() {
		return io.EOF
	}
	return nil
}

func (s *slicer) Decode(_ context.Context, emit func(rows.Batch) error) error {
	if err := emit(rows.Batch{Record: s.record.NewSlice(s.start, s.start+333)}); err != nil {
		return err
	}
	return emit(rows.Batch{Record: s.record.NewSlice(s.start+333, s.start+1000)})
}

// collector keeps the last column of the batches, by chunk.
type collector struct {
	mu     sync.Mutex
	chunks [100][]int64
}

func (c *collector) Worker() rows.Worker                 { return c }
func (c *collector) EndChunk(context.Context, int) error { return nil }
func (c *collector) Write(_ context.Context, b rows.Batch) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.chunks[b.Chunk] = append(c.chunks[b.Chunk], b.Record.Column(2).(*array.Int64).Values()...)
	return nil
}

func TestSpoolKeepsTheLastRowOfEachKey(t *testing.T) {
	const count = 60_000
	columns := columnsOf(t, "a: string, b: long, n: long")
	builder := array.NewRecordBuilder(memory.DefaultAllocator, columns.Arrow())
	random, last := rand.New(rand.NewPCG(1, 2)), map[string]int64{}
	for n := range int64(count) {
		a, b := strings.Repeat("x\x00", random.IntN(200)), random.Int64N(200)-100
		builder.Field(0).(*array.StringBuilder).Append(a)
		builder.Field(1).(*array.Int64Builder).Append(b)
		builder.Field(2).(*array.Int64Builder).Append(n)
		last[fmt.Sprint(a, "|", b)] = n
	}
	record := builder.NewRecordBatch()
	var want []int64
	for _, n := range last {
		want = append(want, n)
	}
	slices.Sort(want)

	for _, room := range memories {
		folder := t.TempDir()
		t.Setenv("TMPDIR", folder)
		spool := NewSpool(columns, []string{"A", "b"}, room)
		require.NoError(t, rows.Pump(t.Context(), 4, spool, func() rows.Decoder { return &slicer{record: record} }))
		for range 2 {
			var got collector
			kept, err := spool.Replay(t.Context(), 3, &got)
			require.NoError(t, err)
			require.EqualValues(t, len(want), kept)
			require.Equal(t, want, slices.Concat(got.chunks[:]...))
		}
		require.Equal(t, room < 1<<20, spool.spilled.Spilled() > 0, "spilled")
		left, err := os.ReadDir(folder)
		require.NoError(t, err)
		require.Empty(t, left, "a kill must leave nothing behind")
		require.NoError(t, spool.Close())
	}
}

func TestSpoolNamesTheTemporaryFolder(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir()+"/missing")
	columns := columnsOf(t, "a: long")
	worker := NewSpool(columns, []string{"a"}, 0).Worker()
	require.NoError(t, worker.Write(t.Context(), rows.Batch{Record: recordOf(t, columns, `[{"a":1}]`)}))
	require.ErrorContains(t, worker.EndChunk(t.Context(), 0), "TMPDIR")
}

func longs(values ...int64) []arrow.Array {
	builder := array.NewInt64Builder(memory.DefaultAllocator)
	builder.AppendValues(values, nil)
	return []arrow.Array{builder.NewArray()}
}

func TestProbeFindsExactlyTheKeysOfTheSet(t *testing.T) {
	var thirds, all []int64
	var want []uint64
	for n := range int64(90_000) {
		if all = append(all, n); n%3 == 0 {
			thirds, want = append(thirds, n), append(want, 1<<40+uint64(n))
		}
	}
	for _, room := range memories {
		set := NewSet(columnsOf(t, "a: long"), room)
		require.NoError(t, set.Add(longs(thirds...)))
		probe := set.NewProbe()
		require.NoError(t, probe.Add(longs(all...), 1<<40))
		hits, err := probe.Hits(t.Context())
		require.NoError(t, err)
		require.Equal(t, want, hits.ToArray())
		require.NoError(t, probe.Close())
		require.NoError(t, set.Close())
	}
}

func TestTableTellsKeysWithOneHashApart(t *testing.T) {
	var keys table
	keys.reset(0)
	for n := range 100 {
		_, repeated := keys.put(fmt.Append(nil, n), 7, rank{})
		require.False(t, repeated)
	}
	require.True(t, keys.has([]byte("42"), 7))
	require.False(t, keys.has([]byte("100"), 7))
}

func TestKeysOfEveryTypeAreDistinctAndOrdered(t *testing.T) {
	for kind, values := range map[string]string{
		"boolean":       `false true`,
		"int":           `-2147483648 -1 0 7`,
		"long":          `-5 0 1 4294967296`,
		"float":         `0 1.5`,
		"double":        `0 0.1`,
		"decimal(38,2)": `"-100000000000000000000000.00" "-0.01" "0" "100000000000000000000000.00"`,
		"date":          `"1969-12-31" "1970-01-01"`,
		"time":          `"00:00:00" "00:00:00.000001"`,
		"timestamp":     `"1969-12-31T23:59:59" "2025-01-01T00:00:00"`,
		"string":        `"" "\u0000" "\u0000\u0000" "A" "a" "a\u0000" "é"`,
		"binary":        `"" "AA==" "/w=="`,
		"uuid":          `"00000000-0000-0000-0000-000000000001" "ff000000-0000-0000-0000-000000000000"`,
	} {
		record := recordOf(t, columnsOf(t, "a: "+kind), `[{"a":null},{"a":null},{"a":`+strings.ReplaceAll(values, " ", `},{"a":`)+"}]")
		var keys encoder
		require.NoError(t, keys.encode(record.NewSlice(1, record.NumRows()).Columns(), nil))
		for row := 1; row < keys.rows(); row++ {
			require.Less(t, string(keys.key(row-1)), string(keys.key(row)), kind)
		}
	}
}

func TestCompositeKeysDoNotRunTogether(t *testing.T) {
	var keys encoder
	record := recordOf(t, columnsOf(t, "a: string, b: string"),
		`[{"a":"ab","b":"c"},{"a":"a","b":"bc"},{"a":"x\u0000\u0000\u0001y","b":""},{"a":"x","b":"y\u0000\u0000\u0001"}]`)
	require.NoError(t, keys.encode(record.Columns(), nil))
	require.NotEqual(t, keys.key(0), keys.key(1))
	require.NotEqual(t, keys.key(2), keys.key(3))
}

func TestMayHold(t *testing.T) {
	long := func(n int64) []byte { return binary.LittleEndian.AppendUint64(nil, uint64(n)) }
	columns := columnsOf(t, "a: long, b: string, c: decimal(9,0)")
	set := NewSet(columns, 1<<20)
	require.False(t, set.MayHold(make([]Bounds, 3)), "an empty set")
	require.NoError(t, set.Add(recordOf(t, columns, `[{"a":-5,"b":"m","c":"-2"},{"a":1000,"b":"p","c":"-2"}]`).Columns()))
	for name, c := range map[string]struct {
		bounds [3]Bounds
		want   bool
	}{
		"no bounds":            {[3]Bounds{}, true},
		"at the lower bound":   {[3]Bounds{{long(1000), long(2000)}}, true},
		"at the upper bound":   {[3]Bounds{{long(-9), long(-5)}}, true},
		"once an int":          {[3]Bounds{{long(-9)[:4], long(-1)[:4]}}, true},
		"beyond":               {[3]Bounds{{long(1001), nil}}, false},
		"between the keys":     {[3]Bounds{{long(-4), long(999)}}, false},
		"second column meets":  {[3]Bounds{1: {[]byte(""), []byte("m")}}, true},
		"second column misses": {[3]Bounds{1: {[]byte("pa"), []byte("z")}}, false},
		"decimal meets":        {[3]Bounds{2: {[]byte{0xfe}, []byte{0x01, 0x00}}}, true},
		"decimal misses":       {[3]Bounds{2: {[]byte{0xff}, []byte{0x01, 0x00}}}, false},
	} {
		require.Equal(t, c.want, set.MayHold(c.bounds[:]), name)
	}
}

func TestLatest(t *testing.T) {
	columns := columnsOf(t, "k: string, at: timestamp, n: long, tags: list<string>")
	record := recordOf(t, columns, `[
		{"k":"a","at":"2025-01-02T00:00:00","n":1}, {"k":null,"n":2}, {"k":"a","at":"2025-01-01T00:00:00","n":3},
		{"k":"b","at":"2025-01-01T00:00:00","n":4}, {"k":"b","at":"2025-01-01T00:00:00","n":5}, {"k":"b","n":6}, {"k":null,"n":7}]`)
	latest := func(key, order string) ([]int64, error) {
		in, err := array.NewRecordReader(columns.Arrow(), []arrow.RecordBatch{record.NewSlice(0, 2), record.NewSlice(2, 7)})
		require.NoError(t, err)
		out, err := Latest(t.Context(), in, columns, []string{key}, order, 0)
		if err != nil {
			return nil, err
		}
		defer out.Release()
		var got []int64
		for out.Next() {
			got = append(got, out.RecordBatch().Column(2).(*array.Int64).Values()...)
		}
		return got, out.Err()
	}
	for order, want := range map[string][]int64{"at": {1, 5, 7}, "": {3, 6, 7}} {
		got, err := latest("k", order)
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
	for _, wrong := range [][2]string{{"nope", ""}, {"tags", ""}, {"k", "n"}} {
		_, err := latest(wrong[0], wrong[1])
		require.ErrorIs(t, err, lakeql.ErrConfig)
	}
}
