package catalog

import (
	"context"
	"strings"

	"github.com/lakeqlgo/lakeql-go/internal/driver"
)

// Speller is a Catalog in which names that differ in case are different tables.
type Speller interface {
	// Spellings returns the tables that have a name in any case. Once it has found the very name, it
	// may leave the others out.
	Spellings(ctx context.Context, name driver.Name) ([]driver.Name, error)
}

func sameButForCase(a, b string) bool { return strings.ToLower(a) == strings.ToLower(b) } //nolint:staticcheck // as new names are lower-cased

func (d *database) Spellings(ctx context.Context, name driver.Name) (names []driver.Name, err error) {
	err = d.read(ctx, func(ctx context.Context) error {
		// SQLite's lower() knows only ASCII.
		rows, err := d.db.QueryContext(ctx, `SELECT table_namespace, table_name FROM iceberg_tables
			WHERE catalog_name = $1 AND length(table_name) = length(CAST($2 AS text))`, d.config.Name, name.Table)
		if err != nil {
			return err
		}
		defer func() { _ = rows.Close() }()
		for rows.Next() {
			var found driver.Name
			if err := rows.Scan(&found.Schema, &found.Table); err != nil {
				return err
			}
			if sameButForCase(found.Schema, name.Schema) && sameButForCase(found.Table, name.Table) {
				names = append(names, found)
			}
		}
		return rows.Err()
	})
	return names, err
}
