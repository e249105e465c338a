package catalog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"

	"modernc.org/sqlite"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/storage"
)

type sqliteFile struct {
	*database
	path string
	// fresh is set once the lake has been seen to hold no tables.
	fresh atomic.Bool
}

// urlStart leaves out a Windows drive, which has one letter.
var urlStart = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]+:/`)

func openSQLite(config Config, path string, store storage.Store) (Catalog, error) {
	if path == "" {
		return nil, errs.Config("the catalog sqlite: needs the path of a file")
	}
	if urlStart.MatchString(path) || strings.Contains(path, "://") {
		return nil, errs.Hint(errs.Config("a SQLite catalog is a file on this machine, and cannot be at a URL"),
			"Give sqlite:PATH, or for a catalog that machines share: postgres://…, https://… (REST), thrift://… or glue:.")
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: fmt.Sprintf("_txlock=immediate&_pragma=busy_timeout(%d)&_pragma=synchronous(FULL)", config.timeout().Milliseconds())}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	file := &sqliteFile{path: path}
	file.database = &database{config: config, store: store, db: db, dialect: file}
	return file.database, nil
}

func (s *sqliteFile) present() bool {
	_, err := os.Stat(s.path)
	return !errors.Is(err, fs.ErrNotExist)
}

var tableMetadata = regexp.MustCompile(`^/?[^/]+/[^/]+/metadata/[^/]+\.metadata\.json$`)

// empty refuses to start a catalog over the tables of one that was lost: loads would start those
// tables again, with no memory of their ids, in folders that upkeep would then clear out.
func (s *sqliteFile) empty(ctx context.Context) error {
	if s.fresh.Load() {
		return nil
	}
	for object, err := range s.store.List(ctx, s.config.Lake) {
		if err != nil {
			return err
		}
		if !tableMetadata.MatchString(strings.TrimPrefix(object.Location, s.config.Lake)) {
			continue
		}
		if s.present() {
			if _, err := s.db.ExecContext(ctx, `SELECT 1 FROM iceberg_tables WHERE 1 = 0`); !s.noTables(err) {
				return err // Another writer has just made the catalog, and then this table.
			}
		}
		return errs.Hint(othersTables("%s already holds tables (%s), but the catalog %s is new", s.config.Lake, object.Location, s.path),
			"Give the catalog that those tables were written with, or choose another place for the lake. If it is lost, `lakeql register` takes its tables over.")
	}
	s.fresh.Store(true)
	return nil
}

func (s *sqliteFile) prepare(ctx context.Context) error {
	if err := os.MkdirAll(filepath.Dir(s.path), 0o777); err != nil {
		return err
	}
	// The mode stays with the file. In it, readers and a writer do not block each other.
	_, err := s.db.ExecContext(ctx, `PRAGMA journal_mode = WAL`)
	return err
}

func (*sqliteFile) classify(err error) (kind error, certain bool) {
	const ioError, interrupted = 10, 9 // After these, the transaction may be on the disk.
	failure, ok := errors.AsType[*sqlite.Error](err)
	return nil, ok && failure.Code()&0xff != ioError && failure.Code() != interrupted
}

func (*sqliteFile) noTables(err error) bool {
	return err != nil && strings.Contains(err.Error(), "no such table: iceberg_")
}
