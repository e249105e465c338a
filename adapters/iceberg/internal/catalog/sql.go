package catalog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/object"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// database is a catalog in Iceberg's JDBC layout. iceberg-go's treats a location as a URL, and would put
// the metadata of a lake in "my lake" into "my%20lake". It also logs a warning for the layout that
// PyIceberg and Trino 434 use.
type database struct {
	config  Config
	store   storage.Store
	db      *sql.DB
	dialect dialect
	created atomic.Bool
	// newest holds each table's last Version. A metadata file never changes, so it is parsed once.
	newest sync.Map
}

// dialect is what differs between SQLite and PostgreSQL.
type dialect interface {
	// present reports, without creating it, whether the database is there to be asked.
	present() bool
	// empty is called when the catalog's SQL tables are not there, and may object to that.
	empty(ctx context.Context) error
	// prepare makes the database ready for its SQL tables.
	prepare(ctx context.Context) error
	// classify returns an error's kind, if it knows, and whether the statement certainly failed.
	classify(err error) (kind error, certain bool)
	noTables(err error) bool
}

const createTables = `
CREATE TABLE IF NOT EXISTS iceberg_tables (catalog_name VARCHAR NOT NULL, table_namespace VARCHAR NOT NULL, table_name VARCHAR NOT NULL,
	iceberg_type VARCHAR, metadata_location VARCHAR, previous_metadata_location VARCHAR, PRIMARY KEY (catalog_name, table_namespace, table_name));
CREATE TABLE IF NOT EXISTS iceberg_namespace_properties (catalog_name VARCHAR NOT NULL, namespace VARCHAR NOT NULL, property_key VARCHAR NOT NULL,
	property_value VARCHAR, PRIMARY KEY (catalog_name, namespace, property_key))`

const whereTable = ` WHERE catalog_name = $1 AND table_namespace = $2 AND table_name = $3`

func (d *database) Exact() bool  { return true }
func (d *database) Close() error { return d.db.Close() }

func (d *database) Expect(context.Context, driver.Name) error { return nil }

// run bounds a call to the database, and types its error.
func (d *database) run(ctx context.Context, call func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, d.config.timeout())
	defer cancel()
	err := call(ctx)
	if err == nil || errors.Is(err, driver.ErrLost) {
		return err
	}
	kind, certain := d.dialect.classify(err)
	if err = d.config.failure(kind, err); certain {
		return refused(err)
	}
	return err
}

// read is run for a call that has nothing to find in a catalog that was never written.
func (d *database) read(ctx context.Context, call func(context.Context) error) error {
	blank := !d.dialect.present()
	if !blank {
		err := d.run(ctx, func(ctx context.Context) error {
			err := call(ctx)
			if blank = d.dialect.noTables(err); blank {
				return nil
			}
			return err
		})
		if !blank {
			return err
		}
	}
	return d.dialect.empty(ctx)
}

func (d *database) Load(ctx context.Context, name driver.Name) (Version, error) {
	for last := ""; ; {
		var pointer sql.NullString
		err := d.read(ctx, func(ctx context.Context) error {
			err := d.db.QueryRowContext(ctx, `SELECT metadata_location FROM iceberg_tables`+whereTable,
				d.config.Name, name.Schema, name.Table).Scan(&pointer)
			return object.Except(err, sql.ErrNoRows)
		})
		if err != nil || !pointer.Valid {
			return Version{}, err
		}
		version, err := d.version(ctx, name, pointer.String)
		// Fast writers may have trimmed the file since the pointer was read.
		if !errors.Is(err, fs.ErrNotExist) || pointer.String == last {
			return version, err
		}
		last = pointer.String
	}
}

// texts returns the rows of a query for one column.
func (d *database) texts(ctx context.Context, query string, args ...any) (texts []string, err error) {
	err = d.read(ctx, func(ctx context.Context) error {
		rows, err := d.db.QueryContext(ctx, query, args...)
		if err != nil {
			return err
		}
		defer func() { _ = rows.Close() }()
		for rows.Next() {
			var text string
			if err := rows.Scan(&text); err != nil {
				return err
			}
			texts = append(texts, text)
		}
		return rows.Err()
	})
	return texts, err
}

func (d *database) Pointers(ctx context.Context) ([]string, error) {
	return d.texts(ctx, `SELECT metadata_location FROM iceberg_tables WHERE metadata_location IS NOT NULL`)
}

func (d *database) Namespaces(ctx context.Context) ([]string, error) {
	return d.texts(ctx, `SELECT table_namespace FROM iceberg_tables WHERE catalog_name = $1
		UNION SELECT namespace FROM iceberg_namespace_properties WHERE catalog_name = $1`, d.config.Name)
}

