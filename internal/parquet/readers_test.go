package parquet

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/ipc"
	arrowparquet "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/sample"
	"github.com/lakeqlgo/lakeql-go/internal/stores"
	"github.com/lakeqlgo/lakeql-go/internal/testenv"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// manyGroups has enough row groups for each column to meet most shapes of values and nulls.
var manyGroups = append(slices.Repeat([]int{300}, 30), 1, 2, 16, 17, 65, 257, 258, 3000)

func TestPyArrowDuckDBAndPolarsReadBack(t *testing.T) {
	columns := sample.Columns()
	file := randomFile(t, columns, 7, manyGroups...)
	var expected bytes.Buffer
	stream := ipc.NewWriter(&expected, ipc.WithSchema(columns.Arrow()))
	for _, record := range file.rows {
		require.NoError(t, stream.Write(record))
	}
	require.NoError(t, stream.Close())
	path, expectedPath := filepath.Join(t.TempDir(), "ours.parquet"), filepath.Join(t.TempDir(), "expected.arrows")
	require.NoError(t, os.WriteFile(path, file.data, 0o600))
	require.NoError(t, os.WriteFile(expectedPath, expected.Bytes(), 0o600))

	ids := strings.Fields(string(testenv.Python(t, "testdata/read_back.py", path, expectedPath)))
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

// Trino must find the same in our file as in one that arrow-go wrote plainly from the same rows.
func TestTrinoReadsBack(t *testing.T) {
	db := testenv.Trino(t)
	config, folder := testenv.S3(t)
	store, err := stores.New(config)
	require.NoError(t, err)
	columns := sample.Columns()
	file := randomFile(t, columns, 8, append(slices.Clip(manyGroups), 70_000)...)
	var plain bytes.Buffer
	writer, err := pqarrow.NewFileWriter(columns.Arrow(), &plain,
		arrowparquet.NewWriterProperties(arrowparquet.WithDictionaryDefault(false), arrowparquet.WithStats(false)), pqarrow.DefaultWriterProps())
	require.NoError(t, err)
	for _, record := range file.rows {
		require.NoError(t, writer.Write(record))
	}
	require.NoError(t, writer.Close())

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
	for table, data := range map[string][]byte{"ours": file.data, "plain": plain.Bytes()} {
		require.NoError(t, store.Put(t.Context(), stores.Join(folder, table, "rows.parquet"), data))
		run("CREATE TABLE %s.%s (%s) WITH (format = 'PARQUET', external_location = '%s')", name, table, strings.Join(definitions, ", "), stores.Join(folder, table))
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
