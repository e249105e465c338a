// Package manifest reads and writes the lists of a table's files, through iceberg-go, and guards
// against the ways in which that would make a wrong one.
package manifest

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	ice "github.com/apache/iceberg-go"

	"github.com/lakeqlgo/lakeql-go/internal/datafile"
)

// File is a data file or a delete file of a table.
type File struct {
	ice.DataFile
	// Sequence is the data sequence number, which says what delete files apply. On a file that is
	// being added, 0 stands for the commit's own.
	Sequence int64
	// FileSequence is the sequence number of the commit that added the file, and Snapshot its id.
	FileSequence, Snapshot int64
}

// IsData reports whether the file holds rows, and not deletes.
func (f File) IsData() bool { return f.ContentType() == ice.EntryContentData }

// PartitionKey is equal for two files if they are in the same partition of the same spec.
func (f File) PartitionKey() string {
	if p, ok := f.DataFile.(*packed); ok {
		return p.partition.key
	}
	return partitionKey(f.SpecID(), f.Partition())
}

func partitionKey(spec int32, values map[int]any) string {
	key := strconv.Itoa(int(spec))
	for _, id := range slices.Sorted(maps.Keys(values)) {
		if values[id] != nil {
			key += " " + strconv.Itoa(id) + "=" + ValueKey(values[id])
		}
	}
	return key
}

// ValueKey is equal for equal partition values, whichever Go type a reader or a writer chose, and
// whether or not their column has since been widened.
func ValueKey(value any) string {
	switch v := value.(type) {
	case nil:
		return "null"
	case ice.Decimal:
		return v.Val.BigInt().String()
	case ice.DecimalLiteral:
		return v.Val.BigInt().String()
	}
	switch v := reflect.ValueOf(value); {
	case v.CanInt():
		return strconv.FormatInt(v.Int(), 10)
	case v.CanFloat():
		return strconv.FormatFloat(v.Float(), 'x', -1, 64)
	case v.Kind() == reflect.Bool:
		return strconv.FormatBool(v.Bool())
	}
	return fmt.Sprintf("x%x", value)
}

// Value turns one of datafile's partition values into iceberg-go's. Scale is that of a decimal.
func Value(value any, scale int) any {
	switch v := value.(type) {
	case arrow.Date32:
		return ice.Date(v)
	case arrow.Time64:
		return ice.Time(v)
	case arrow.Timestamp:
		return ice.Timestamp(v)
	case decimal128.Num:
		return ice.Decimal{Val: v, Scale: scale}
	}
	return value
}

// NewFile describes a Parquet file that was just written. Partition goes by partition field id.
func NewFile(spec ice.PartitionSpec, content ice.ManifestEntryContent, partition map[int]any, location string, file datafile.File) (File, error) {
	builder, err := ice.NewDataFileBuilder(spec, content, location, ice.ParquetFile, partition, nil, nil, file.Rows, file.Bytes)
	if err != nil {
		return File{}, err
	}
	if file.OrderID != 0 {
		builder.SortOrderID(file.OrderID)
	}
	sizes, values, nulls, nans := map[int]int64{}, map[int]int64{}, map[int]int64{}, map[int]int64{}
	lower, upper := map[int][]byte{}, map[int][]byte{}
	for _, c := range file.Columns {
		sizes[c.ID], values[c.ID], nulls[c.ID] = c.Bytes, c.Values, c.Nulls
		if c.Floating {
			nans[c.ID] = c.NaNs
		}
		if c.Lower != nil {
			lower[c.ID] = c.Lower
		}
		if c.Upper != nil {
			upper[c.ID] = c.Upper
		}
	}
	builder.ColumnSizes(sizes).ValueCounts(values).NullValueCounts(nulls).NaNValueCounts(nans).
		LowerBoundValues(lower).UpperBoundValues(upper).SplitOffsets(file.SplitOffsets)
	return File{DataFile: packer{}.pack(builder.Build())}, nil
}

// Paths returns the files' locations.
func Paths(files []File) []string {
	paths := make([]string, len(files))
	for i, f := range files {
		paths[i] = f.FilePath()
	}
	return paths
}
