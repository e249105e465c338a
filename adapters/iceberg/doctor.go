package iceberg

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/google/uuid"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/object"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// Doctor tries the storage and the catalog, and says how Trino would read the lake. It leaves nothing
// behind.
func (l *warehouse) Doctor(ctx context.Context) []lakeql.Check {
	schemas, err := l.catalog.Namespaces(ctx)
	return []lakeql.Check{
		driver.Check("storage", "wrote, read, listed and deleted a file in "+l.config.Location, l.probe(ctx),
			"Check the location, and for S3 the bucket, the endpoint, the region and the credentials."),
		driver.Check("catalog", fmt.Sprintf("%s, with %d schemas", l.address, len(schemas)), err, "Check the catalog's address and credentials."),
		{Name: "trino catalog", OK: true, Detail: l.trinoProperties()},
	}
}

func (l *warehouse) probe(ctx context.Context) (err error) {
	// The file is named as a load's are, as a store may take no others.
	folder := objstore.Join(l.config.Location, "_lakeql_doctor", uuid.NewString(), "data")
	location, content := objstore.Join(folder, "probe.parquet"), []byte("lakeql doctor\n")
	if err := l.store.Put(ctx, location, content); err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, l.store.Delete(context.WithoutCancel(ctx), location)) }()
	if read, err := object.Read(ctx, l.store, location); err != nil || !bytes.Equal(read, content) {
		return cmp.Or(err, errors.New("a file came back changed"))
	}
	for _, err := range l.store.List(ctx, folder) {
		return err
	}
	return errors.New("a new file is missing from the listing of its folder")
}

// trinoProperties returns a Trino catalog file for the lake. Secrets are left to Trino's environment.
func (l *warehouse) trinoProperties() string {
	lines := []string{"connector.name=iceberg"}
	add := func(key, value string) {
		if value != "" {
			lines = append(lines, key+"="+value)
		}
	}
	switch scheme, _, _ := strings.Cut(strings.ToLower(l.address), ":"); scheme {
	case "sqlite":
		return "Trino cannot share a SQLite catalog. For a lake that it reads, use a PostgreSQL, REST, Glue or Hive catalog."
	case "glue":
		add("iceberg.catalog.type", "glue")
		add("hive.metastore.glue.region", l.config.Storage.Region)
	case "thrift":
		add("iceberg.catalog.type", "hive_metastore")
		add("hive.metastore.uri", l.address)
	case "http", "https":
		add("iceberg.catalog.type", "rest")
		add("iceberg.rest-catalog.uri", l.address)
		add("iceberg.rest-catalog.warehouse", l.config.REST.Warehouse)
		if l.config.REST.Credential != "" {
			add("iceberg.rest-catalog.security", "OAUTH2\niceberg.rest-catalog.oauth2.credential=${ENV:CATALOG_CREDENTIAL}")
		} else if l.config.REST.Token != "" {
			add("iceberg.rest-catalog.security", "OAUTH2\niceberg.rest-catalog.oauth2.token=${ENV:CATALOG_TOKEN}")
		}
	default:
		add("iceberg.catalog.type", "jdbc")
		add("iceberg.jdbc-catalog.catalog-name", l.config.CatalogName)
		add("iceberg.jdbc-catalog.driver-class", "org.postgresql.Driver")
		add("iceberg.jdbc-catalog.connection-url", "jdbc:postgresql:"+strings.TrimPrefix(l.address, scheme+":"))
		user, _, _ := errs.SplitLogin(l.config.Catalog)
		if plain, err := url.PathUnescape(user); err == nil {
			add("iceberg.jdbc-catalog.connection-user", plain)
		}
		add("iceberg.jdbc-catalog.connection-password", "${ENV:CATALOG_PASSWORD}")
		add("iceberg.jdbc-catalog.default-warehouse-dir", l.config.Location)
	}
	if s := l.config.Storage; !objstore.IsLocal(l.config.Location) {
		add("hive.s3.region", s.Region)
		if s.Endpoint != "" {
			add("hive.s3.endpoint", errs.Redact(s.Endpoint))
			add("hive.s3.path-style-access", "true")
		}
		add("hive.s3.aws-access-key", "${ENV:AWS_ACCESS_KEY_ID}")
		add("hive.s3.aws-secret-key", "${ENV:AWS_SECRET_ACCESS_KEY}")
	}
	return strings.Join(lines, "\n")
}
