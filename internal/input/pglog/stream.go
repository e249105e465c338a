package pglog

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/input/pgread"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

const (
	// tick is how often the reader looks up from the log, and asks the server where it is.
	tick = 100 * time.Millisecond
	// mostSilence is how long a server may leave those questions unanswered.
	mostSilence = 5 * time.Minute
)

// stream is the log as a slot sends it.
type stream struct {
	conn *pgconn.PgConn
	// reached is a position before which every transaction has been read, and committed is the time of the last.
	reached   pglogrepl.LSN
	committed time.Time
	// acknowledged is how far the slot may go.
	acknowledged pglogrepl.LSN
	// transaction is where the one being read commits, or 0 between two.
	transaction pglogrepl.LSN
	layouts     map[uint32]*pglogrepl.RelationMessage
	// now is the time of the last tick.
	now time.Time
}

func (s *session) openStream(ctx context.Context) (log *stream, err error) {
	log = &stream{reached: s.state.Reached, acknowledged: s.state.Reached, layouts: map[uint32]*pglogrepl.RelationMessage{}}
	options := pglogrepl.StartReplicationOptions{PluginArgs: []string{"proto_version '1'", "publication_names '" + s.name + "'"}}
	err = onceFree(ctx, func() (err error) {
		log.conn, err = s.connectSender(ctx)
		if err != nil {
			return err
		}
		err = pglogrepl.StartReplication(ctx, log.conn, s.name, s.state.Reached, options)
		if err != nil {
			pgread.Close(log.conn)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	// Now that nothing else can read the slot, it must still be where it was before the copies.
	if err = s.conn.QueryRow(ctx, "SELECT pg_current_wal_insert_lsn()::text").Scan(&s.logEnd); err == nil {
		var lost string
		if lost, err = s.slotLost(ctx); lost != "" {
			err = errRestart
		}
	}
	if err != nil {
		pgread.Close(log.conn)
	}
	s.logEnd = 0
	return log, err
}

// read adds whole transactions to a batch until there are enough.
func (l *stream) read(ctx context.Context, b *batch, enough func() bool) error {
	heard := time.Now()
	for {
		l.now = time.Now()
		if err := cmp.Or(ctx.Err(), l.status(ctx, true), l.conn.Conn().SetReadDeadline(l.now.Add(tick))); err != nil {
			return err
		}
		if l.now.Sub(heard) > mostSilence {
			return errs.New(lakeql.ErrTimeout, "the server has sent nothing for %s", mostSilence)
		}
		for {
			if l.transaction == 0 && enough() {
				return nil
			}
			// A context for each message would cost more than the message does.
			message, err := l.conn.ReceiveMessage(context.Background())
			if pgconn.Timeout(err) {
				break
			}
			if err == nil {
				err = l.take(message, b)
			}
			if err != nil {
				return err
			}
			heard = l.now
		}
	}
}

func (l *stream) take(message pgproto3.BackendMessage, b *batch) error {
	switch message := message.(type) {
	case *pgproto3.ErrorResponse:
		return pgconn.ErrorResponseToPgError(message)
	case *pgproto3.CopyDone, *pgproto3.CommandComplete:
		return errs.New(lakeql.ErrNetwork, "PostgreSQL is stopping")
	case *pgproto3.CopyData:
		if message.Data[0] == pglogrepl.XLogDataByteID {
			data, err := pglogrepl.ParseXLogData(message.Data[1:])
			if err != nil {
				return err
			}
			return l.decode(data.WALData, b)
		}
		keepalive, err := pglogrepl.ParsePrimaryKeepaliveMessage(message.Data[1:])
		if err == nil && l.transaction == 0 {
			l.reached = max(l.reached, keepalive.ServerWALEnd)
		}
		return err
	}
	return nil
}

func (l *stream) decode(data []byte, b *batch) error {
	message, err := pglogrepl.Parse(data)
	if err != nil {
		return fmt.Errorf("reading the log: %w", err)
	}
	switch m := message.(type) {
	case *pglogrepl.BeginMessage:
		l.transaction = m.FinalLSN
	case *pglogrepl.CommitMessage:
		l.transaction, l.reached, l.committed = 0, max(l.reached, m.TransactionEndLSN), m.CommitTime
	case *pglogrepl.RelationMessage:
		l.layouts[m.RelationID] = m
	case *pglogrepl.InsertMessage:
		return b.add(l.transaction, l.layouts[m.RelationID], nil, m.Tuple)
	case *pglogrepl.UpdateMessage:
		return b.add(l.transaction, l.layouts[m.RelationID], cmp.Or(m.OldTuple, m.NewTuple), m.NewTuple)
	case *pglogrepl.DeleteMessage:
		return b.add(l.transaction, l.layouts[m.RelationID], m.OldTuple, nil)
	case *pglogrepl.TruncateMessage:
		for _, oid := range m.RelationIDs {
			if c := b.of(oid, l.transaction); c != nil {
				c.broken = true
			}
		}
	}
	return nil
}

// status tells the server how far the log is read, which a server that is stopping waits for, and how
// far the slot may go.
func (l *stream) status(ctx context.Context, reply bool) error {
	return pglogrepl.SendStandbyStatusUpdate(ctx, l.conn, pglogrepl.StandbyStatusUpdate{
		WALWritePosition: l.reached, WALFlushPosition: l.acknowledged, WALApplyPosition: l.acknowledged, ReplyRequested: reply,
	})
}

// meanwhile keeps the server from taking the connection for dead during some work.
func (l *stream) meanwhile(ctx context.Context, work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	for {
		select {
		case err := <-done:
			return err
		case <-time.After(5 * tick):
			_ = l.status(ctx, false) // the next read fails too
		}
	}
}
