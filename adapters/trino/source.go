package trino

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"net"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/catalog"
	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/client"
	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/dialect"
	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/insert"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/source"
	"github.com/lakeqlgo/lakeql-go/storage"
)

const (
	defaultAutoThreshold   = 256 << 10
	defaultStatementLength = 1_000_000
	defaultRetries         = 3
	// defaultGrace is how long a replaced folder stays at least.
	defaultGrace = time.Hour
	closeTimeout = 30 * time.Second
)

// Source is a Trino cluster. Its methods are those of [source.Source].
type Source struct {
	*source.Source
	cluster *cluster
}

// cluster is the driver.Driver of a Source, and a driver.Server.
type cluster struct {
	config Config
	client client.Client
	store  storage.Store
	// lake is nil, or holds the tables of the source's own catalog.
	lake    driver.Driver
	secrets []string
	grace   time.Duration

	// catalogs holds a catalog.Catalog for each name that has been used.
	catalogs sync.Map
	outbox   insert.Outbox
}

// Open checks the settings and returns the source. It sends nothing to the server yet.
func Open(_ context.Context, config Config) (*Source, error) {
	s := &cluster{secrets: []string{config.Password, config.Token, config.Storage.SecretAccessKey, config.Storage.SessionToken}}
	if err := s.open(config); err != nil {
		return nil, errs.Public(err, s.secrets...)
	}
	return &Source{source.New(s), s}, nil
}

func (s *cluster) open(config Config) (err error) {
	config.TLS = config.TLS || config.CAFile != ""
	if err := config.check(); err != nil {
		return err
	}
	config.Catalog, config.Schema = dialect.Fold(config.Catalog), dialect.Fold(cmp.Or(config.Schema, "default"))
	config.Timeout = cmp.Or(config.Timeout, time.Hour)
	if config.Token == "" { // a token names its own user, and any other would be impersonated
		config.User = cmp.Or(config.User, "lakeql")
	}
	config.AutoThreshold = cmp.Or(config.AutoThreshold, defaultAutoThreshold)
	config.MaxStatementLength = cmp.Or(config.MaxStatementLength, defaultStatementLength)
	config.Location = strings.TrimRight(config.Location, "/")
	s.config, s.grace = config, max(defaultGrace, config.Timeout)

	server := url.URL{Scheme: "http", Host: net.JoinHostPort(config.Host, strconv.Itoa(cmp.Or(config.Port, 8080)))}
	connection := client.Config{
		Catalog: config.Catalog, Schema: config.Schema, Source: cmp.Or(config.Source, "lakeql"),
		User: cmp.Or(config.Impersonate, config.User), Timeout: config.Timeout, Retries: max(cmp.Or(config.Retries, defaultRetries), 0),
	}
	if config.TLS {
		server = url.URL{Scheme: "https", Host: net.JoinHostPort(config.Host, strconv.Itoa(cmp.Or(config.Port, 443)))}
		if connection.TLS, err = trust(config.CAFile); err != nil {
			return err
		}
	}
	if config.Password != "" {
		login := base64.StdEncoding.EncodeToString([]byte(config.User + ":" + config.Password))
		connection.Authorization, s.secrets = "Basic "+login, append(s.secrets, login)
	} else if config.Token != "" {
		connection.Authorization = "Bearer " + config.Token
	}
	if config.Location != "" {
		if s.store, err = objstore.New(config.Storage, config.Location); err != nil {
			return err
		}
	}
	if config.Lake != nil {
		s.lake = driver.Of(config.Lake)
		s.secrets = append(s.secrets, s.lake.Secrets()...)
	}
	connection.URL = server.String()
	s.client = client.New(connection)
	return nil
}

var (
	hostName     = regexp.MustCompile(`^[\pL\pN._-]+$`)
	propertyName = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)
)

func (c Config) check() error {
	strategy := c.WriteStrategy
	for _, rule := range []struct {
		broken  bool
		message string
	}{
		{!hostName.MatchString(c.Host) && net.ParseIP(c.Host) == nil, "a host: a name or an address, with no scheme, user or port"},
		{c.Port < 0 || c.Port > 65535, "a port from 1 to 65535"},
		{c.Catalog == "", "a catalog"},
		{c.Password != "" && c.Token != "", "a password or a token, not both"},
		{c.Password != "" && !c.TLS, "TLS to send a password"},
		{c.Timeout < 0 || c.AutoThreshold < 0 || c.BatchSize < 0 || c.MaxStatementLength < 0, "a timeout, threshold, batch size and statement length that are not negative"},
		{strategy != "" && strategy != lakeql.WriteStorage && strategy != lakeql.WriteInsert && strategy != lakeql.WriteAuto, "storage, insert or auto as its write strategy"},
	} {
		if rule.broken {
			return errs.Config("a Trino source needs %s", rule.message)
		}
	}
	for name := range c.TableProperties {
		if !propertyName.MatchString(name) {
			return errs.Config("%s is not the name of a table property", errs.Quote(name))
		}
	}
	return nil
}

func trust(caFile string) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if caFile == "" {
		return config, nil
	}
	certificates, err := os.ReadFile(caFile)
	if err != nil {
		return nil, errs.Config("cannot read the CA file: %w", err)
	}
	if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(certificates) {
		return nil, errs.Config("the CA file %s holds no certificate in PEM form", caFile)
	}
	return config, nil
}

func (s *cluster) Secrets() []string { return s.secrets }

// Close notes in _lakeql_loads how each table's last load by SQL ended, so that its id outlives its
// snapshot, and hangs up.
func (s *cluster) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	s.outbox.Flush(ctx)
	return s.client.Close()
}

// catalog returns the catalog of this name, or the source's own.
func (s *cluster) catalog(ctx context.Context, name string) (catalog.Catalog, error) {
	name = cmp.Or(dialect.Fold(name), s.config.Catalog)
	if known, ok := s.catalogs.Load(name); ok {
		return known.(catalog.Catalog), nil
	}
	connector := ""
	if s.lake != nil && name == s.config.Catalog {
		connector = catalog.Iceberg
	}
	c, err := catalog.New(ctx, s.client, name, connector, s.config.TableProperties)
	c.Schema = s.config.Schema
	if err == nil {
		s.catalogs.Store(name, c)
	}
	return c, err
}
