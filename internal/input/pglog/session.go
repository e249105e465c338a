// Package pglog mirrors a PostgreSQL database by its logical log.
//
// A mirror's table always shows its source as of one transaction's end, and commits that position with
// its rows. The publication's comment repeats each table's position, and says how far the slot may go.
// The order is always: commit the rows, write the comment, tell the slot. So after a crash a table is at
// or past what the comment says, and the slot at or before it. A table that is behind was rolled back,
// and a slot that is ahead was made anew or read by someone else. Whatever is in doubt is copied again.
package pglog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/input/database"
	"github.com/lakeqlgo/lakeql-go/internal/input/pgread"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// Server is a database that can be read, and followed.
type Server struct{ pgread.Server }

// Database implements database.Publisher.
func (s Server) Database() string { return cmp.Or(s.Config.Database, s.Config.User) }

// mostRestarts is how often a run that is to end goes back to copying tables.
const mostRestarts = 20

// errRestart ends a session that has found a table to copy.
var errRestart = errors.New("a table must be copied")

// run is one call of Replicate.
type run struct {
	Server
	database.Replication
	// target is where a run without Follow ends.
	target pglogrepl.LSN
	// began means that a session has got past its checks.
	began bool
	// refusal is why a table is left out, though the others go on.
	refusal error
}

