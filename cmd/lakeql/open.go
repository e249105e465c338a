package main

import (
	"context"

	"github.com/lakeqlgo/lakeql-go/adapters/fabric"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg"
	"github.com/lakeqlgo/lakeql-go/adapters/postgres"
	"github.com/lakeqlgo/lakeql-go/adapters/trino"
	"github.com/lakeqlgo/lakeql-go/cmd/lakeql/internal/config"
	"github.com/lakeqlgo/lakeql-go/internal/errs"
	"github.com/lakeqlgo/lakeql-go/internal/source"
)

// using opens a source for the length of one call.
func using(ctx context.Context, settings *config.Source, do func(source.Source) error) error {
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

func open(ctx context.Context, settings *config.Source) (source.Source, error) {
	switch settings.Type {
	case config.Trino:
		return trino.Open(ctx, settings.Trino)
	case config.Postgres:
		return postgres.Open(ctx, settings.Postgres)
	case config.Fabric:
		return fabric.Open(ctx, settings.Fabric)
	}
	return iceberg.Open(ctx, settings.Iceberg)
}

func withSnapshots(src source.Source, command string) (source.Snapshots, error) {
	snapshots, ok := src.(source.Snapshots)
	if !ok {
		return nil, errs.Unsupported("%s needs Iceberg snapshots, which this source does not have", command)
	}
	return snapshots, nil
}

func withEngine(src source.Source, command, instead string) (source.SQL, error) {
	engine, ok := src.(source.SQL)
	if !ok {
		return nil, errs.Hint(errs.Unsupported("%s needs a SQL engine, and a lake has none", command),
			"Pick a Trino, PostgreSQL or Fabric source with --source, or use `lakeql %s`.", instead)
	}
	return engine, nil
}
