// Package pgread reads the tables and queries of a PostgreSQL database.
package pgread

import (
	"context"
	"errors"
	"io"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/input/database"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// Server is a database. It holds no connection between calls.
type Server struct {
	Config *pgx.ConnConfig
	// Classify gives the server's own errors their kind, and returns nil for others.
	Classify func(error) error
}

// Spelling returns the statement that makes the server print values as the parsers read them, for a
// transaction or else the session. It leaves the time zone, by which views and queries compute.
func Spelling(local bool) string {
	scope := "false"
	if local {
		scope = "true"
	}
	return `SELECT pg_catalog.set_config(name, setting, ` + scope + `) FROM (VALUES ('client_encoding', 'UTF8'), ('datestyle', 'ISO, YMD'),
		('intervalstyle', 'postgres'), ('extra_float_digits', '3'), ('bytea_output', 'hex'),
		('idle_in_transaction_session_timeout', '0')) AS wanted (name, setting)`
}

// IsUTC reports whether a session's time zone is known to be that.
func IsUTC(zone string) bool { return zone == "UTC" || zone == "Etc/UTC" }

// Reading calls do in a transaction that cannot write.
func (s Server) Reading(ctx context.Context, do func(*pgx.Conn) error) error {
	conn, err := s.Connect(ctx)
	if err != nil {
		return s.Typed(ctx, err)
	}
	defer finish(conn)
	if _, err := conn.Exec(ctx, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"); err != nil {
		return s.Typed(ctx, err)
	}
	return s.Typed(ctx, do(conn))
}

// Typed gives an error of the server or its connection a kind.
func (s Server) Typed(ctx context.Context, err error) error {
	if _, typed := errors.AsType[*lakeql.Error](err); typed || err == nil {
		return err
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if typed := s.Classify(err); typed != nil {
		return typed
	}
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) || pgconn.SafeToRetry(err) {
		return errs.New(lakeql.ErrNetwork, "the connection to PostgreSQL broke: %w", err)
	}
	return err
}

// Code returns an error's SQLSTATE, or "".
func Code(err error) string {
	if server, ok := errors.AsType[*pgconn.PgError](err); ok {
		return server.Code
	}
	return ""
}

// OpenTransactions implements database.Watcher. Any role sees the lock that each transaction holds on
// itself. A standby does not see those of its primary.
func (s Server) OpenTransactions(ctx context.Context) (names []string, ok bool, err error) {
	err = s.Reading(ctx, func(conn *pgx.Conn) error {
		// The sessions are listed after the locks, and a lock whose session has gone since still counts.
		const open = `WITH locks AS MATERIALIZED (SELECT virtualxid, pid FROM pg_locks WHERE locktype = 'virtualxid' AND mode = 'ExclusiveLock')
			SELECT NOT pg_is_in_recovery(), ARRAY(SELECT virtualxid FROM locks WHERE pid <> pg_backend_pid() AND NOT EXISTS (
				SELECT FROM pg_stat_activity a WHERE a.pid = locks.pid AND (a.usesysid IS NULL OR a.datname IS DISTINCT FROM current_database())))`
		if err := conn.QueryRow(ctx, open).Scan(&ok, &names); err != nil {
			return err
		}
		var prepared bool
		err := conn.QueryRow(ctx, "SELECT EXISTS (SELECT FROM pg_prepared_xacts WHERE database = current_database())").Scan(&prepared)
		if prepared {
			names = append(names, database.Renamed)
		}
		return err
	})
	return names, ok, err
}
