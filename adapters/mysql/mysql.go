package mysql

import (
	"cmp"
	"context"
	"database/sql"

	"github.com/go-sql-driver/mysql"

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

// settings also says how to connect, for the inputs, which have connections of their own.
type settings struct {
	txload.Settings
	address *mysql.Config
}

func open(s settings) *Database {
	return &Database{source.New(readable(txload.New(s.Settings), s.address))}
}

// Open returns the server of config. It connects when it is first used.
func Open(_ context.Context, config Config) (*Database, error) {
	settings, err := config.settings()
	if err != nil {
		return nil, err
	}
	return open(settings), nil
}

func (c Config) settings() (settings, error) {
	if c.URL == "" || c.Timeout < 0 {
		return settings{}, errs.Config("a MySQL source needs a URL, and a timeout that is not negative")
	}
	address, err := mysqlurl.Parse(c.URL)
	if err != nil {
		return settings{}, err
	}
	if cmp.Or(c.Schema, address.DBName) == "" {
		return settings{}, errs.Hint(errs.Config("the MySQL source names no database"), "End its URL with /DATABASE.")
	}
	connector, err := newConnector(address)
	if err != nil {
		return settings{}, errs.Public(err, address.Passwd)
	}
	return settings{address: address, Settings: txload.Settings{
		DB:      &sqlload.Pool{DB: sql.OpenDB(connector), Timeout: cmp.Or(c.Timeout, sqlload.DefaultTimeout), Classify: classify, Copy: loadData},
		Dialect: newDialect(), Kind: "mysql", Limits: limits, MostHeld: 1 << 30,
		Location: mysqlurl.Location(address), Schema: cmp.Or(c.Schema, address.DBName),
		BeforeQuery: []string{"SET SESSION sql_mode = DEFAULT"},
		Secrets:     append(errs.SecretsIn(c.URL), address.Passwd),
	}}, nil
}
