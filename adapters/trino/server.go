package trino

import (
	"context"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/catalog"
	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/client"
	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/dialect"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
)

func (s *cluster) Query(ctx context.Context, sql string) (array.RecordReader, error) {
	c, err := s.catalog(ctx, "")
	if err != nil {
		return nil, err
	}
	conn := s.client
	if c.Kind == catalog.Hive {
		conn = c.Client // for its microseconds
	}
	rows, columns, err := catalog.Select(ctx, conn.Once(), strings.TrimRight(sql, "; \t\r\n"))
	if err != nil {
		return nil, err
	}
	server := c.Server()
	server.Conn = started{rows: rows}
	return server.Read(ctx, sqlload.Statement{}, columns)
}

// started is a connection whose one query is running already.
type started struct {
	sqlload.Conn
	rows *client.Rows
}

func (s started) Query(context.Context, sqlload.Statement) (sqlload.Rows, error) { return s.rows, nil }

func (s *cluster) NewestView(ctx context.Context, table driver.Table, view driver.Name, key []string) (driver.Update, error) {
	c, err := s.catalog(ctx, table.State().Name.Catalog)
	if err != nil {
		return nil, err
	}
	statement, err := c.Server().NewestView(catalog.Whole(table.State()), view, key)
	create := func(ctx context.Context, _ driver.Entry, _ *driver.Effect) error {
		err := c.Ensure(ctx, statement)
		if client.Missing(err) || client.Named(err, "NOT_FOUND") {
			err = c.Ensure(ctx, dialect.CreateSchema(view), statement)
		}
		if client.Named(err, "NOT_SUPPORTED") && strings.Contains(strings.ToLower(err.Error()), "view") {
			return errs.Unsupported("catalog %s has no views", view.Catalog)
		}
		return err
	}
	return &driver.Action{On: table, Effect: driver.Effect{SQL: []string{statement}}, Do: create}, err
}

func (s *cluster) Abandoned(ctx context.Context, beside driver.Name, age time.Duration) (driver.Update, error) {
	c, err := s.catalog(ctx, beside.Catalog)
	if err != nil {
		return nil, err
	}
	return c.Server().Abandoned(ctx, beside, age)
}
