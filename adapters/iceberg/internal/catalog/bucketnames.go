package catalog

import (
	"context"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/object"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
)

// Namespaces implements Catalog. A namespace exists as long as it has a table.
func (b *Bucket) Namespaces(ctx context.Context) (names []string, err error) {
	if err := b.checkOwn(ctx); err != nil {
		return nil, err
	}
	folders, err := b.store.Folders(ctx, b.lake)
	if err != nil {
		return nil, err
	}
	each, err := object.Map(ctx, folders, func(ctx context.Context, folder string) ([]driver.Name, error) {
		return b.tablesIn(ctx, folder, true)
	})
	for _, tables := range each {
		if len(tables) > 0 {
			names = append(names, tables[0].Schema)
		}
	}
	return names, err
}

// Tables implements Catalog.
func (b *Bucket) Tables(ctx context.Context, namespace string) (names []string, err error) {
	if err := b.checkOwn(ctx); err != nil {
		return nil, err
	}
	tables, err := b.tablesIn(ctx, b.spell(namespace), false)
	for _, table := range tables {
		names = append(names, table.Table)
	}
	return names, err
}

// tablesIn returns the tables in a schema's folder. With some, it stops once it has any.
func (b *Bucket) tablesIn(ctx context.Context, schema string, some bool) (names []driver.Name, err error) {
	if !spelled.MatchString(schema) {
		return nil, nil
	}
	folders, err := b.store.Folders(ctx, objstore.Join(b.lake, schema))
	if err != nil {
		return nil, err
	}
	folders = slices.DeleteFunc(folders, func(folder string) bool { return !spelled.MatchString(folder) })
	for batch := range slices.Chunk(folders, object.Parallel) {
		found, err := object.Map(ctx, batch, func(ctx context.Context, folder string) (driver.Name, error) {
			return b.tableIn(ctx, schema, folder)
		})
		if err != nil {
			return nil, err
		}
		names = append(names, slices.DeleteFunc(found, func(name driver.Name) bool { return name.Table == "" })...)
		if some && len(names) > 0 {
			break
		}
	}
	return names, nil
}

// spelled matches the name of a folder that may be a schema's or a table's.
var spelled = regexp.MustCompile(`^[a-z0-9_~-]+$`)

// tableIn returns the name of the table in a folder, or none.
func (b *Bucket) tableIn(ctx context.Context, schema, folder string) (none driver.Name, _ error) {
	unspell := func(folder string) string {
		name, _ := url.PathUnescape(strings.ReplaceAll(folder, "~", "%"))
		return name
	}
	name := driver.Name{Schema: unspell(schema), Table: unspell(folder)}
	asSpelled, place := NewBucket(b.lake, b.store, func(folder string) string { return folder }), driver.Name{Schema: schema, Table: folder}
	whole := b.Folder(name) == asSpelled.Folder(place)
	hint, err := asSpelled.readHint(ctx, place)
	if err != nil {
		return none, err
	}
	if whole && hint.number > 0 && !hint.dropped {
		return name, nil
	}
	now, err := asSpelled.search(ctx, place)
	if err != nil || now.Metadata == nil {
		return none, err
	}
	if !whole {
		name.Schema, name.Table, _ = strings.Cut(now.Metadata.Properties()[nameProperty], ".")
	}
	return name, nil
}