// Replicate implements database.Publisher.
func (s Server) Replicate(ctx context.Context, replication database.Replication) error {
	r := &run{Server: s, Replication: replication}
	pause := backoff.NewExponentialBackOff()
	pause.MaxInterval = 10 * time.Second
	for restarts := 0; ; restarts++ {
		started := time.Now()
		err := s.Typed(ctx, r.session(ctx))
		switch {
		case err == nil && !r.Follow:
			return r.refusal
		case err == nil || ctx.Err() != nil:
			return err
		case errors.Is(err, errRestart) && (r.Follow || restarts < mostRestarts):
			continue
		case errors.Is(err, errRestart):
			return errs.Hint(errs.New(lakeql.ErrConflict, "the source's tables kept changing while they were copied"), "Run it again.")
		case !r.Follow || !r.began || !transient(err):
			return err
		}
		if time.Since(started) > time.Minute {
			pause.Reset()
		}
		r.Mirror.Notice("trying again, after: " + errs.Typed(err).Message)
		select {
		case <-time.After(pause.NextBackOff()):
		case <-r.Stop:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func transient(err error) bool {
	kind := errs.Typed(err).Kind
	return errors.Is(kind, lakeql.ErrNetwork) || errors.Is(kind, lakeql.ErrTimeout) || errors.Is(kind, lakeql.ErrOutcomeUnknown) || errors.Is(kind, lakeql.ErrConflict)
}

func (r *run) stopped() bool {
	select {
	case <-r.Stop:
		return true
	default:
		return false
	}
}

// session is a run's work for as long as its connections and its set of tables last.
type session struct {
	*run
	*publication
	tables []*table
}

func (r *run) session(ctx context.Context) error {
	p, err := r.connectPublication(ctx, r.Slot)
	if err != nil {
		return err
	}
	defer p.close()
	s := &session{run: r, publication: p}
	if err := s.open(ctx, !r.DryRun); err != nil {
		return err
	}
	first := !s.exists && !r.began
	s.tables, err = s.choose(ctx, first)
	if err != nil {
		return err
	}
	if first && r.refusal != nil {
		return r.refusal
	}
	if err := s.readPositions(ctx); err != nil {
		return err
	}
	if r.DryRun {
		return s.rehearse(ctx)
	}
	if err := s.prepare(ctx); err != nil {
		return err
	}
	if r.target == 0 {
		r.target, err = s.flushedNow(ctx)
	}
	if err != nil {
		return err
	}
	return s.follow(ctx)
}

// choose returns the tables to mirror, as they are now.
func (s *session) choose(ctx context.Context, first bool) (tables []*table, err error) {
	all, err := listTables(ctx, s.conn)
	if err != nil {
		return nil, err
	}
	names, err := s.Mirror.Choose(ctx, all, first)
	if err != nil {
		return nil, err
	}
	found, err := survey(ctx, s.conn, s.name, names)
	s.refusal = nil
	for _, t := range found {
		if t.refusal == nil {
			tables = append(tables, t)
			continue
		}
		// The first is the run's error, unless that goes on.
		if s.refusal != nil || s.Follow && !first {
			s.Mirror.Notice(errs.Typed(t.refusal).Message)
		}
		s.refusal = cmp.Or(s.refusal, t.refusal)
	}
	return tables, err
}

func (s *session) readPositions(ctx context.Context) (err error) {
	for _, t := range s.tables {
		t.position, t.reshaped, err = s.Mirror.Position(ctx, t.Name)
		if err == nil {
			err = cmp.Or(s.checkOrigin(t), s.Mirror.CheckKey(ctx, t.Name, t.Key))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// rehearse shows the mirror the copies that a real run would make.
func (s *session) rehearse(ctx context.Context) error {
	lost, err := s.slotLost(ctx)
	for _, t := range s.tables {
		if err == nil && (lost != "" || s.whyCopy(t) != "") {
			err = s.Mirror.Copy(ctx, t.Name, s.Relation(t.Table, t.types), "dry run")
		}
	}
	return err
}

// prepare publishes the tables, makes sure of the slot, and copies the tables that the log cannot bring
// up to date.
func (s *session) prepare(ctx context.Context) error {
	// This comes first, so that a role which may not replicate leaves nothing behind.
	sender, err := s.connectSender(ctx)
	if err != nil {
		return err
	}
	defer pgread.Close(sender)
	if err := s.publish(ctx, s.tables); err != nil {
		return err
	}
	s.began = true
	if err := s.resurvey(ctx); err != nil {
		return err
	}
	lost, err := s.slotLost(ctx)
	if err != nil {
		return err
	}
	var at snapshot
	if lost != "" {
		at, err = s.renewSlot(ctx, sender)
	}
	if err != nil {
		return err
	}
	for _, t := range s.tables {
		why := s.whyCopy(t)
		if why == "" {
			continue
		}
		if lost != "" {
			why = lost
		}
		if t.position != "" {
			s.Mirror.Notice(fmt.Sprintf("copying %s again, as %s", t.Name, why))
		}
		if at.name == "" {
			at, err = createSlot(ctx, sender, fmt.Sprintf("lakeql_copy_%d", sender.PID()), true)
		}
		if err == nil {
			err = s.copy(ctx, t, at)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// resurvey reads the tables again, now that they are published.
func (s *session) resurvey(ctx context.Context) error {
	published, err := survey(ctx, s.conn, s.name, namesOf(s.tables))
	if err != nil {
		return err
	}
	if len(published) != len(s.tables) {
		return errRestart
	}
	for i, t := range published {
		if t.refusal != nil || !t.Published {
			return errRestart
		}
		t.position, t.reshaped = s.tables[i].position, s.tables[i].reshaped
	}
	s.tables = published
	return nil
}

func (s *session) copy(ctx context.Context, t *table, at snapshot) error {
	whole, err := t.measured(ctx, s.conn)
	if errors.Is(err, lakeql.ErrNotFound) {
		return errRestart
	}
	if err != nil {
		return err
	}
	whole.Snapshot = at.name
	// The table must be the same to the snapshot as it is now, and as it was to the survey.
	whole.Check = func(ctx context.Context, conn *pgx.Conn) error { return s.unchanged(ctx, t, conn, s.conn) }
	for _, name := range t.omitted {
		s.Mirror.Notice(fmt.Sprintf("column %s of %s is left out, as the server computes it and does not log it", errs.Quote(name), t.Name))
	}
	position := s.positionOf(t, at.lsn)
	err = s.Mirror.Copy(ctx, t.Name, s.Relation(whole, t.types), position)
	if err != nil && errors.Is(s.unchanged(ctx, t, s.conn), errRestart) {
		return errRestart
	}
	if err != nil {
		return err
	}
	t.position, t.lsn = position, at.lsn
	s.state.Tables[t.key()] = at.lsn
	return s.save(ctx)
}

// unchanged returns errRestart unless a table has its structure for each of the connections.
func (s *session) unchanged(ctx context.Context, t *table, conns ...*pgx.Conn) error {
	for _, conn := range conns {
		now, err := survey(ctx, conn, s.name, []database.Name{t.Name})
		if err != nil {
			return err
		}
		if len(now) == 0 || now[0].structure != t.structure {
			return errRestart
		}
	}
	return nil
}
