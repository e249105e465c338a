package iceberg

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/catalog"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/source"
	"github.com/lakeqlgo/lakeql-go/storage"
)

type handle = driver.Handle

// Lake is Iceberg tables in a folder or a bucket. Its methods are those of [source.Source]. Any number
// of processes may use one lake at once.
type Lake struct {
	*source.Source
	handle // for Config.Lake of package trino
}

// warehouse is the driver.Driver of a Lake.
type warehouse struct {
	config  Config
	store   storage.Store
	catalog catalog.Catalog
	// scheme is that of the location as the user spelled it, such as s3a.
	scheme string
	// bucket is the catalog, if that is objects in the lake.
	bucket *catalog.Bucket
	// address is that of the catalog, without secrets. embedded means that it is a SQLite file in the lake's folder.
	address  string
	embedded bool
	secrets  []string
	// turns holds a channel for each table, so that this process's commits do not race each other.
	turns sync.Map
}

// Open checks the settings. It creates nothing and connects to nothing: the first load that commits
// makes the folder, the catalog and the schema.
func Open(_ context.Context, config Config) (*Lake, error) {
	if config.Location == "" {
		return nil, errs.Config("a lake needs a location: a folder, or s3://BUCKET/PREFIX")
	}
	store, err := objstore.New(config.Storage, config.Location)
	if err != nil {
		return nil, errs.Public(err, config.Storage.SecretAccessKey, config.Storage.SessionToken)
	}
	return open(config, store)
}

func open(config Config, store storage.Store) (*Lake, error) {
	if err := config.check(); err != nil {
		return nil, err
	}
	scheme, _, _ := strings.Cut(config.Location, "://")
	config.Location = objstore.Canonical(config.Location)
	l := &warehouse{scheme: scheme, store: relocatedStore{store, config.Location}, embedded: config.Catalog == "" && objstore.IsLocal(config.Location)}
	config.Schema, config.CatalogName = cmp.Or(config.Schema, "default"), cmp.Or(config.CatalogName, "lakeql")
	if l.embedded {
		config.Catalog = "sqlite:" + filepath.Join(config.Location, "catalog.db")
	}
	rest := config.REST
	settings := catalog.Config{URL: config.Catalog, Name: config.CatalogName, Lake: config.Location, Storage: config.Storage,
		Token: rest.Token, Credential: rest.Credential, TokenURL: rest.TokenURL, Scope: rest.Scope, Warehouse: rest.Warehouse,
		Headers: rest.Headers, SigningName: rest.SigningName, SigningRegion: rest.SigningRegion, VendedCredentials: rest.VendedCredentials}
	l.config, l.address, l.secrets = config, settings.Address(), settings.Secrets()
	if err := l.openCatalog(settings, store); err != nil {
		return nil, errs.Public(err, l.secrets...)
	}
	return &Lake{source.New(l), driver.Hold(l)}, nil
}

func (l *warehouse) openCatalog(settings catalog.Config, store storage.Store) (err error) {
	if conditional, ok := store.(storage.Conditional); ok && settings.URL == "" {
		l.bucket = catalog.NewBucket(settings.Lake, conditional, folderName)
		l.catalog, l.address = l.bucket, settings.Lake
		return nil
	}
	l.catalog, err = catalog.Open(settings, l.store)
	if vendor, ok := l.catalog.(interface{ Store() storage.Store }); ok {
		l.store = vendor.Store()
	}
	return err
}

var brokenURL = regexp.MustCompile(`(?i)^(s3[an]?|abfss?|gs|sftp):/?[^/]`)

func (c Config) check() error {
	scheme, path, isURL := strings.Cut(c.Location, "://")
	found, err := os.Stat(c.Location)
	_, conditional := c.Storage.Store.(storage.Conditional)
	switch r := c.Retention; {
	case errs.NoLogin(c.Location) != nil:
		return errs.NoLogin(c.Location)
	case err != nil && brokenURL.MatchString(c.Location):
		return errs.Hint(errs.Config("the lake %s looks like a URL that lacks a slash", c.Location), "Write it as in s3://BUCKET/PREFIX. For a folder of that name, start it with ./")
	case err == nil && !found.IsDir():
		return errs.Config("the lake %s is a file, and must be a folder", c.Location)
	case isURL && (!objstore.Reaches(c.Storage, c.Location) || strings.EqualFold(scheme, "sftp")):
		return errs.Hint(errs.Config("a lake cannot be at %s://", scheme), "%s", objstore.Advice(c.Location, "Use a folder, s3://BUCKET/PREFIX or abfss://…"))
	case isURL && scheme != "file" && (path == "" || path[0] == '/'):
		return errs.Config("the lake %s names no bucket", c.Location)
	case c.Catalog == "" && !objstore.IsLocal(c.Location) && c.Storage.Store != nil && !conditional:
		return errs.Hint(errs.Config("the lake %s needs a catalog, as its store is no storage.Conditional", c.Location),
			"Give Config.Catalog: sqlite:PATH, postgres://…, https://… (REST), thrift://… (Hive Metastore) or glue:.")
	case r.KeepSnapshots < 0 || r.KeepFor < 0 || r.MaxSnapshots < 0:
		return errs.Config("the settings for keeping snapshots cannot be negative")
	}
	return checkProperties(c.TableProperties)
}

func (l *warehouse) Secrets() []string { return l.secrets }

func (l *warehouse) Close() error { return l.catalog.Close() }

func (l *warehouse) Capabilities(context.Context) (lakeql.Capabilities, error) {
	return lakeql.Capabilities{Type: "iceberg", TimeTravel: true, Rollback: true}, nil
}
