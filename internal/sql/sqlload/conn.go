// Package sqlload is what the SQL destinations share: the connection, statements, pending tables and
// their batches, the _lakeql_loads table, listings, and result rows as Arrow. How a pending table's
// rows become visible is not here: package txload does it in a transaction, and Trino in one statement.
package sqlload

import (
	"context"
	"database/sql"
)

// Statement is one call to a server.
type Statement struct {
	SQL string
	// Data is the input of a COPY.
	Data []byte
}

// Conn runs statements. Every call to a server goes through one, so that a test can fail it. Its
// errors are typed.
type Conn interface {
	// Exec returns the number of rows that the statement changed.
	Exec(ctx context.Context, statement Statement) (int64, error)
	Query(ctx context.Context, statement Statement) (Rows, error)
}

// Rows is a result, as in [sql.Rows].
type Rows interface {
	ColumnTypes() ([]*sql.ColumnType, error)
	Next() bool
	Scan(dest ...any) error
	Err() error
	Close() error
}

// DB is a pool of connections. It is safe for concurrent use.
type DB interface {
	Conn
	// Session takes one connection out of the pool, for a transaction.
	Session(ctx context.Context) (Session, error)
	Close() error
}

// Session is one connection. It has one result open at a time.
type Session interface {
	Conn
	// Release ends the session. Without reuse it hangs up, which rolls an open transaction back.
	Release(reuse bool)
}

// Run runs statements in order, and stops at the first that fails.
func Run(ctx context.Context, conn Conn, statements ...string) error {
	for _, statement := range statements {
		if _, err := conn.Exec(ctx, Statement{SQL: statement}); err != nil {
			return err
		}
	}
	return nil
}

// Each scans every row of a query into dest, and calls row after each.
func Each(ctx context.Context, conn Conn, query string, row func() error, dest ...any) error {
	rows, err := conn.Query(ctx, Statement{SQL: query})
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }() // Err has told what there is to tell
	for rows.Next() {
		if err := rows.Scan(dest...); err != nil {
			return err
		}
		if err := row(); err != nil {
			return err
		}
	}
	return rows.Err()
}

// One scans a query's only row into dest, and leaves dest alone if there is none.
func One(ctx context.Context, conn Conn, query string, dest ...any) error {
	return Each(ctx, conn, query, func() error { return nil }, dest...)
}
