package catalog

import (
	"context"
	"errors"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/storage"
)

type postgres struct{}

func openPostgres(config Config, store storage.Store) (Catalog, error) {
	parsed, err := pgx.ParseConfig(config.URL)
	if err != nil || errs.Misread(config.URL, parsed.Password) {
		// The parser's own message quotes the URL, and cannot find the password in a broken one.
		return nil, errs.Hint(errs.Config("the catalog's PostgreSQL URL is not valid"),
			"Write postgres://USER@HOST:PORT/DATABASE. A password follows the user after a colon, with its special characters percent-encoded.")
	}
	parsed.DefaultQueryExecMode = pgx.QueryExecModeExec // A pooler may give each statement another connection.
	return &database{config: config, store: store, db: stdlib.OpenDB(*parsed), dialect: postgres{}}, nil
}

func (postgres) present() bool                 { return true }
func (postgres) empty(context.Context) error   { return nil }
func (postgres) prepare(context.Context) error { return nil }

func (postgres) classify(err error) (kind error, certain bool) {
	_, unsent := errors.AsType[*pgconn.ConnectError](err)
	answer, ok := errors.AsType[*pgconn.PgError](err)
	switch {
	case !ok:
		return nil, unsent
	case strings.HasPrefix(answer.Code, "28"), answer.Code == "42501":
		return lakeql.ErrAuth, true
	case answer.Code == "3D000": // no such database
		return lakeql.ErrConfig, true
	}
	// A FATAL ends the session, which may happen just after the commit.
	return lakeql.ErrQuery, unsent || answer.SeverityUnlocalized == "ERROR"
}

func (postgres) noTables(err error) bool {
	answer, ok := errors.AsType[*pgconn.PgError](err)
	return ok && answer.Code == "42P01"
}
