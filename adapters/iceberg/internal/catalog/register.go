package catalog

import (
	"context"
	"errors"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// ErrOthersTables marks the refusal to start a catalog in a lake that has another's tables.
var ErrOthersTables = errors.New("the lake holds another catalog's tables")

func othersTables(format string, args ...any) error {
	failure := errs.New(lakeql.ErrConfig, format, args...)
	failure.Cause = ErrOthersTables
	return failure
}

// Registrar is a Catalog that can take in a table which exists.
type Registrar interface {
	// Register gives a name to the table that has this version, and creates the namespace. It returns
	// driver.ErrLost if the name is taken.
	Register(ctx context.Context, name driver.Name, version Version) error
}

func (d *database) Register(ctx context.Context, name driver.Name, version Version) error {
	if err := d.create(ctx); err != nil {
		return err
	}
	return d.run(ctx, func(ctx context.Context) error { return d.point(ctx, &Swap{Name: name}, version.Location) })
}
