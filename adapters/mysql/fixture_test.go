package mysql

import (
	"context"
	"database/sql"
	"fmt"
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

// fixture is a source with a database of its own, and a connection that is not ours to read it with.
type fixture struct {
	*Database
	t      *testing.T
	config Config
	db     *sql.DB
}

func newFixture(t *testing.T) fixture {
	t.Parallel()
	f := fixture{t: t}
	f.config.URL, f.config.Schema, f.db = testenv.MySQL(t)
	return f.through(nil)
}

// through returns a second source on the same tables, whose statements go through call, unless that is nil.
// It takes the server to be set up as changes say.
func (f fixture) through(call sqlfault.Call, changes ...func(*server)) fixture {
	settings, err := f.config.settings()
	require.NoError(f.t, err)
	for _, change := range changes {
		d := settings.Dialect.(dialect)
		require.NoError(f.t, d.learn(context.Background(), settings.DB))
		change(d.server.Load())
	}
	if call != nil {
		settings.DB = sqlfault.Wrap(settings.DB, call)
	}
	f.Database = open(settings)
	f.t.Cleanup(func() { require.NoError(f.t, f.Close()) })
	return f
}

func (f fixture) target() conformance.Target {
	return conformance.MySQL(f.Database, f.config.Schema, f.db)
}

func (f fixture) exec(statements ...string) {
	f.t.Helper()
	for _, statement := range statements {
		_, err := f.db.ExecContext(f.t.Context(), statement)
		require.NoError(f.t, err)
	}
}

// rows returns the rows of a query as the server spells them, sorted.
func (f fixture) rows(query string) []string {
	f.t.Helper()
	result, err := f.db.QueryContext(f.t.Context(), query)
	require.NoError(f.t, err)
	names, err := result.Columns()
	require.NoError(f.t, err)
	var rows []string
	for result.Next() {
		dest := make([]any, len(names))
		for i := range dest {
			dest[i] = new(sql.NullString)
		}
		require.NoError(f.t, result.Scan(dest...))
		var values []string
		for _, value := range dest {
			values = append(values, value.(*sql.NullString).String)
		}
		rows = append(rows, strings.Join(values, ","))
	}
	require.NoError(f.t, result.Err())
	slices.Sort(rows)
	return rows
}

func (f fixture) all(table string) []string {
	f.t.Helper()
	return f.rows("SELECT * FROM " + table)
}

func (f fixture) definition(table string) string {
	return fmt.Sprint(f.rows("SHOW CREATE TABLE " + table))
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
