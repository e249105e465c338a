package mysql

import (
	"cmp"
	"context"
	"database/sql"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/sql/mysqlurl"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
	"github.com/lakeqlgo/lakeql-go/internal/sql/txload"
	"github.com/lakeqlgo/lakeql-go/source"
)

var limits = []string{
	"new columns are added just before the load's transaction, so readers see them empty until it commits, and they stay if it fails",
	"two tables change one after the other if they are altered, or if only one of them is made anew; the same command run again finishes it",
	"a reader whose snapshot is older than a table that was made anew, or whose types changed, gets an error",
}

// Database is a MySQL or MariaDB server. It is safe for concurrent use.
// Its methods are those of [source.Source].
type Database struct{ *source.Source }

func open(settings txload.Settings) *Database {
	return &Database{source.New(txload.New(settings))}
}

// Open returns the server of config. It connects when it is first used.
func Open(_ context.Context, config Config) (*Database, error) {
	settings, err := config.settings()
	if err != nil {
		return nil, err
	}
	return open(settings), nil
}

func (c Config) settings() (txload.Settings, error) {
	if c.URL == "" || c.Timeout < 0 {
		return txload.Settings{}, errs.Config("a MySQL source needs a URL, and a timeout that is not negative")
	}
	address, err := mysqlurl.Parse(c.URL)
	if err != nil {
		return txload.Settings{}, err
	}
	if cmp.Or(c.Schema, address.DBName) == "" {
		return txload.Settings{}, errs.Hint(errs.Config("the MySQL source names no database"), "End its URL with /DATABASE.")
	}
	connector, err := newConnector(address)
	if err != nil {
		return txload.Settings{}, errs.Public(err, address.Passwd)
	}
	return txload.Settings{
		DB:      &sqlload.Pool{DB: sql.OpenDB(connector), Timeout: cmp.Or(c.Timeout, sqlload.DefaultTimeout), Classify: classify, Copy: loadData},
		Dialect: newDialect(), Kind: "mysql", Limits: limits,
		Location: mysqlurl.Location(address), Schema: cmp.Or(c.Schema, address.DBName),
		BeforeQuery: []string{"SET SESSION sql_mode = DEFAULT"},
		Secrets:     append(errs.SecretsIn(c.URL), address.Passwd),
	}, nil
}
