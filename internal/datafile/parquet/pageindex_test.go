package parquet

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/schema"
)

// Each page that the offset index names is read alone, and must lie within what the column index says of it.
func TestPageIndexesDescribeThePages(t *testing.T) {
	const rows = 5 * pageLevels
	columns := schema.Schema{
		{Name: "plain", Type: schema.Type{Kind: schema.String}}, {Name: "repeats", Type: schema.Type{Kind: schema.String}},
		{Name: "number", Type: schema.Type{Kind: schema.Long}},
	}
	builder := array.NewRecordBuilder(memory.DefaultAllocator, columns.Arrow())
	for row := range rows {
		builder.Field(0).(*array.StringBuilder).Append(fmt.Sprintf("%06d", row))
		builder.Field(1).(*array.StringBuilder).Append(fmt.Sprintf("%06d", row/100))
		builder.Field(2).(*array.Int64Builder).AppendValues([]int64{int64(row)}, []bool{row > rows/2})
	}
	record := builder.NewRecordBatch()
	reader, err := file.NewParquetReader(bytes.NewReader(write(t, columns, nil, record, record).data))
	require.NoError(t, err)
	indexes, err := reader.GetPageIndexReader().RowGroup(1)
	require.NoError(t, err)
	for column := range columns {
		bounds, err := indexes.GetColumnIndex(column)
		require.NoError(t, err)
		offsets, err := indexes.GetOffsetIndex(column)
		require.NoError(t, err)
		pages, err := reader.RowGroup(1).GetColumnPageReader(column)
		require.NoError(t, err)
		require.Len(t, offsets.GetPageLocations(), 5)
		for i, location := range offsets.GetPageLocations() {
			require.NoError(t, pages.SeekToPageWithRow(location.FirstRowIndex))
			first := int(location.FirstRowIndex)
			last := first + int(pages.Page().NumValues()) - 1
			least, greatest, nulls := []byte{}, []byte{}, 0
			if texts, ok := record.Column(column).(*array.String); ok {
				least, greatest = []byte(texts.Value(first)), []byte(texts.Value(last))
			} else if nulls = max(0, min(last, rows/2)-first+1); last > rows/2 {
				least, greatest = arrow.GetBytes([]int64{int64(first + nulls)}), arrow.GetBytes([]int64{int64(last)})
			}
			require.Equal(t, []any{least, greatest, int64(nulls), len(least) == 0},
				[]any{bounds.GetMinValues()[i], bounds.GetMaxValues()[i], bounds.GetNullCounts()[i], bounds.GetNullPages()[i]}, "column %d, page %d", column, i)
		}
	}
}
