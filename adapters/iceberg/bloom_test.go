package iceberg

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// bloomColumns have lakeql's type, Trino's, and the value for a number from 40 to 79.
// Even in its own files, DuckDB 1.5's probe misses a short decimal with a scale, and unprintable binary values.
var bloomColumns = [][3]string{
	{"int", "integer", "-%d"}, {"long", "bigint", "%d000000000"}, {"float", "real", "%d.5"}, {"double", "double", "-%d.1"},
	{"decimal(5,0)", "decimal(5,0)", "-%d25"}, {"decimal(15,0)", "decimal(15,0)", "%d0000000025"}, {"decimal(30,2)", "decimal(30,2)", "-%d.25"},
	{"date", "date", "19%d-02-03"}, {"time", "time(6)", "01:02:03.0000%d"}, {"timestamp", "timestamp(6)", "20%d-02-03T04:05:06.000007"},
	{"timestamptz", "timestamp(6) with time zone", "20%d-02-03T04:05:06.000007Z"},
	{"string", "varchar", "é%d"}, {"binary", "varbinary", "41%d"}, {"uuid", "uuid", "%d000000-0000-0000-0000-0000000000ff"},
}

// loadWithBlooms loads the values for the even numbers: each once, which is PLAIN, or often, which takes a dictionary.
func (r *rig) loadWithBlooms(repeats int) {
	load := lakeql.Load{Types: map[string]schema.Type{}, TableProperties: map[string]string{}}
	header, row := "id", "%[1]d"
	for i, column := range bloomColumns {
		name := fmt.Sprint("c", i)
		kind, err := schema.ParseType(column[0])
		require.NoError(r, err)
		load.Types[name], load.TableProperties[bloomFilterKey+name], load.TableProperties[bloomRateKey+name] = kind, "true", "0.0001"
		header, row = header+","+name, row+","+strings.Replace(column[2], "%d", "%[1]d", 1)
	}
	for n := 40; n < 80; n += 2 {
		header += strings.Repeat(" "+fmt.Sprintf(row, n), repeats)
	}
	require.NotContains(r, strings.Join(r.load(load, header).Notices, ""), "honour")
}

func TestDuckDBFindsEveryValueThroughItsBloomFilter(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.loadWithBlooms(1)
	r.loadWithBlooms(8)
	require.Equal(t, "missed [] of 280, absent from 2, filters 28 and 0", r.pyiceberg(`import duckdb
db = duckdb.connect()
files = [f.file.file_path.removeprefix("file://") for f in t.scan().plan_files()]
excluded = lambda c, v: sum(r[0] for r in db.execute(f"SELECT bloom_filter_excludes FROM parquet_bloom_probe({files}, '{c}', '{v}')").fetchall())
rows = db.execute(f"SELECT COLUMNS('^c')::VARCHAR FROM '{files[0]}' GROUP BY ALL").fetchall()
values = [(f"c{i}", v) for row in rows for i, v in enumerate(row)]
filtered = lambda test: db.execute(f"SELECT count(bloom_filter_offset) FROM parquet_metadata({files}) WHERE path_in_schema {test} 'id'").fetchone()[0]
print(f"missed {[v for v in values if excluded(*v)]} of {len(values)}, absent from {excluded('c0', -55)}, filters {filtered('<>')} and {filtered('=')}")`))
}

func TestTrinoFindsValuesThroughBloomFilters(t *testing.T) {
	s := newShared(t)
	s.loadWithBlooms(1)
	s.loadWithBlooms(8)
	var filters, want []string
	for i, column := range bloomColumns {
		text := strings.NewReplacer("T", " ", "Z", " UTC").Replace(fmt.Sprintf(column[2], 54))
		value := fmt.Sprintf("CAST('%s' AS %s)", text, column[1])
		if column[0] == "binary" {
			value = "from_hex('" + text + "')"
		}
		filters, want = append(filters, fmt.Sprintf("c%d = %s", i, value)), append(want, "54"+strings.Repeat(" 54", 8))
	}
	require.Equal(t, want, s.ids(filters...))
}

func TestBloomFiltersHaveJavasDefaults(t *testing.T) {
	r := newRig(t)
	notices := r.load(lakeql.Load{TableProperties: map[string]string{
		bloomFilterKey + "o.a": "TRUE", bloomRateKey + "o.a": "2", bloomFilterKey + "id": "false",
	}}, `{"id":1,"o":{"a":1}}`).Notices
	require.Contains(t, strings.Join(notices, ""), "between 0 and 1")
	require.NoError(t, r.alter("o.a>b"))
	table := r.handle()
	require.Equal(t, "map[3:{0.01 1048576}]", fmt.Sprint(table.fileFormat(0, table.state.Schema).Blooms))
}
