package iceberg

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/google/uuid"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/catalog"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/manifest"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/object"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// Doctor tries the storage and the catalog, and says how Trino would read the lake. It leaves nothing
// behind.
func (l *warehouse) Doctor(ctx context.Context) []lakeql.Check {
	schemas, err := l.catalog.Namespaces(ctx)
	checks := []lakeql.Check{
		l.checkStorage(ctx),
		driver.Check("catalog", fmt.Sprintf("%s, with %d schemas", l.address, len(schemas)), err, "Check the catalog's address and credentials."),
	}
	if moved := l.findRelocated(ctx); moved != nil {
		checks = append(checks, driver.Check("location", "", moved, ""))
	}
	return append(checks,
		lakeql.Check{Name: "trino catalog", OK: true, Detail: l.trinoProperties(false)},
		lakeql.Check{Name: "newer trino catalog", OK: true, Detail: l.trinoProperties(true)})
}

func (l *warehouse) checkStorage(ctx context.Context) lakeql.Check {
	if catalog.Vends(l.catalog) {
		return lakeql.Check{Name: "storage", OK: true, Detail: "not tried: the catalog gives credentials for each table"}
	}
	return driver.Check("storage", "wrote, read, listed and deleted a file in "+l.config.Location, l.probe(ctx),
		"Check the location, and for S3 the bucket, the endpoint, the region and the credentials.")
}

// findRelocated returns the error of the first table whose lake was copied or moved, if any. A catalog
// on a server does not move with a lake.
func (l *warehouse) findRelocated(ctx context.Context) error {
	const most = 200
	if l.bucket == nil && !strings.HasPrefix(l.address, "sqlite:") {
		return nil
	}
	names, _ := l.Tables(ctx, "") // Another check tells of a catalog that fails.
	_, err := object.Map(ctx, names[:min(len(names), most)], func(ctx context.Context, name driver.Name) (any, error) {
		t, err := l.open(ctx, name, manifest.NewReader(l.store))
		if err == nil {
			return nil, t.checkPlace()
		}
		if errors.Is(err, errRelocated) {
			return nil, err
		}
		return nil, nil
	})
	return err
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
	if l.bucket != nil {
		if err := l.bucket.CheckConditions(ctx, location); err != nil {
			return err
		}
	}
	for _, err := range l.store.List(ctx, folder) {
		return err
	}
	return errors.New("a new file is missing from the listing of its folder")
}
