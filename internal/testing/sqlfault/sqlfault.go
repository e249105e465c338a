// Package sqlfault lets a test stand between an adapter and its SQL server.
package sqlfault

import (
	"context"

	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
)

// Call gets the text of each statement, and may run it with do, once. Its error is the caller's.
type Call func(statement string, do func() error) error

// Wrap returns db with every statement going through call, those of its sessions too.
func Wrap(db sqlload.DB, call Call) sqlload.DB { return pool{conn{db, call}, db} }

type conn struct {
	inner sqlload.Conn
	call  Call
}

func (c conn) Exec(ctx context.Context, statement sqlload.Statement) (count int64, err error) {
	err = c.call(statement.SQL, func() (err error) {
		count, err = c.inner.Exec(ctx, statement)
		return err
	})
	return count, err
}

func (c conn) Query(ctx context.Context, statement sqlload.Statement) (rows sqlload.Rows, err error) {
	err = c.call(statement.SQL, func() (err error) {
		rows, err = c.inner.Query(ctx, statement)
		return err
	})
	if err != nil && rows != nil {
		_ = rows.Close() // the reply is lost
		rows = nil
	}
	return rows, err
}

type pool struct {
	conn
	db sqlload.DB
}

func (p pool) Session(ctx context.Context) (sqlload.Session, error) {
	inner, err := p.db.Session(ctx)
	if err != nil {
		return nil, err
	}
	return session{conn{inner, p.call}, inner}, nil
}

func (p pool) Close() error { return p.db.Close() }

type session struct {
	conn
	session sqlload.Session
}

func (s session) Release(reuse bool) { s.session.Release(reuse) }
