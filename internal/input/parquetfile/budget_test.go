package parquetfile

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	pq "github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/input/records"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/storage"
)

type inMemory struct {
	*bytes.Reader
	io.Closer
}

func (m inMemory) Info() storage.Info { return storage.Info{Size: m.Size()} }

// numbers writes row groups of columns of so many numbers, in pages of 100,000.
func numbers(t *testing.T, groups ...[]int) *parquetFile {
	var fields pq.FieldList
	for i := range groups[0] {
		fields = append(fields, pq.NewInt64Node(fmt.Sprint("c", i), parquet.Repetitions.Required, -1))
	}
	root, err := pq.NewGroupNode("schema", parquet.Repetitions.Required, fields, -1)
	require.NoError(t, err)
	var content bytes.Buffer
	writer := file.NewParquetWriter(&content, root, file.WithWriterProps(parquet.NewWriterProperties(
		parquet.WithDictionaryDefault(false), parquet.WithDataPageSize(800_000), parquet.WithBatchSize(1000))))
	for _, counts := range groups {
		group, err := writer.AppendRowGroupChecked()
		require.NoError(t, err)
		for _, count := range counts {
			column, err := group.NextColumn()
			require.NoError(t, err)
			_, err = column.(*file.Int64ColumnChunkWriter).WriteBatch(make([]int64, count), nil, nil)
			require.NoError(t, err)
		}
	}
	require.NoError(t, writer.Close())
	opened, err := Open(t.Context(), "file", inMemory{Reader: bytes.NewReader(content.Bytes())}, rows.Options{})
	require.NoError(t, err)
	return opened.(*parquetFile)
}

func TestOnlyTheColumnsThatDoNotFitSpill(t *testing.T) {
	f := numbers(t, []int{300_000, 300_000, 300_000})
	for room, want := range map[int64]int{20 << 20: 0, 5 << 20: 0, 4 << 20: 1, 1 << 20: 3} {
		g, err := (&pass{file: f, room: budget{group: room, column: 2 << 20}}).newGroup(t.Context(), 0)
		require.NoError(t, err)
		require.Len(t, slices.DeleteFunc(g.columns, func(c column) bool { return !c.spills }), want, room)
	}
}

func TestALargePageIsRefusedBeforeAnyRowAndNotCalledDamaged(t *testing.T) {
	f := numbers(t, []int{10}, []int{100_000})
	d := &decoder{pass: &pass{file: f, limit: 1, room: budget{group: 1 << 20, column: 1 << 20}}}
	err := d.Take(t.Context(), 0)
	require.ErrorIs(t, err, lakeql.ErrValidation)
	require.ErrorContains(t, err, `file: row group 2, column "c0": reading its largest page takes 1.5 MiB, and the limit is 1.0 MiB`)
	require.NotContains(t, err.Error(), "damaged")
}

// endlessList is a column whose first row never ends.
type endlessList struct{ file.ColumnChunkReader }

func (endlessList) ReadBatchInPage(size int64, _ []int64, defs, reps []int16) (int64, int, error) {
	for i := range size {
		defs[i], reps[i] = 1, 1
	}
	return size, int(size), nil
}

func TestALongListIsRefusedOnceItIsPastTheLimit(t *testing.T) {
	c := &typedCursor[int64]{pages: endlessList{}, maxDef: 1, maxRep: 1, add: func(*buffer, []int64) error { return nil }}
	var held buffer
	var limit *records.LimitError
	require.ErrorAs(t, c.read(&held, 0), &limit)
	require.LessOrEqual(t, held.levels, rows.MaxRowBytes/leastElementBytes+stageSize)
}