// Tables leaves out views. The join gives the column iceberg_type to an older database, which lacks it.
func (d *database) Tables(ctx context.Context, namespace string) ([]string, error) {
	return d.texts(ctx, `SELECT table_name FROM iceberg_tables NATURAL LEFT JOIN (SELECT CAST(NULL AS VARCHAR) AS iceberg_type) AS untyped
		WHERE catalog_name = $1 AND table_namespace = $2 AND coalesce(iceberg_type, 'TABLE') = 'TABLE'`, d.config.Name, namespace)
}

func (d *database) version(ctx context.Context, name driver.Name, location string) (Version, error) {
	if known, ok := d.newest.Load(name); ok && known.(Version).Location == location {
		return known.(Version), nil
	}
	metadata, err := ReadMetadata(ctx, d.store, location)
	if err != nil && d.isView(ctx, name) {
		return Version{}, errs.Hint(errs.Unsupported("%s is a view, which only an engine can read or change", name), "Use a Trino source, or name a table.")
	}
	if err != nil {
		return Version{}, fmt.Errorf("table %s: %w", name, err)
	}
	version := Version{metadata, location}
	d.newest.Store(name, version)
	return version, nil
}

// isView reports whether a row is that of a view. Older databases have no column to say so.
func (d *database) isView(ctx context.Context, name driver.Name) bool {
	return nil == d.run(ctx, func(ctx context.Context) error {
		return d.db.QueryRowContext(ctx, `SELECT 1 FROM iceberg_tables`+whereTable+` AND iceberg_type = 'VIEW'`,
			d.config.Name, name.Schema, name.Table).Scan(new(int))
	})
}

func (d *database) Commit(ctx context.Context, swap *Swap) (Version, error) {
	// The catalog comes before the first metadata file, or that would look like a lost catalog's.
	if swap.creates() {
		if err := d.create(ctx); err != nil {
			return Version{}, refused(err)
		}
	}
	version, err := writeMetadata(ctx, d.store, swap)
	if err != nil {
		return Version{}, err
	}
	if err := d.run(ctx, func(ctx context.Context) error { return d.point(ctx, swap, version.Location) }); err != nil {
		return Version{}, err
	}
	d.newest.Store(swap.Name, version)
	return version, nil
}

// point is the compare-and-swap. A new table's namespace appears in the same transaction.
func (d *database) point(ctx context.Context, swap *Swap, location string) error {
	name := swap.Name
	if !swap.creates() {
		return won(d.db.ExecContext(ctx, `UPDATE iceberg_tables SET metadata_location = $4, previous_metadata_location = $5`+
			whereTable+` AND metadata_location = $5`, d.config.Name, name.Schema, name.Table, location, swap.Base.Location))
	}
	tx, err := d.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	err = won(tx.ExecContext(ctx, `INSERT INTO iceberg_tables (catalog_name, table_namespace, table_name, metadata_location)
		VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`, d.config.Name, name.Schema, name.Table, location))
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `INSERT INTO iceberg_namespace_properties (catalog_name, namespace, property_key, property_value)
		VALUES ($1, $2, 'exists', 'true') ON CONFLICT DO NOTHING`, d.config.Name, name.Schema)
	if err != nil {
		return err
	}
	return tx.Commit()
}

func won(result sql.Result, err error) error {
	if err != nil {
		return err
	}
	changed, err := result.RowsAffected()
	if err == nil && changed == 0 {
		return driver.ErrLost
	}
	return err
}

// create makes the catalog's SQL tables. Both databases fail one of two such attempts that race,
// IF NOT EXISTS or not, so it tries again.
func (d *database) create(ctx context.Context) error {
	if d.created.Load() {
		return nil
	}
	pause := backoff.NewExponentialBackOff()
	pause.InitialInterval = 10 * time.Millisecond
	err := d.run(ctx, func(ctx context.Context) error {
		_, err := backoff.Retry(ctx, func() (any, error) { return nil, d.createOnce(ctx) }, backoff.WithBackOff(pause), backoff.WithMaxTries(12))
		return err
	})
	d.created.Store(err == nil)
	return err
}

func (d *database) createOnce(ctx context.Context) error {
	if err := d.dialect.prepare(ctx); err != nil {
		return err
	}
	// A role that may use the tables need not be allowed to create any.
	if _, err := d.db.ExecContext(ctx, `SELECT 1 FROM iceberg_tables, iceberg_namespace_properties WHERE 1 = 0`); !d.dialect.noTables(err) {
		return err
	}
	tx, err := d.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	for statement := range strings.SplitSeq(createTables, ";") {
		if _, err := tx.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return tx.Commit()
}

func (d *database) Drop(ctx context.Context, name driver.Name) error {
	d.newest.Delete(name)
	return d.read(ctx, func(ctx context.Context) error {
		_, err := d.db.ExecContext(ctx, `DELETE FROM iceberg_tables`+whereTable, d.config.Name, name.Schema, name.Table)
		return err
	})
}
