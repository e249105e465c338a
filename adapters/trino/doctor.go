package trino

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"

	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/catalog"
	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/client"
	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/dialect"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// Capabilities says what the source can do in its own catalog.
func (s *cluster) Capabilities(ctx context.Context) (lakeql.Capabilities, error) {
	r, err := s.catalog(ctx, "")
	if err != nil {
		return lakeql.Capabilities{}, err
	}
	iceberg := r.Kind == catalog.Iceberg
	can := lakeql.Capabilities{Type: "trino", Query: true, TimeTravel: iceberg, Rollback: iceberg, Views: r.Kind == catalog.Hive}
	if !can.Views {
		// Only an attempt tells. This one cannot succeed, as its schema does not exist.
		err := r.Run(ctx, "CREATE VIEW "+dialect.SQL.Name(nowhere(r.Name))+" AS SELECT 1 AS probe")
		can.Views = client.Missing(err) || client.Named(err, "NOT_FOUND")
	}
	return can, nil
}

// nowhere names a table in a schema that does not exist.
func nowhere(catalog string) driver.Name {
	return driver.Name{Catalog: catalog, Schema: driver.Reserved + strings.ToLower(rand.Text()), Table: "probe"}
}

// Doctor tries the server, the catalog and the storage path, and leaves nothing behind.
func (s *cluster) Doctor(ctx context.Context) []lakeql.Check {
	var version string
	err := sqlload.One(ctx, s.client, "SELECT version()", &version)
	checks := []lakeql.Check{driver.Check("engine", "Trino "+version+" at "+s.client.URL(), err, "")}
	if err == nil {
		checks = append(checks, s.checkCatalog(ctx)...)
	}
	if s.lake != nil {
		checks = append(checks, s.lake.Doctor(ctx)...)
	}
	if s.store != nil {
		probe := objstore.Join(s.config.Location, driver.Reserved+"probe_"+rand.Text())
		err := s.store.Put(ctx, probe, []byte("probe"))
		if err == nil {
			err = s.store.Delete(ctx, probe)
		}
		checks = append(checks, driver.Check("storage", "can write and delete in "+s.config.Location, err, ""))
	}
	return checks
}

func (s *cluster) checkCatalog(ctx context.Context) []lakeql.Check {
	c, err := catalog.New(ctx, s.client, s.config.Catalog, "", s.config.TableProperties)
	var schemas []string
	if err == nil {
		schemas, err = c.Server().Schemas(ctx, c.Name)
	}
	switch {
	case err != nil:
	case s.lake != nil && c.Kind != catalog.Iceberg:
		err = errs.Hint(errs.Config("catalog %s has the connector %s, but the source has a lake", c.Name, c.Connector), "Name the Iceberg catalog that reads the lake.")
	case s.lake != nil:
		err = s.sameSchemas(ctx, schemas)
	case s.store != nil && c.Kind != catalog.Hive:
		err = errs.Hint(errs.Config("catalog %s has the connector %s, but the source has a location for Hive tables", c.Name, c.Connector), "Name a Hive catalog, or leave the location out.")
	}
	checks := []lakeql.Check{driver.Check("trino catalog", "catalog "+c.Name+", with the connector "+c.Connector, err, "")}
	if err == nil && c.Kind == catalog.Hive {
		checks = append(checks, driver.Check("timestamps", "views and other clients see microseconds", s.checkPrecision(ctx, c), ""))
	}
	if err == nil && s.store != nil {
		// The call cannot succeed, and says so in another way if the procedure is turned off.
		err := c.Run(ctx, dialect.Procedure(nowhere(c.Name), "register_partition", "ARRAY['a']", "ARRAY['a']"))
		if !client.Named(err, "PERMISSION_DENIED") {
			err = nil
		} else {
			err = errs.Hint(err, "To partition by a field, set hive.allow-register-partition-procedure=true in the catalog's properties.")
		}
		checks = append(checks, driver.Check("partitions", "partition folders can be registered", err, ""))
	}
	return checks
}

// checkPrecision looks at a Hive catalog as a session does that sets nothing. A view always does.
func (s *cluster) checkPrecision(ctx context.Context, c catalog.Catalog) error {
	c.Client = s.client
	session, err := c.Session(ctx)
	if err != nil || session[catalog.Precision] == "MICROSECONDS" {
		return err
	}
	return errs.Hint(errs.Config("catalog %s shows timestamps in %s, so views and other clients do not see them as they were loaded",
		c.Name, strings.ToLower(session[catalog.Precision])), "Set hive.timestamp-precision=MICROSECONDS in the catalog's properties.")
}

// sameSchemas notices a lake that is not the one behind Trino's catalog.
func (s *cluster) sameSchemas(ctx context.Context, inTrino []string) error {
	inLake, err := s.lake.Schemas(ctx)
	if err != nil || len(inLake) == 0 || slices.ContainsFunc(inLake, func(name string) bool { return slices.Contains(inTrino, name) }) {
		return nil //nolint:nilerr // the lake's own checks report it
	}
	return errs.Hint(errs.Config("catalog %s has none of the lake's schemas", s.config.Catalog),
		"Give Trino the catalog properties below; iceberg.jdbc-catalog.catalog-name must match.")
}
