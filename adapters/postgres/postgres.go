package postgres

import (
	"cmp"
	"context"
	"database/sql"
	"net"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/input/pgread"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
	"github.com/lakeqlgo/lakeql-go/internal/sql/txload"
	"github.com/lakeqlgo/lakeql-go/source"
)

const (
	connectTimeout = 15 * time.Second
)

// Database is a PostgreSQL database. It is safe for concurrent use.
// Its methods are those of [source.Source].
type Database struct{ *source.Source }

// settings also says how to connect, for the inputs, which have connections of their own.
type settings struct {
	txload.Settings
	address *pgx.ConnConfig
}

func open(s settings) *Database {
	return &Database{source.New(readable(txload.New(s.Settings), s.address))}
}

// Open returns the database of config. It connects when it is first used.
func Open(_ context.Context, config Config) (*Database, error) {
	settings, err := config.settings()
	if err != nil {
		return nil, err
	}
	return open(settings), nil
}

func (c Config) settings() (settings, error) {
	if c.URL == "" || c.Timeout < 0 {
		return settings{}, errs.Config("a PostgreSQL source needs a URL, and a timeout that is not negative")
	}
	conn, err := pgx.ParseConfig(c.URL)
	if err != nil || errs.Misread(c.URL, conn.Password) {
		// The cause quotes the URL, and cannot always tell which part of a broken one is the password.
		return settings{}, errs.Hint(errs.Config("the PostgreSQL source's URL is not valid, or names a file that cannot be read"),
			"Write postgres://USER@HOST:PORT/DATABASE. A password follows the user after a colon, with its special characters percent-encoded.")
	}
	conn.ConnectTimeout = cmp.Or(conn.ConnectTimeout, connectTimeout)
	// No statement is run twice, so there is nothing to gain from keeping them prepared. This mode needs
	// a transaction around each query, which the connector sees to.
	conn.DefaultQueryExecMode = pgx.QueryExecModeDescribeExec
	conn.BuildContextWatcherHandler = pgread.Canceller
	parameters := conn.RuntimeParams
	parameters["application_name"] = cmp.Or(parameters["application_name"], "lakeql")
	parameters["client_encoding"], parameters["datestyle"] = "UTF8", "ISO, YMD"
	database := cmp.Or(conn.Database, conn.User)
	return settings{address: conn, Settings: txload.Settings{
		DB: &sqlload.Pool{
			DB: sql.OpenDB(connector{stdlib.GetConnector(*conn)}), Timeout: cmp.Or(c.Timeout, sqlload.DefaultTimeout), Classify: classify, Copy: copyIn,
		},
		Dialect: dialect{}, Kind: "postgres", AtomicSchemaChange: true,
		Location: "postgres://" + net.JoinHostPort(conn.Host, strconv.Itoa(int(conn.Port))) + "/" + database,
		Catalog:  database, Schema: cmp.Or(c.Schema, "public"),
		Secrets: append(errs.SecretsIn(c.URL), conn.Password),
	}}, nil
}
