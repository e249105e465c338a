package fabric

import (
	"cmp"
	"context"
	"database/sql"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"time"

	mssql "github.com/microsoft/go-mssqldb"
	"github.com/microsoft/go-mssqldb/msdsn"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
	"github.com/lakeqlgo/lakeql-go/internal/sql/txload"
	"github.com/lakeqlgo/lakeql-go/source"
)

const (
	defaultPort = 1433
	// connectionLife keeps pooled connections from outliving the token that they signed in with.
	connectionLife = 4 * time.Minute
)

var limits = []string{
	"new columns are added just before the load's transaction, so readers see them empty until it commits, and they stay if it fails",
	"resetting the columns, or changing the type of one, makes the table anew: readers wait for that, and grants on the table itself are lost",
	"this adapter has not yet been run against a live warehouse",
}

// Warehouse is a Fabric warehouse, or the read-only SQL endpoint of a lakehouse. It is safe for
// concurrent use.
// Its methods are those of [source.Source].
type Warehouse struct{ *source.Source }

func open(settings txload.Settings) *Warehouse {
	return &Warehouse{source.New(txload.New(settings))}
}

// Open returns the warehouse of config. It signs in and connects when it is first used.
func Open(_ context.Context, config Config) (*Warehouse, error) {
	address, err := config.address()
	if err != nil {
		return nil, err
	}
	tokens, err := config.tokens(nil)
	if err != nil {
		return nil, errs.Public(err, config.ClientSecret, config.Token)
	}
	settings, err := config.settings(address, tokens)
	if err != nil {
		return nil, errs.Public(err)
	}
	return open(settings), nil
}

var hostName = regexp.MustCompile(`^[\w.-]+$`)

// address always asks for TLS, and checks the server's certificate.
func (c Config) address() (msdsn.Config, error) {
	switch {
	case !hostName.MatchString(c.Host):
		return msdsn.Config{}, errs.Hint(errs.Config("a Fabric source needs a host name"),
			"Copy the SQL connection string from the warehouse's settings, without a scheme or a port.")
	case c.Catalog == "":
		return msdsn.Config{}, errs.Config("a Fabric source needs a catalog: the name of the warehouse or lakehouse")
	case c.Port < 0 || c.Port > 65535 || c.Timeout < 0:
		return msdsn.Config{}, errs.Config("the Fabric source's port or timeout is out of range")
	}
	options := url.Values{
		"database": {c.Catalog}, "app name": {"lakeql"}, "protocol": {"tcp"}, "disableretry": {"true"},
		"encrypt": {"true"}, "trustservercertificate": {"false"}, "tlsmin": {"1.2"},
	}
	address, err := msdsn.Parse((&url.URL{Scheme: "sqlserver", Host: c.hostPort(), RawQuery: options.Encode()}).String())
	if err != nil {
		return address, errs.Config("the Fabric source's address: %w", err)
	}
	return address, nil
}

func (c Config) hostPort() string {
	return net.JoinHostPort(c.Host, strconv.Itoa(cmp.Or(c.Port, defaultPort)))
}

func (c Config) settings(address msdsn.Config, tokens tokenSource) (txload.Settings, error) {
	connector, err := mssql.NewSecurityTokenConnector(address, tokens)
	if err != nil {
		return txload.Settings{}, err
	}
	connector.Dialer = dialer{}
	db := sql.OpenDB(boundedConnector{connector})
	db.SetConnMaxLifetime(connectionLife)
	return txload.Settings{
		DB:      &sqlload.Pool{DB: db, Timeout: cmp.Or(c.Timeout, sqlload.DefaultTimeout), Classify: classify},
		Dialect: dialect{catalog: c.Catalog}, Kind: "fabric", Limits: limits,
		Location: "fabric://" + c.hostPort() + "/" + c.Catalog, Catalog: c.Catalog, Schema: cmp.Or(c.Schema, "dbo"),
		Secrets: []string{c.ClientSecret, c.Token},
	}, nil
}
