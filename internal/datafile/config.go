// Package datafile turns checked Arrow batches into Parquet files in a store, and describes each
// file as a table's metadata needs it.
package datafile

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/datafile/parquet"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Config says what a Writer writes, and where.
type Config struct {
	// Schema is that of the batches, column for column. Its names, its Required and its field ids,
	// where they are not 0, go into the files.
	Schema schema.Schema
	// Partition returns a batch's partition values: an array for each partition field, with the Arrow
	// type of a schema.Type that is not nested. It is called from several goroutines at once. If it is
	// nil, the files have the input's row order, or else Format.Order.
	Partition func(arrow.RecordBatch) ([]arrow.Array, error)
	// OnePartition promises that all rows have the first row's partition, as they do with
	// partitioning by the time of the load. The files then have the input's row order, so their
	// copies can serve an unpartitioned table.
	OnePartition bool
	// Locations names a new file of a partition (see File.Partition): one location for each copy of
	// its bytes. Calls come one at a time, and each must return new names.
	Locations func(partition []any) []string
	// WholeBounds keeps the bounds of strings at full length, as position-delete files need them.
	// Otherwise File.Columns has at most 16 characters of them.
	WholeBounds bool
	Format      Format

	// TargetFileSize is the size past which a file is closed. The default is 512 MiB.
	TargetFileSize int64
	// MaxPartitions is how many partitions the rows may have. The default is 10,000.
	MaxPartitions int
	// Workers is how many goroutines write at once, and Memory how many bytes the Writer may hold.
	// The defaults are 1 and 256 MiB.
	Workers int
	Memory  int64
}

// Format is what a table asks of its files. The zero value is the default.
type Format struct {
	Compression parquet.Compression
	// Metrics holds, by field id, what File.Columns has of the leaves that differ from the default.
	Metrics map[int]Metrics
	// Blooms holds the Bloom filters of leaves, by field id.
	Blooms map[int]parquet.Bloom
	// Order sorts each partition's rows, across all its files. Equal rows keep the input's order.
	Order partition.Order
	// OrderID is the table's number for Order, and 0 without one.
	OrderID int
}

// Metrics is how many characters the bounds of a leaf have at most, or one of the constants.
type Metrics int

const (
	// NoMetrics leaves the leaf out.
	NoMetrics Metrics = -2
	// CountsOnly leaves its bounds out.
	CountsOnly Metrics = -1
	// ExactBounds gives it bounds that are among its values, or none if those are too long to keep.
	ExactBounds Metrics = math.MaxInt
)

// File is a finished Parquet file. It has at least one row.
type File struct {
	// Locations is as Config.Locations returned it.
	Locations []string
	// Partition has a value for each partition field, and is nil without partitioning. A value is nil
	// for null, or else of the Go type that goes with its kind:
	//
	//	boolean  bool      date         arrow.Date32     string   string
	//	int      int32     time         arrow.Time64     binary   []byte (never nil)
	//	long     int64     timestamp    arrow.Timestamp  uuid     uuid.UUID (github.com/google/uuid)
	//	float    float32   timestamptz  arrow.Timestamp  decimal  decimal128.Num (unscaled)
	//	double   float64
	//
	// Times are in microseconds. All NaNs are one partition; 0 and -0 are two.
	Partition   []any
	Rows, Bytes int64
	// OrderID is that of the Format.
	OrderID int
	// SplitOffsets is where each row group starts.
	SplitOffsets []int64
	// Columns has an entry for each leaf of the schema, depth first. In a load of so many files and
	// columns that these would not fit in memory, later files have entries for their first leaves only.
	Columns []Column
}

// Column holds the metrics of one leaf of a file.
type Column struct {
	// ID is the leaf's field id.
	ID int
	// Bytes is its size in the file. Values counts nulls and NaNs too.
	Bytes, Values, Nulls, NaNs int64
	// Floating marks a float or double, the only types for which NaNs is to be recorded.
	Floating bool
	// Lower and Upper bound the values other than null and NaN, in Iceberg's binary form. Nil means
	// that there is no bound, as for a leaf inside a list or a map; an empty string's is empty, not nil.
	Lower, Upper []byte
}

// BySpec returns the Config.Partition for spec, over batches with these columns. It is nil for an
// empty spec.
func BySpec(spec partition.Spec, columns schema.Schema) func(arrow.RecordBatch) ([]arrow.Array, error) {
	if len(spec) == 0 {
		return nil
	}
	sources := make([]int, len(spec))
	for i, field := range spec {
		sources[i] = columns.Index(field.Column)
	}
	return func(record arrow.RecordBatch) ([]arrow.Array, error) {
		values := make([]arrow.Array, len(spec))
		for i, field := range spec {
			if sources[i] < 0 {
				return nil, errs.Config("cannot partition by %s: there is no such column", field)
			}
			var err error
			if values[i], err = field.Apply(record.Column(sources[i])); err != nil {
				return nil, errs.Config("%w", err)
			}
		}
		return values, nil
	}
}
