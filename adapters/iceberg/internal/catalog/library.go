package catalog

import (
	"context"
	"strings"

	icecatalog "github.com/apache/iceberg-go/catalog"
	"github.com/apache/iceberg-go/table"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/object"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
)

// through runs a call on one of iceberg-go's catalogs.
type through func(context.Context, func(context.Context, icecatalog.Catalog) error) error

func identifier(name driver.Name) table.Identifier { return table.Identifier{name.Schema, name.Table} }

func (run through) Drop(ctx context.Context, name driver.Name) error {
	return run(ctx, func(ctx context.Context, c icecatalog.Catalog) error {
		return object.Except(c.DropTable(ctx, identifier(name)), icecatalog.ErrNoSuchTable)
	})
}

// ask returns the result of a call. After an error it reads none, as a call that was given up on may still run.
func ask[T any](ctx context.Context, run through, call func(context.Context, icecatalog.Catalog) (T, error)) (none T, _ error) {
	var value T
	err := run(ctx, func(ctx context.Context, c icecatalog.Catalog) (err error) {
		value, err = call(ctx, c)
		return err
	})
	if err != nil {
		return none, err
	}
	return value, nil
}

func (run through) Namespaces(ctx context.Context) ([]string, error) {
	return ask(ctx, run, func(ctx context.Context, c icecatalog.Catalog) (names []string, err error) {
		found, err := c.ListNamespaces(ctx, nil)
		for _, namespace := range found {
			names = append(names, strings.Join(namespace, "."))
		}
		return names, err
	})
}

func (run through) Tables(ctx context.Context, namespace string) ([]string, error) {
	return ask(ctx, run, func(ctx context.Context, c icecatalog.Catalog) (names []string, _ error) {
		if exists, err := c.CheckNamespaceExists(ctx, table.Identifier{namespace}); !exists {
			return nil, err
		}
		for found, err := range c.ListTables(ctx, table.Identifier{namespace}) {
			if err != nil {
				return nil, err
			}
			names = append(names, icecatalog.TableNameFromIdent(found))
		}
		return names, nil
	})
}
