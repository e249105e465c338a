package parquetfile

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/stretchr/testify/require"
)

func TestPickedRowsAreThoseOfTheWhole(t *testing.T) {
	const count = 3000
	random := rand.New(rand.NewPCG(5, 6))
	layout := arrow.NewSchema([]arrow.Field{
		{Name: "n", Type: arrow.PrimitiveTypes.Int64},
		{Name: "i", Type: arrow.PrimitiveTypes.Int32, Nullable: true},
		{Name: "s", Type: arrow.BinaryTypes.String, Nullable: true},
		{Name: "b", Type: arrow.FixedWidthTypes.Boolean, Nullable: true},
		{Name: "l", Type: arrow.ListOf(arrow.PrimitiveTypes.Int64), Nullable: true},
	}, nil)
	var lines []string
	for n := range count {
		if n/200%3 == 0 && random.IntN(3) == 0 || n/100 == 7 {
			lines = append(lines, fmt.Sprintf(`{"n":%d}`, n))
			continue
		}
		lines = append(lines, fmt.Sprintf(`{"n":%d,"i":%d,"s":"%d","b":%t,"l":[%s%[1]d]}`, n, n/50%5, n*n%(n/9+1), n%3 == 0, strings.Repeat("null,", n%3)))
	}
	whole, _, err := array.RecordFromJSON(memory.DefaultAllocator, layout, strings.NewReader("["+strings.Join(lines, ",")+"]"))
	require.NoError(t, err)

	for _, option := range []parquet.WriterProperty{
		parquet.WithDictionaryDefault(false), parquet.WithDictionaryPageSizeLimit(512), parquet.WithDataPageVersion(parquet.DataPageV2),
		parquet.WithEncodingFor("s", parquet.Encodings.DeltaByteArray),
	} {
		var content bytes.Buffer
		settings := parquet.NewWriterProperties(parquet.WithDataPageSize(512), parquet.WithBatchSize(100), parquet.WithDictionaryPageSizeLimit(1024), option)
		require.NoError(t, pqarrow.WriteTable(array.NewTableFromRecords(layout, []arrow.RecordBatch{whole}), &content, count, settings, pqarrow.DefaultWriterProps()))
		reader, err := NewReader(bytes.NewReader(content.Bytes()))
		require.NoError(t, err)
		for _, mostGap := range []int{2, 30, 700} {
			rows, err := reader.Rows(0, []int{0, 1, 2, 3, 4})
			require.NoError(t, err)
			for next := 0; next+3*mostGap < count; {
				from, picked := next, make([]uint32, 3)
				for i := range picked {
					next += 1 + random.IntN(mostGap)
					picked[i] = uint32(next - 1)
				}
				require.NoError(t, rows.Pick(uint32(from), picked))
				for c, node := range reader.Nodes() {
					column, err := rows.Column(node, len(picked))
					require.NoError(t, err)
					for i, row := range picked {
						require.Equal(t, whole.Column(c).ValueStr(int(row)), column.ValueStr(i), "%s of row %d", node.Name, row)
					}
				}
			}
		}
	}
}
