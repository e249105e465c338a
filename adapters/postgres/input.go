package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/input/pglog"
	"github.com/lakeqlgo/lakeql-go/internal/input/pgread"
	"github.com/lakeqlgo/lakeql-go/internal/sql/txload"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// readableDriver is a driver whose tables and log can be the input of loads.
type readableDriver struct {
	*txload.Driver
	pglog.Server
}

func readable(d *txload.Driver, conn *pgx.ConnConfig) driver.Driver {
	return readableDriver{d, pglog.Server{Server: pgread.Server{Config: conn, Classify: classify}}}
}

// Doctor also shows the log that lakeql's slots hold back.
func (d readableDriver) Doctor(ctx context.Context) []lakeql.Check {
	return append(d.Driver.Doctor(ctx), d.SlotChecks(ctx)...)
}
