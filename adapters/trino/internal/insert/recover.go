package insert

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/catalog"
	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/dialect"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// How long a load waits for the statement of an earlier one: its own first attempt, which it then
// kills, or anyone else's; and how long it tries to find out what became of its own.
const (
	ownPatience    = 5 * time.Second
	otherPatience  = time.Minute
	inquiryTimeout = 2 * time.Minute
)

// undecided returns the last attempt if its statement may still be running. No earlier one can be,
// as each writer recovers the attempt before its own.
func (t *Table) undecided() *attempt {
	if len(t.attempts) == 0 {
		return nil
	}
	if last := t.attempts[len(t.attempts)-1]; !last.Bare && last.verdict == nil && last.snapshot == nil {
		return last
	}
	return nil
}

// Unfinished implements driver.Recoverer.
func (t *Table) Unfinished() *driver.CommitRecord {
	if t.unfinished == nil {
		return nil
	}
	return &t.unfinished.CommitRecord
}

// Recover makes sure that the last attempt can change nothing more, and clears up after it.
func (t *Table) Recover(ctx context.Context, stop bool) error {
	err := t.recover(ctx, t.unfinished, stop)
	if err != nil && stop {
		return catalog.Unknown(t.state.Name, err)
	}
	return err
}

func (t *Table) recover(ctx context.Context, last *attempt, stop bool) error {
	err := t.await(ctx, last.QueryID, stop)
	running := errors.Is(err, lakeql.ErrTimeout)
	if err != nil && !running {
		return err
	}
	if err := t.read(ctx); err != nil {
		return err
	}
	now := t.undecided()
	switch {
	case now == nil || now.QueryID != last.QueryID:
		return nil
	case running:
		return errs.Hint(errs.New(lakeql.ErrConflict, "query %s of load %s is still writing to %s", last.QueryID, errs.Quote(last.ID), t.state.Name),
			"This path takes one writer at a time. Try again once that load has ended.")
	}
	return t.repair(ctx, now)
}

func (t *Table) await(ctx context.Context, queryID string, kill bool) error {
	within := func(patience time.Duration) error {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		return t.dest.Await(ctx, queryID)
	}
	if kill {
		if err := within(ownPatience); !errors.Is(err, lakeql.ErrTimeout) {
			return err
		}
		t.dest.Kill(ctx, queryID)
	}
	return within(otherPatience)
}

// repair ends a swap that was cut off: it puts the old table back if there is none, and drops the
// one that is left over.
func (t *Table) repair(ctx context.Context, a *attempt) error {
	if a.Next == "" {
		return nil
	}
	if !t.relation.Exists && a.Old != "" {
		old, err := t.dest.Show(ctx, t.beside(a.Old))
		if err == nil && old.Exists {
			err = t.dest.Run(ctx, dialect.Rename(t.beside(a.Old), t.state.Name))
		}
		if err == nil {
			err = t.log().Add(ctx, verdict{QueryID: a.QueryID}.entry(a.number))
		}
		if err == nil {
			err = t.read(ctx)
		}
		if err != nil {
			return err
		}
	}
	switch {
	case a.status == live && a.Old != "" && !a.KeepsOld:
		return t.dest.Ensure(ctx, dialect.SQL.DropTable(t.beside(a.Old)))
	case a.status == undone && !t.dest.KeepPending:
		return t.dest.Ensure(ctx, dialect.SQL.DropTable(t.beside(a.Next)))
	}
	return nil
}

func (t *Table) beside(table string) driver.Name {
	name := t.state.Name
	name.Table = table
	return name
}

// traceFiles gives the attempts on a table without snapshots their status. In Hive, a table records
// the query that created it, and its files are named after the queries that wrote them.
func (t *Table) traceFiles(ctx context.Context) (err error) {
	hive := t.dest.Kind == catalog.Hive
	if hive {
		if t.identity, err = t.readIdentity(ctx); err != nil {
			return err
		}
	}
	var newest *attempt
	for _, a := range t.attempts {
		switch {
		case a.verdict != nil:
			a.status = liveIf(a.verdict.Committed)
		case a.Bare:
			a.status = live
		case hive && (a.Next != "" || a.Identity != t.identity):
			a.status = liveIf(a.Identity == t.identity)
		case hive:
			if a.status, err = t.findFiles(ctx, a.QueryID); err != nil {
				return err
			}
		}
		if a.status == live {
			newest = a
		}
	}
	if newest != nil && newest.Identity != t.identity { // somebody else has made the table anew
		t.undoAll()
	}
	return nil
}

// findFiles tells whether a query has written to a Hive table.
func (t *Table) findFiles(ctx context.Context, queryID string) (status, error) {
	var found bool
	query := "SELECT true FROM " + dialect.SQL.Name(t.state.Name) + ` WHERE strpos("$path", ` + dialect.SQL.Literal(queryID) + ") > 0 LIMIT 1"
	if err := sqlload.One(ctx, t.dest.Client, query, &found); err != nil || found {
		return liveIf(found), err
	}
	filtered, err := t.dest.Filtered(ctx, t.state.Name)
	if err != nil || filtered {
		return unknown, err
	}
	return undone, nil
}

func (t *Table) readIdentity(ctx context.Context) (string, error) {
	result, columns, err := catalog.Select(ctx, t.dest.Client, "SELECT * FROM "+dialect.System(t.state.Name, "properties"))
	if err != nil {
		return "", err
	}
	defer func() { _ = result.Close() }() // it has no error of its own
	values := make([]any, len(columns))
	for i := range values {
		values[i] = new(string)
	}
	at := slices.IndexFunc(columns.Names(), func(name string) bool { return name == "trino_query_id" || name == "presto_query_id" })
	if !result.Next() || at < 0 {
		return "", result.Err()
	}
	err = result.Scan(values...)
	return *values[at].(*string), err
}
