package iceberg

import (
	"context"
	"slices"
	"strings"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/catalog"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/manifest"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// Measure counts data files only.
func (t *table) Measure(ctx context.Context, info *lakeql.TableInfo) (err error) {
	info.Rows, err = readLatest(ctx, t, func(t *table) (int64, error) {
		files, err := t.manifests.Files(ctx, t.current())
		if err != nil {
			return 0, err
		}
		data := slices.DeleteFunc(slices.Clone(files), func(f manifest.File) bool { return !f.IsData() })
		info.Files, info.Bytes, info.Snapshot = int64(len(data)), sizeOf(data), t.state.Snapshot
		return t.rowsOf(ctx, files)
	})
	return err
}

func (l *warehouse) Schemas(ctx context.Context) ([]string, error) { return l.catalog.Namespaces(ctx) }

func (l *warehouse) Tables(ctx context.Context, schema string) (names []driver.Name, err error) {
	schemas := []string{strings.ToLower(schema)}
	if _, cased := l.catalog.(catalog.Speller); schema == "" || cased {
		all, err := l.catalog.Namespaces(ctx)
		if err != nil && schema == "" {
			return nil, err
		}
		// A name stands for each of its spellings. It may be one that cannot be listed.
		all = slices.DeleteFunc(all, func(other string) bool { return schema != "" && !strings.EqualFold(other, schema) })
		if len(all) > 0 || schema == "" {
			schemas = all
		}
	}
	for _, schema := range schemas {
		tables, err := l.catalog.Tables(ctx, schema)
		if err != nil {
			return nil, err
		}
		for _, table := range tables {
			names = append(names, driver.Name{Schema: schema, Table: table})
		}
	}
	return names, nil
}

// Views returns no names: a view needs an engine.
func (l *warehouse) Views(ctx context.Context, _ string) ([]driver.Name, error) {
	return nil, ctx.Err()
}
