package parquet

import (
	"bytes"
	"context"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/testing/sample"
	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
	"github.com/lakeqlgo/lakeql-go/internal/value/render"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// written is a file with the rows that went into it, as slices of batches.
type written struct {
	data    []byte
	account *File
	rows    []arrow.RecordBatch
}

// write makes a row group of each record. With random, it packs the rows in random runs, each by
// index or as a slice of the record.
func write(t testing.TB, columns schema.Schema, random *rand.Rand, records ...arrow.RecordBatch) written {
	layout := NewLayout(columns)
	out := written{data: []byte(Magic), account: NewFile(layout), rows: records}
	packer := NewPacker(layout)
	var encoder Encoder
	var entries [][]byte
	for _, record := range records {
		var packs []byte
		for first, count := 0, int(record.NumRows()); first < count; {
			end, bound := count, record
			var rows []int32
			if random != nil {
				end = min(count, first+1+random.IntN(1+count>>random.IntN(10)))
				if random.IntN(2) == 0 {
					bound = record.NewSlice(int64(first), int64(end))
				}
				for row := first; row < end && bound == record; row++ {
					rows = append(rows, int32(row))
				}
			}
			require.NoError(t, packer.Bind(bound))
			var err error
			packs, err = packer.Pack(packs, rows)
			require.NoError(t, err)
			first = end
		}
		group := encoder.Encode(layout, [][]byte{packs})
		out.data, entries = append(out.data, group.Data...), append(entries, out.account.Add(group))
	}
	out.data = append(out.data, out.account.Footer(entries)...)
	require.Len(t, out.data, int(out.account.Bytes))
	return out
}

func randomFile(t testing.TB, columns schema.Schema, seed uint64, sizes ...int) written {
	random := rand.New(rand.NewPCG(seed, 1))
	var records []arrow.RecordBatch
	for _, size := range sizes {
		records = append(records, sample.Record(random, columns, size))
	}
	return write(t, columns, random, records...)
}

func texts(column ...arrow.Array) (values []string) {
	for _, part := range column {
		for row := range part.Len() {
			values = append(values, string(render.JSON(nil, part, row)))
		}
	}
	return values
}

func requireArrowReads(t *testing.T, file written) {
	t.Helper()
	table, err := pqarrow.ReadTable(context.Background(), bytes.NewReader(file.data), nil, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator)
	require.NoError(t, err)
	for i := range int(table.NumCols()) {
		var want []string
		for _, record := range file.rows {
			want = append(want, texts(record.Column(i))...)
		}
		got := texts(table.Column(i).Data().Chunks()...)
		require.Len(t, got, len(want))
		for row := range want {
			if got[row] != want[row] {
				require.Equal(t, want[row], got[row], "column %s, row %d", table.Column(i).Name(), row)
			}
		}
	}
}

func TestArrowReadsBackRandomFiles(t *testing.T) {
	seeds := 12
	if testenv.Soak() {
		seeds = 1000
	}
	for seed := range seeds {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			requireArrowReads(t, randomFile(t, sample.Columns(), uint64(seed), 1, 15, 16+seed, 257, 2500))
		})
	}
}

func TestArrowReadsBackChunksOfManyPages(t *testing.T) {
	all := sample.Columns()
	for seed := range 3 {
		requireArrowReads(t, randomFile(t, schema.Schema{all[2], all[4], all[13], all[17], all[18]}, uint64(seed), 150_000))
	}
}

func parse(t testing.TB, typeName, json string) (schema.Schema, arrow.RecordBatch) {
	columnType, err := schema.ParseType(typeName)
	require.NoError(t, err)
	columns := schema.Schema{{Name: "c", Type: columnType}}
	values, _, err := array.FromJSON(memory.DefaultAllocator, columnType.Arrow(), bytes.NewReader([]byte(json)))
	require.NoError(t, err)
	return columns, array.NewRecordBatch(columns.Arrow(), []arrow.Array{values}, int64(values.Len()))
}

func TestPackerRefusesRowsThatTheFileCannotHold(t *testing.T) {
	columns, record := parse(t, "long", `[1, null]`)
	columns[0].Required = true
	packer := NewPacker(NewLayout(columns))
	require.NoError(t, packer.Bind(record))
	_, err := packer.Pack(nil, nil)
	require.ErrorContains(t, err, `required field "c" is null`)

	_, record = parse(t, "int", `[1]`)
	require.ErrorContains(t, packer.Bind(record), `column "c" is a long, but its batch has int32`)
}
