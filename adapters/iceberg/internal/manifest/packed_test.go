package manifest

import (
	"runtime"
	"testing"

	ice "github.com/apache/iceberg-go"
	"github.com/stretchr/testify/require"
)

var byName = ice.NewPartitionSpecID(1, ice.PartitionField{SourceIDs: []int{1}, FieldID: 1000, Name: "name", Transform: ice.IdentityTransform{}})

func described(t *testing.T) *ice.DataFileBuilder {
	builder, err := ice.NewDataFileBuilder(byName, ice.EntryContentData, "s3://b/f.parquet", ice.ParquetFile, map[int]any{1000: "x"}, nil, nil, 3, 900)
	require.NoError(t, err)
	sizes, lower, upper := map[int]int64{}, map[int][]byte{2147483546: {}}, map[int][]byte{}
	for id := range 12 {
		sizes[id], lower[id], upper[id] = int64(id)<<id-1, []byte("earliest"), []byte("the last")
	}
	return builder.ColumnSizes(sizes).ValueCounts(sizes).NullValueCounts(map[int]int64{4: 0}).NaNValueCounts(map[int]int64{}).
		LowerBoundValues(lower).UpperBoundValues(upper).SplitOffsets([]int64{4, 500}).SortOrderID(2)
}

func TestAPackedFileSaysTheSame(t *testing.T) {
	all := func(f ice.DataFile) []any {
		return []any{
			f.ContentType(), f.FilePath(), f.FileFormat(), f.Partition(), f.SpecID(), f.Count(), f.FileSizeBytes(), f.ColumnSizes(), f.ValueCounts(),
			f.NullValueCounts(), f.NaNValueCounts(), f.LowerBoundValues(), f.UpperBoundValues(), f.SplitOffsets(), f.SortOrderID(),
			f.KeyMetadata(), f.EqualityFieldIDs(), f.ReferencedDataFile(), File{DataFile: f}.PartitionKey(),
		}
	}
	for _, builder := range []*ice.DataFileBuilder{
		described(t), described(t).KeyMetadata([]byte("k")), described(t).EqualityFieldIDs([]int{1}), described(t).ReferencedDataFile("a"),
	} {
		small := packer{}.pack(builder.Build())
		require.Equal(t, all(builder.Build()), all(small))
		again, err := unpack(small, byName)
		require.NoError(t, err)
		require.Equal(t, all(builder.Build()), all(again))
	}
}

func TestAPackedFileOfTwelveColumnsTakesUnderAKilobyte(t *testing.T) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	files, partitions, before := make([]ice.DataFile, 2000), packer{}, heap()
	for i := range files {
		files[i] = partitions.pack(described(t).Build())
	}
	require.Less(t, heap()-before, int64(len(files))<<10)
	runtime.KeepAlive(files)
}
