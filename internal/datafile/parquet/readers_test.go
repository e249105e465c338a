package parquet

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/internal/testing/sample"
	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// manyGroups has enough row groups for each column to meet most shapes of values and nulls.
var manyGroups = append(slices.Repeat([]int{300}, 30), 1, 2, 16, 17, 65, 257, 258, 3000)

// largeGroups is a file of manyGroups, after one whose pages are large enough for zpage's own frames.
func largeGroups(t *testing.T) written {
	const rows = 20_000
	random, columns := rand.New(rand.NewPCG(9, 1)), sample.Columns()
	record := sample.Record(random, columns, rows)
	word := func() string { return strconv.FormatUint(random.Uint64N(900)*0x9e3779b97f4a7c15>>20, 36) }
	for column, value := range []func(row int) string{
		2: strconv.Itoa,
		4: func(int) string { return fmt.Sprint(float64(random.IntN(1e6)) / 100) },
		11: func(int) string {
			return time.UnixMilli(1.7e12 + random.Int64N(2e9)).UTC().Format("2006-01-02 15:04:05.000")
		},
		13: func(int) string { return word() + " " + word() + ", " + word() },
		17: func(int) string { return word() + word() + word() },
	} {
		if value == nil {
			continue
		}
		builder := array.NewBuilder(memory.DefaultAllocator, columns[column].Type.Arrow())
		for row := range rows {
			require.NoError(t, builder.AppendValueFromString(value(row)))
		}
		var err error
		record, err = record.SetColumn(column, builder.NewArray())
		require.NoError(t, err)
	}
	records := []arrow.RecordBatch{record}
	for _, size := range manyGroups {
		records = append(records, sample.Record(random, columns, size))
	}
	return write(t, columns, random, records...)
}

// saveRows writes a file's rows as an Arrow stream, and returns its path.
func saveRows(t *testing.T, file written) string {
	var data bytes.Buffer
	stream := ipc.NewWriter(&data, ipc.WithSchema(file.rows[0].Schema()))
	for _, record := range file.rows {
		require.NoError(t, stream.Write(record))
	}
	require.NoError(t, stream.Close())
	return save(t, data.Bytes())
}

func save(t *testing.T, data []byte) string {
	path := filepath.Join(t.TempDir(), "data")
	require.NoError(t, os.WriteFile(path, data, 0o600))
	return path
}

func TestPyArrowDuckDBAndPolarsReadBack(t *testing.T) {
	columns := sample.Columns()
	file := largeGroups(t)
	ids := strings.Fields(string(testenv.Python(t, "testdata/read_back.py", save(t, file.data), saveRows(t, file))))
	for i, column := range columns {
		require.Equal(t, strconv.Itoa(column.ID), ids[i])
	}
}

func hiveType(t schema.Type) string {
	var parts []string
	for _, field := range t.Fields {
		if parts = append(parts, hiveType(field.Type)); t.Kind == schema.Struct {
			parts[len(parts)-1] = field.Name + " " + parts[len(parts)-1]
		}
	}
	name, renamed := map[schema.Kind]string{
		schema.Long: "bigint", schema.Float: "real", schema.String: "varchar", schema.Binary: "varbinary", schema.UUID: "varbinary",
		schema.Timestamp: "timestamp(6)", schema.Timestamptz: "timestamp(6)", schema.Time: "bigint",
		schema.Struct: "row", schema.List: "array", schema.Map: "map",
	}[t.Kind]
	switch {
	case t.Nested():
		return name + "(" + strings.Join(parts, ", ") + ")"
	case renamed:
		return name
	}
	return t.String()
}

// Trino must find the same in our file as in one that PyArrow wrote plainly from the same rows.
func TestTrinoReadsBack(t *testing.T) {
	db := testenv.Trino(t)
	config, folder := testenv.S3(t)
	store, err := objstore.New(config)
	require.NoError(t, err)
	columns := sample.Columns()
	file := largeGroups(t)
	plain := testenv.Python(t, "testdata/write_plain.py", saveRows(t, file))

	var definitions, sums []string
	for _, column := range columns {
		definitions = append(definitions, column.Name+" "+hiveType(column.Type))
		sums = append(sums, fmt.Sprintf("'%s=' || to_hex(checksum(ROW(long_q, string_r, %[1]s)))", column.Name))
	}
	run := func(format string, args ...any) {
		_, err := db.Exec(fmt.Sprintf(format, args...))
		require.NoError(t, err)
	}
	name := "hive." + testenv.Name(t)
	run("CREATE SCHEMA %s", name)
	t.Cleanup(func() { run("DROP SCHEMA %s CASCADE", name) })
	found := map[string][]string{}
	for table, data := range map[string][]byte{"ours": file.data, "plain": plain} {
		require.NoError(t, store.Put(t.Context(), objstore.Join(folder, table, "rows.parquet"), data))
		run("CREATE TABLE %s.%s (%s) WITH (format = 'PARQUET', external_location = '%s')", name, table, strings.Join(definitions, ", "), objstore.Join(folder, table))
		// The filters are answered from the footer's bounds and the dictionaries, where those can tell.
		for _, query := range []string{
			fmt.Sprintf("SELECT array_join(ARRAY[%s], ' ') FROM %s.%s", strings.Join(sums, ", "), name, table),
			fmt.Sprintf("SELECT CAST(count(*) AS varchar) FROM %s.%s WHERE string_n > rpad('', 100, 'z')", name, table),
			fmt.Sprintf("SELECT CAST(count(*) AS varchar) FROM %s.%s WHERE double_e = 0 AND decimal_i < 0", name, table),
		} {
			var answer string
			require.NoError(t, db.QueryRow(query).Scan(&answer))
			found[table] = append(found[table], strings.Fields(answer)...)
		}
	}
	require.Equal(t, found["plain"], found["ours"])
	require.NotContains(t, found["ours"], "0")
}
