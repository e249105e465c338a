package tableread

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	ice "github.com/apache/iceberg-go"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/manifest"
	"github.com/lakeqlgo/lakeql-go/internal/input/parquetfile"
	"github.com/lakeqlgo/lakeql-go/internal/rows/keys"
	"github.com/lakeqlgo/lakeql-go/internal/value/condition"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Sieve tells from metadata alone which files and row groups have no wanted row. The zero value wants all.
type Sieve struct {
	Where *condition.Bound
	// Key has the fields, nested or not, whose values Keys holds.
	Key  schema.Schema
	Keys *keys.Set
	// Paths, unless nil, finds those fields in the columns that are read, so that single rows can be left out.
	Paths keys.Paths
}

func (s Sieve) passes(summarize func(condition.Field) condition.Summary) bool {
	if s.Where != nil && !s.Where.Possible(summarize) {
		return false
	}
	if s.Keys == nil {
		return true
	}
	bounds := make([]keys.Bounds, len(s.Key))
	for i, field := range s.Key {
		summary := summarize(condition.Field{Field: field})
		bounds[i] = keys.Bounds{Lower: summary.Lower, Upper: summary.Upper}
	}
	return s.Keys.MayHold(bounds)
}

// fileTest returns the test of a file by its bounds and its partition. It is for one goroutine.
func (r *Reader) fileTest(sieve Sieve) func(manifest.File) bool {
	known := transformed{}
	return func(file manifest.File) bool {
		return sieve.passes(func(field condition.Field) condition.Summary {
			summary := summaryOf(file, field)
			known.narrow(&summary, r.Specs[int(file.SpecID())], file.Partition(), field.ID)
			return summary
		})
	}
}

// summaryOf does not trust a nested field's count of nulls to be complete: some writers leave out the
// rows in which a struct around it is null.
func summaryOf(file manifest.File, field condition.Field) condition.Summary {
	if field.Type.Nested() {
		return condition.Summary{}
	}
	nulls, nullsCounted := file.NullValueCounts()[field.ID]
	nans, nansCounted := file.NaNValueCounts()[field.ID]
	return condition.Summary{
		Lower: file.LowerBoundValues()[field.ID], Upper: file.UpperBoundValues()[field.ID], NoNaNs: nansCounted && nans == 0,
		NoNulls: nullsCounted && nulls == 0 && len(field.Path) == 1, OnlyNulls: nullsCounted && nulls == file.Count(),
	}
}

// transformed holds the partition values of a condition's literals, or nil where they have none.
type transformed map[transforming]arrow.Array

type transforming struct {
	by       partition.Field
	literals arrow.Array
}

func (t transformed) of(by partition.Field, literals arrow.Array) arrow.Array {
	key := transforming{by, literals}
	if _, known := t[key]; !known {
		t[key], _ = by.Apply(literals) // an unknown transform rules nothing out
	}
	return t[key]
}

// narrow adds what a file's partition values say about a field.
func (t transformed) narrow(summary *condition.Summary, spec ice.PartitionSpec, values map[int]any, id int) {
	for _, field := range spec.Fields() {
		by, known := transformOf(field.Transform)
		value, present := values[field.FieldID]
		if field.SourceID() != id || !known || !present {
			continue
		}
		if value == nil {
			summary.OnlyNulls = true
			return
		}
		earlier := summary.Excludes
		summary.NoNulls = true
		summary.Excludes = func(op condition.Operator, literals arrow.Array, row int) bool {
			return earlier != nil && earlier(op, literals, row) || excludes(by, value, op, t.of(by, literals), row)
		}
	}
}

func transformOf(transform ice.Transform) (_ partition.Field, known bool) {
	switch t := transform.(type) {
	case ice.BucketTransform:
		return partition.Field{Transform: partition.Bucket, N: t.NumBuckets}, true
	case ice.TruncateTransform:
		return partition.Field{Transform: partition.Truncate, N: t.Width}, true
	case ice.IdentityTransform, ice.YearTransform, ice.MonthTransform, ice.DayTransform, ice.HourTransform:
		return partition.Field{Transform: partition.Transform(t.String())}, true
	}
	return partition.Field{}, false
}

// excludes compares a partition's value with that of a literal. Every transform but a bucket keeps the order.
func excludes(by partition.Field, value any, op condition.Operator, literals arrow.Array, row int) bool {
	if literals == nil || by.Transform == partition.Bucket && op != condition.Equal {
		return false
	}
	builder := array.NewBuilder(memory.DefaultAllocator, literals.DataType())
	if !appendValue(builder, value) {
		return false
	}
	order := condition.Compare(builder.NewArray(), 0, literals, row)
	switch op {
	case condition.Less, condition.AtMost:
		return order > 0
	case condition.Greater, condition.AtLeast:
		return order < 0
	}
	return op == condition.Equal && order != 0
}

// wanted reports whether a row group may have a row that passes the sieve.
func (f *dataFile) wanted(sieve Sieve, group int) bool {
	return sieve.passes(func(field condition.Field) condition.Summary {
		return f.summary(group, f.leafOf(field.ID, f.columns, f.parquet.Nodes()))
	})
}

// leafOf returns the file's column of a field, if its statistics have the form of Iceberg's bounds, or -1.
func (f *dataFile) leafOf(id int, columns []projection, stored []*parquetfile.Node) int {
	for _, column := range columns {
		if column.source < 0 {
			continue
		}
		node, t := stored[column.source], column.field.Type
		if t.Kind == schema.Struct {
			if leaf := f.leafOf(id, column.children, node.Children); leaf >= 0 {
				return leaf
			}
		}
		if column.field.ID != id || t.Nested() || !arrow.TypeEqual(node.Type, column.dataType) {
			continue
		}
		if t.Kind != schema.Decimal || f.parquet.Footer().Schema.Column(column.leaf).PhysicalType() == parquet.Types.FixedLenByteArray {
			return column.leaf
		}
	}
	return -1
}

func (f *dataFile) summary(group, leaf int) condition.Summary {
	chunks := f.parquet.Footer().RowGroups[group].Columns
	if leaf < 0 || leaf >= len(chunks) || chunks[leaf].MetaData == nil || chunks[leaf].MetaData.Statistics == nil {
		return condition.Summary{}
	}
	stats := chunks[leaf].MetaData.Statistics
	return condition.Summary{Lower: stats.MinValue, Upper: stats.MaxValue}
}

// sifted returns the files that may have a row that passes the sieve.
func (r *Reader) sifted(files []manifest.File, sieve Sieve) []manifest.File {
	passes := r.fileTest(sieve)
	return slices.DeleteFunc(slices.Clone(files), func(file manifest.File) bool { return !passes(file) })
}
