package trino

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg"
	"github.com/lakeqlgo/lakeql-go/input"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
	"github.com/lakeqlgo/lakeql-go/internal/value/render"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// rig is a source with a schema of its own, and a connection that is not lakeql's.
type rig struct {
	*Source
	t        *testing.T
	settings Config
	db       *sql.DB
}

type option func(t *testing.T, config *Config)

func withLake(t *testing.T, config *Config) {
	store, _ := testenv.S3(t)
	lake, err := iceberg.Open(t.Context(), iceberg.Config{Location: testenv.Env(t, "LAKE_LOCATION"), Catalog: testenv.Env(t, "CATALOG_URL"), Storage: store})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, lake.Close()) })
	config.Lake = lake
}

func withFiles(t *testing.T, config *Config) { config.Storage, config.Location = testenv.S3(t) }

func byInsert(_ *testing.T, config *Config) { config.WriteStrategy = lakeql.WriteInsert }

func newRig(t *testing.T, catalog string, options ...option) *rig {
	t.Parallel()
	port, err := strconv.Atoi(testenv.Env(t, "TRINO_PORT"))
	require.NoError(t, err)
	r := &rig{t: t, db: testenv.Trino(t), settings: Config{Host: "127.0.0.1", Port: port, Catalog: catalog, Schema: testenv.Name(t)}}
	for _, apply := range options {
		apply(t, &r.settings)
	}
	r.Source = r.reopen()
	return r
}

// reopen returns the source as another process would have it. That process dies without closing it.
func (r *rig) reopen() *Source {
	s, err := Open(r.t.Context(), r.settings)
	require.NoError(r.t, err)
	r.t.Cleanup(func() { require.NoError(r.t, s.cluster.client.Close()) })
	return s
}

// expand makes ~ stand for the rig's catalog and schema.
func (r *rig) expand(statement string) string {
	return strings.ReplaceAll(statement, "~", r.settings.Catalog+"."+r.settings.Schema)
}

func (r *rig) name(table string) driver.Name {
	return driver.Name{Catalog: r.settings.Catalog, Schema: r.settings.Schema, Table: table}
}

// variants returns the first, and in a soak the others too, which repeat it in another setting.
func variants[T any](first T, others ...T) []T {
	if testenv.Soak() {
		return append([]T{first}, others...)
	}
	return []T{first}
}

func (r *rig) exec(statements ...string) {
	r.t.Helper()
	for _, statement := range statements {
		_, err := r.db.ExecContext(r.t.Context(), r.expand(statement))
		require.NoError(r.t, err, statement)
	}
}

// query returns a result's rows, sorted, each with | between its values.
func (r *rig) query(query string) []string {
	r.t.Helper()
	result, err := r.db.QueryContext(r.t.Context(), r.expand(query))
	require.NoError(r.t, err, query)
	defer func() { require.NoError(r.t, result.Close()) }()
	columns, err := result.Columns()
	require.NoError(r.t, err)
	lines := []string{}
	for result.Next() {
		values, texts := make([]any, len(columns)), make([]string, len(columns))
		for i := range values {
			values[i] = &values[i]
		}
		require.NoError(r.t, result.Scan(values...))
		for i, value := range values {
			texts[i] = fmt.Sprint(value)
		}
		lines = append(lines, strings.Join(texts, "|"))
	}
	require.NoError(r.t, result.Err(), query)
	slices.Sort(lines)
	return lines
}

func (r *rig) ownTables() []string { return r.query(`SHOW TABLES FROM ~ LIKE '\_lakeql%' ESCAPE '\'`) }

// file is an input of CSV, or of JSON Lines if it starts with a brace.
func (r *rig) file(text string) lakeql.Input {
	name := filepath.Join(r.t.TempDir(), "rows.csv")
	if strings.HasPrefix(text, "{") {
		name = filepath.Join(r.t.TempDir(), "rows.jsonl")
	}
	require.NoError(r.t, os.WriteFile(name, []byte(text), 0o600))
	return input.Files(name)
}

func (r *rig) try(load lakeql.Load, text string) (lakeql.Result, error) {
	if load.Table == "" {
		load.Table = "t"
	}
	return r.Load(r.t.Context(), load, r.file(text))
}

func (r *rig) must(load lakeql.Load, text string) lakeql.Result {
	r.t.Helper()
	result, err := r.try(load, text)
	require.NoError(r.t, err)
	return result
}

func (r *rig) scan(table string, scan lakeql.Scan) []string {
	r.t.Helper()
	reader, err := r.Scan(r.t.Context(), table, scan)
	require.NoError(r.t, err)
	return drain(r.t, reader)
}

func (r *rig) describe(table string) lakeql.TableInfo {
	r.t.Helper()
	info, err := r.Describe(r.t.Context(), table)
	require.NoError(r.t, err)
	return info
}

// objects lists the files below a folder of the rig's location.
func (r *rig) objects(folder string) []string {
	var names []string
	for file, err := range r.cluster.store.List(context.Background(), r.settings.Location+"/"+folder) {
		require.NoError(r.t, err)
		names = append(names, strings.TrimPrefix(file.Location, r.settings.Location+"/"+folder+"/"))
	}
	return names
}

// drain returns a reader's rows as JSON, sorted.
func drain(t *testing.T, reader array.RecordReader) []string {
	t.Helper()
	defer reader.Release()
	var lines []string
	for reader.Next() {
		lines = append(lines, spell(reader.RecordBatch())...)
	}
	require.NoError(t, reader.Err())
	slices.Sort(lines)
	return lines
}

func spell(record arrow.RecordBatch) []string {
	lines := make([]string, record.NumRows())
	for row := range lines {
		lines[row] = string(render.Row(nil, record, row))
	}
	return lines
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
