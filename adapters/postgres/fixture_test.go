package postgres

import (
	"context"
	"database/sql"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/input"
	"github.com/lakeqlgo/lakeql-go/internal/testing/conformance"
	"github.com/lakeqlgo/lakeql-go/internal/testing/sqlfault"
	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
	"github.com/lakeqlgo/lakeql-go/internal/value/render"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// fixture is a source with a schema of its own, and a connection that is not ours to read it with.
type fixture struct {
	*Database
	t      *testing.T
	config Config
	db     *sql.DB
}

func newFixture(t *testing.T) fixture {
	t.Parallel()
	f := fixture{t: t, config: Config{URL: testenv.Env(t, "POSTGRES_URL"), Schema: testenv.Name(t)}}
	var err error
	f.db, err = sql.Open("pgx", f.config.URL+"&timezone=UTC&search_path="+f.config.Schema)
	require.NoError(t, err)
	f.Database, err = Open(t.Context(), f.config)
	require.NoError(t, err)
	t.Cleanup(func() {
		require.NoError(t, f.Close())
		_, err := f.db.ExecContext(context.Background(), "DROP SCHEMA IF EXISTS "+f.config.Schema+" CASCADE")
		require.NoError(t, err)
		require.NoError(t, f.db.Close())
	})
	return f
}

// through returns a second source on the same tables, whose statements go through call.
func (f fixture) through(call sqlfault.Call) fixture {
	settings, err := f.config.settings()
	require.NoError(f.t, err)
	settings.DB = sqlfault.Wrap(settings.DB, call)
	f.Database = open(settings)
	f.t.Cleanup(func() { require.NoError(f.t, f.Close()) })
	return f
}

func (f fixture) target() conformance.Target {
	return conformance.Target{Source: f.Database, Schema: f.config.Schema, Read: conformance.SQLReader(f.db, "")}
}

// create makes the schema, and runs statements in it.
func (f fixture) create(statements ...string) {
	f.t.Helper()
	f.exec("CREATE SCHEMA " + f.config.Schema + "; " + strings.Join(statements, "; "))
}

func (f fixture) exec(statement string) {
	f.t.Helper()
	_, err := f.db.ExecContext(f.t.Context(), statement)
	require.NoError(f.t, err)
}

// column returns the one column of a query, as text and sorted.
func (f fixture) column(query string) []string {
	f.t.Helper()
	rows, err := f.db.QueryContext(f.t.Context(), query)
	require.NoError(f.t, err)
	var values []string
	for rows.Next() {
		var value string
		require.NoError(f.t, rows.Scan(&value))
		values = append(values, value)
	}
	require.NoError(f.t, rows.Err())
	slices.Sort(values)
	return values
}

// rows returns a table's rows as PostgreSQL spells them.
func (f fixture) rows(table string) []string {
	f.t.Helper()
	return f.column("SELECT whole::text FROM " + table + " AS whole")
}

func (f fixture) allTables() []string {
	return f.column("SELECT tablename FROM pg_tables WHERE schemaname = '" + f.config.Schema + "'")
}

// file returns an input of lines: JSON if they start like it, or else CSV.
func (f fixture) file(lines ...string) lakeql.Input {
	name := filepath.Join(f.t.TempDir(), "rows.csv")
	if strings.HasPrefix(lines[0], "{") {
		name = filepath.Join(filepath.Dir(name), "rows.jsonl")
	}
	require.NoError(f.t, os.WriteFile(name, []byte(strings.Join(lines, "\n")+"\n"), 0o600))
	return input.Files(name)
}

func (f fixture) try(load lakeql.Load, lines ...string) (lakeql.Result, error) {
	return f.Load(f.t.Context(), load, f.file(lines...))
}

func (f fixture) load(load lakeql.Load, lines ...string) lakeql.Result {
	f.t.Helper()
	result, err := f.try(load, lines...)
	require.NoError(f.t, err)
	return result
}

// refuses requires a load to fail with an error of a kind that holds text.
func (f fixture) refuses(kind error, text string, load lakeql.Load, lines ...string) {
	f.t.Helper()
	_, err := f.try(load, lines...)
	require.ErrorIs(f.t, err, kind)
	require.ErrorContains(f.t, err, text)
}

// read returns the rows of a Scan or a Query as JSON, sorted.
func (f fixture) read(reader array.RecordReader, err error) []string {
	f.t.Helper()
	require.NoError(f.t, err)
	defer reader.Release()
	var lines []string
	for reader.Next() {
		for row := range int(reader.RecordBatch().NumRows()) {
			lines = append(lines, string(render.Row(nil, reader.RecordBatch(), row)))
		}
	}
	require.NoError(f.t, reader.Err())
	slices.Sort(lines)
	return lines
}

func (f fixture) scan(table string) []string {
	f.t.Helper()
	return f.read(f.Scan(f.t.Context(), table, lakeql.Scan{}))
}
