package datafile

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/testing/sample"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

func (f *fixture) sortBy(t *testing.T, text string) *fixture {
	order, err := partition.ParseOrder(text)
	require.NoError(t, err)
	f.Format.Order, f.Format.OrderID = order, 7
	return f
}

func TestSortingChangesNoValueOfAnyType(t *testing.T) {
	columns := append(sample.Columns(), schema.Field{Name: "place", Type: schema.Type{Kind: schema.Long}, ID: 1000})
	for seed := range uint64(6) {
		random := rand.New(rand.NewPCG(seed, 5))
		var records []arrow.RecordBatch
		places := random.Perm(900)
		for part := range slices.Chunk(places, 300) {
			builder := array.NewInt64Builder(memory.DefaultAllocator)
			for _, place := range part {
				builder.Append(int64(place))
			}
			values := sample.Record(random, sample.Columns(), 311).NewSlice(11, 311).Columns()
			records = append(records, array.NewRecordBatch(columns.Arrow(), append(slices.Clone(values), builder.NewArray()), 300))
		}
		want := make([]string, len(places))
		for i, line := range lines(records...) {
			want[places[i]] = line
		}
		f := newFixture(t, columns, "").sortBy(t, "place")
		f.Memory = 1 << (20 + seed)
		files, err := f.write(t.Context(), records...)
		require.NoError(t, err)
		require.True(t, slices.Equal(want, readAll(t, files)), "seed %d", seed)
	}
}

func TestEachPartitionIsSortedAcrossItsFiles(t *testing.T) {
	for _, parts := range []int{1, 3, 150} {
		f := newFixture(t, events, "part").sortBy(t, "truncate(note, 2) desc")
		f.Memory, f.TargetFileSize = 600_000, 60_000
		files, err := f.write(t.Context(), numbered(60, 300, parts)...)
		require.NoError(t, err)
		type row struct {
			start string
			id    int64
		}
		byPart := map[any][]row{}
		for _, file := range files {
			require.Equal(t, 7, file.OrderID)
			for _, record := range read(t, file) {
				for i, id := range record.Column(0).(*array.Int64).Values() {
					if id%int64(parts) != file.Partition[0] {
						require.Fail(t, "a row is in another partition's file")
					}
					byPart[file.Partition[0]] = append(byPart[file.Partition[0]], row{record.Column(2).ValueStr(i)[:2], id})
				}
			}
		}
		require.Len(t, byPart, parts)
		require.True(t, parts < 150 && len(files) > parts || len(files) == parts, "%d files for %d partitions", len(files), parts)
		for _, rows := range byPart {
			require.Len(t, slices.Compact(rows), 18_000/parts)
			require.True(t, slices.IsSortedFunc(rows, func(a, b row) int { return cmp.Or(cmp.Compare(b.start, a.start), cmp.Compare(a.id, b.id)) }))
		}
	}
}

func TestAFailureWhileSortedFilesAreWrittenLeavesNothing(t *testing.T) {
	records := numbered(8, 100, 3)
	for failAt := int64(1); ; failAt++ {
		f := newFixture(t, events, "part").sortBy(t, "note")
		f.Memory, f.store.failAt = 200_000, failAt
		_, err := f.write(t.Context(), records...)
		if f.store.calls.Load() < failAt {
			require.NoError(t, err)
			require.Greater(t, failAt, int64(15))
			return
		}
		require.ErrorIs(t, err, errInjected)
		f.requireAbortLeavesNothing(t)
	}
}
