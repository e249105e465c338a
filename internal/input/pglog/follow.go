package pglog

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pglogrepl"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/input/database"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

const (
	// mostBytes is how many bytes of changes end a batch early, at the end of a transaction.
	mostBytes = 1 << 30
	// positionsEvery is how often idle tables are checked for a rollback.
	positionsEvery = time.Minute
)

// follow applies the log, a batch at a time.
func (s *session) follow(ctx context.Context) error {
	log, err := s.openStream(ctx)
	if err != nil {
		return err
	}
	defer log.close()
	checked := time.Now()
	for {
		due := time.Now().Add(s.Every)
		b := newBatch(s.tables, s.Memory)
		err := log.read(ctx, b, func() bool {
			if s.Follow && log.now.After(due) {
				return true
			}
			return b.bytes > mostBytes || s.stopped() || !s.Follow && log.reached >= s.target
		})
		recheck := time.Since(checked) > positionsEvery
		if recheck {
			checked = time.Now()
		}
		if err == nil {
			err = log.meanwhile(ctx, func() error { return s.commit(ctx, b, log, recheck) })
		}
		b.close()
		if err != nil && !errors.Is(err, errRestart) {
			return err
		}
		last := s.stopped() || !s.Follow && log.reached >= s.target
		if failed := s.acknowledge(ctx, log, last || err != nil); failed != nil {
			return failed
		}
		if s.stopped() {
			return nil
		}
		if last || err != nil {
			return err
		}
	}
}

// commit gives each table its changes, and records that. It returns errRestart, after all that, if a
// table must be copied.
func (s *session) commit(ctx context.Context, b *batch, log *stream, recheck bool) error {
	now, err := s.choose(ctx, false)
	if err != nil {
		return err
	}
	structures := map[uint32]string{}
	for _, t := range now {
		structures[t.OID] = t.structure + t.key()
	}
	restart := len(now) != len(s.tables)
	for _, t := range s.tables {
		followed := structures[t.OID] == t.structure+t.key() && !b.changes[t.OID].broken
		if followed {
			followed, err = s.apply(ctx, t, b.changes[t.OID], log.reached, recheck)
		}
		if err != nil {
			return err
		}
		if !followed {
			delete(s.state.Tables, t.key())
			restart = true
		}
	}
	// Each comment adds to the log, so that alone is no reason for the next.
	if restart || b.bytes > 0 || !s.Follow || log.reached > s.logEnd {
		s.state.Reached = log.reached
		if err := s.save(ctx); err != nil {
			return err
		}
	}
	if err := s.report(ctx, log, b.bytes > 0); err != nil {
		return err
	}
	if restart {
		return errRestart
	}
	return nil
}

// apply reports false if the mirror's table is not where the session left it, or refuses a row. The log
// has such a row for good, but a copy only for as long as the source does.
func (s *session) apply(ctx context.Context, t *table, c *changes, end pglogrepl.LSN, recheck bool) (bool, error) {
	if c.rows == 0 && !recheck {
		return true, nil
	}
	if c.rows == 0 {
		position, _, err := s.Mirror.Position(ctx, t.Name)
		return position == t.position, err
	}
	position := s.positionOf(t, end)
	err := s.Mirror.Apply(ctx, t.Name, c.relation(), t.position, position)
	if errors.Is(err, database.ErrMoved) {
		return false, nil
	}
	if errors.Is(err, lakeql.ErrValidation) {
		s.Mirror.Notice("the log has a row that the mirror cannot take: " + errs.Typed(err).Message)
		return false, nil
	}
	if err != nil {
		return false, err
	}
	t.position, t.lsn, s.state.Tables[t.key()] = position, end, end
	return true, nil
}

// report tells the mirror its lag. In time, that is the age of the last change, if there was one.
func (s *session) report(ctx context.Context, log *stream, changed bool) error {
	var now int64
	if err := s.conn.QueryRow(ctx, "SELECT pg_current_wal_insert_lsn()::text, (extract(epoch FROM now()) * 1e6)::bigint").Scan(&s.logEnd, &now); err != nil {
		return err
	}
	var lag time.Duration
	if changed && (s.Follow || log.reached < s.target) {
		lag = max(time.UnixMicro(now).Sub(log.committed), 0)
	}
	s.Mirror.Reached(log.reached.String(), max(int64(s.logEnd-log.reached), 0), lag)
	return nil
}

// acknowledge lets the slot go as far as the state says. Before the stream ends, it waits for that.
func (s *session) acknowledge(ctx context.Context, log *stream, wait bool) error {
	log.acknowledged = s.state.Reached
	if err := log.status(ctx, false); err != nil || !wait {
		return err
	}
	for range 500 {
		slot, err := s.slot(ctx)
		if err != nil || slot.confirmed >= s.state.Reached {
			return err
		}
		time.Sleep(10 * time.Millisecond)
	}
	return nil // the next run tells it again
}
