package txload

import (
	"cmp"
	"context"
	"slices"

	"github.com/lakeqlgo/lakeql-go/internal/errs"
	"github.com/lakeqlgo/lakeql-go/internal/load"
	"github.com/lakeqlgo/lakeql-go/internal/sqlload"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

func (d *destination) readOnlyError() error {
	return errs.Hint(errs.Unsupported("%s is read-only", d.Location), "Point the source at a server that takes writes.")
}

// writable is the destination of a load. It refuses a read-only server before any input is read.
type writable struct{ *destination }

func (w writable) Open(ctx context.Context, name load.Name, declared schema.Schema) (load.Table, error) {
	t, err := w.destination.Open(ctx, name, declared)
	if err == nil && t.(*table).shape.ReadOnly {
		return nil, w.readOnlyError()
	}
	return t, err
}

// Doctor connects, and creates a table in a transaction that it does not commit.
func (s *Source) Doctor(ctx context.Context) []lakeql.Check {
	d := s.dest
	check := func(name, detail string, err error, hint string) lakeql.Check {
		if err == nil {
			return lakeql.Check{Name: name, OK: true, Detail: detail}
		}
		typed := errs.Typed(errs.Public(err, d.Secrets...))
		return lakeql.Check{Name: name, Detail: typed.Message, Hint: cmp.Or(typed.Hint, hint)}
	}
	version, readOnly, err := d.Dialect.About(ctx, d.DB)
	checks := []lakeql.Check{check("connection", version+" at "+d.Location, err, "Check the source's address and credentials.")}
	if err != nil {
		return checks
	}
	if err = d.readOnlyError(); !readOnly {
		err = d.tryCreate(ctx)
	}
	return append(checks, check("write", "can create tables in schema "+d.Schema, err,
		"Let the user create tables in schema "+d.Schema+", or name another schema."))
}

func (d *destination) tryCreate(ctx context.Context) error {
	schemas, err := d.engine(d.DB).Schemas(ctx, "")
	if err != nil {
		return err
	}
	name := sqlload.PendingName(load.Name{Schema: d.Schema})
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
