package main

import (
	"cmp"
	"context"

	"github.com/lakeqlgo/lakeql-go/adapters/fabric"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg"
	"github.com/lakeqlgo/lakeql-go/adapters/mysql"
	"github.com/lakeqlgo/lakeql-go/adapters/postgres"
	"github.com/lakeqlgo/lakeql-go/adapters/trino"
	"github.com/lakeqlgo/lakeql-go/cmd/lakeql/internal/config"
	"github.com/lakeqlgo/lakeql-go/source"
)

// using opens a source for the length of one call.
func using(ctx context.Context, settings *config.Settings, do func(*source.Source) error) error {
	if settings.Lake != nil {
		lake, err := iceberg.Open(ctx, settings.Lake.Iceberg)
		if err != nil {
			return err
		}
		defer lake.Close()
		settings.Trino.Lake = lake
	}
	src, err := open(ctx, settings)
	if err != nil {
		return err
	}
	// Whatever the call did is committed by now, and a failure to close cannot undo it.
	defer src.Close()
	return do(src)
}

func open(ctx context.Context, settings *config.Settings) (*source.Source, error) {
	switch settings.Type {
	case config.Trino:
		cluster, err := trino.Open(ctx, settings.Trino)
		return cmp.Or(cluster, &trino.Source{}).Source, err
	case config.Postgres:
		database, err := postgres.Open(ctx, settings.Postgres)
		return cmp.Or(database, &postgres.Database{}).Source, err
	case config.MySQL:
		database, err := mysql.Open(ctx, settings.MySQL)
		return cmp.Or(database, &mysql.Database{}).Source, err
	case config.Fabric:
		warehouse, err := fabric.Open(ctx, settings.Fabric)
		return cmp.Or(warehouse, &fabric.Warehouse{}).Source, err
	}
	lake, err := iceberg.Open(ctx, settings.Iceberg)
	return cmp.Or(lake, &iceberg.Lake{}).Source, err
}
