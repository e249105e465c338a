package txload

import (
	"context"
	"slices"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

func (d *Driver) readOnlyError() error {
	return errs.Hint(errs.Unsupported("%s is read-only", d.Location), "Point the source at a server that takes writes.")
}

// Doctor connects, and creates a table that it does not keep.
func (d *Driver) Doctor(ctx context.Context) []lakeql.Check {
	version, readOnly, err := d.Dialect.About(ctx, d.DB)
	checks := []lakeql.Check{driver.Check("connection", version+" at "+d.Location, err, "Check the source's address and credentials.")}
	if err != nil {
		return checks
	}
	if err = d.readOnlyError(); !readOnly {
		err = d.tryCreate(ctx)
	}
	return append(checks, driver.Check("write", "can create tables in schema "+d.Schema, err,
		"Let the user create tables in schema "+d.Schema+", or name another schema."))
}

func (d *Driver) tryCreate(ctx context.Context) error {
	schemas, err := d.server(d.DB).Schemas(ctx, "")
	if err != nil {
		return err
	}
	name := sqlload.PendingName(driver.Name{Schema: d.Schema})
	if d.swapper != nil {
		return d.createAndDrop(ctx, name, slices.Contains(schemas, d.Schema))
	}
	statements := []string{"BEGIN TRANSACTION"}
	if !slices.Contains(schemas, d.Schema) {
		statements = append(statements, d.Dialect.Prepare(name)...)
	}
	session, err := d.DB.Session(ctx)
	if err != nil {
		return err
	}
	defer session.Release(false)
	return sqlload.Run(ctx, session, append(statements, d.sql.CreateTable(name, sqlload.LoadsColumns()), "ROLLBACK TRANSACTION")...)
}

// createAndDrop creates no schema, as it could not drop one that another writer may have begun to use.
func (d *Driver) createAndDrop(ctx context.Context, name driver.Name, hasSchema bool) error {
	if !hasSchema {
		return errs.New(lakeql.ErrNotFound, "there is no schema %s that this user can see; a load would try to create it", name.Schema)
	}
	return sqlload.Run(ctx, d.DB, d.Dialect.CreatePending(name, sqlload.LoadsColumns(), false), d.sql.DropTable(name))
}
