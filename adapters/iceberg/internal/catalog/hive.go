package catalog

import (
	"context"

	icecatalog "github.com/apache/iceberg-go/catalog"
	"github.com/apache/iceberg-go/catalog/hive"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/storage"
)

func openHive(config Config, store storage.Store) Catalog {
	// A Thrift connection serves one call at a time, and does not survive a failure.
	connect := func(context.Context) (icecatalog.Catalog, func(), error) {
		client, err := hive.NewCatalog(storageProperties(config.Storage), hive.WithURI(config.URL), hive.WithWarehouse(config.Lake))
		if err != nil {
			return nil, nil, errs.New(lakeql.ErrNetwork, "%w", err)
		}
		return client, func() { _ = client.Close() }, nil
	}
	routeFiles()
	return (&remote{config: config, store: store, exact: true, connect: connect, commit: commitExact,
		classify: func(error) (error, bool) { return nil, false }}).ready()
}
