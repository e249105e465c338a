package postgres

import (
	"context"
	"database/sql"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/conformance"
	"github.com/lakeqlgo/lakeql-go/internal/faults"
	"github.com/lakeqlgo/lakeql-go/internal/source"
	"github.com/lakeqlgo/lakeql-go/internal/sqlload/sqlfault"
	"github.com/lakeqlgo/lakeql-go/internal/sqlload/txload"
	"github.com/lakeqlgo/lakeql-go/internal/testenv"
)

var (
	_ source.Source = (*Database)(nil)
	_ source.SQL    = (*Database)(nil)
)

// fixture is a source with a schema of its own, and a connection that is not ours to read it with.
type fixture struct {
	*Database
	t      *testing.T
	config Config
	db     *sql.DB
}

func newFixture(t *testing.T) fixture {
	f := fixture{t: t, config: Config{URL: testenv.Env(t, "POSTGRES_URL"), Schema: testenv.Name(t)}}
	var err error
	f.db, err = sql.Open("pgx", f.config.URL)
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
	f.Database = &Database{txload.New(settings)}
	f.t.Cleanup(func() { require.NoError(f.t, f.Close()) })
	return f
}

func (f fixture) target() conformance.Target {
	return conformance.Target{Source: f.Database, Schema: f.config.Schema, Read: conformance.SQLReader(f.db, "")}
}

func TestSweep(t *testing.T) {
	f := newFixture(t)
	conformance.Sweep(t, f.target(), conformance.SweepConfig{Open: func(_ *testing.T, injector *faults.Injector) source.Source {
		return f.through(func(statement string, do func() error) error {
			verb, _, _ := strings.Cut(strings.ReplaceAll(statement, "\n", " "), " ")
			return injector.Call(verb, do)
		}).Database
	}})
}

func TestConformance(t *testing.T) {
	conformance.Run(t, newFixture(t).target())
}
