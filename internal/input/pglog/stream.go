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
	// described is the table whose layout the last message was, or 0.
	described uint32
	change    change
	// pending has the large transactions that have not ended, and arriving is the one whose messages come now.
	pending  map[uint32]*pending
	arriving *pending
	// now is the time of the last tick.
	now time.Time
}

func (s *session) openStream(ctx context.Context) (log *stream, err error) {
	log = &stream{reached: s.state.Reached, acknowledged: s.state.Reached, layouts: map[uint32]*pglogrepl.RelationMessage{}}
	log.pending = map[uint32]*pending{}
	protocol := []string{"proto_version '2'", "streaming 'on'"}
	if s.version < streamingVersion {
		protocol = []string{"proto_version '1'"}
	}
	options := pglogrepl.StartReplicationOptions{PluginArgs: append(protocol, "publication_names '"+s.name+"'")}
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

func (l *stream) close() {
	pgread.Close(l.conn)
	for _, p := range l.pending {
		p.close()
	}
}

// read adds whole transactions to a batch until there are enough.
func (l *stream) read(ctx context.Context, b *batch, enough func() bool) error {
	var heard time.Time
	for {
		l.now = time.Now()
		if heard.IsZero() {
			heard = l.now
		}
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
				err = l.take(ctx, message, b)
			}
			if err != nil {
				return err
			}
			heard = time.Time{}
		}
	}
}

func (l *stream) take(ctx context.Context, message pgproto3.BackendMessage, b *batch) error {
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
			return l.route(ctx, data.WALData, b)
		}
		keepalive, err := pglogrepl.ParsePrimaryKeepaliveMessage(message.Data[1:])
		if err == nil && l.transaction == 0 {
			l.reached = max(l.reached, keepalive.ServerWALEnd)
		}
		return err
	}
	return nil
}

// route keeps the messages of a large transaction until it commits, and decodes all others.
func (l *stream) route(ctx context.Context, data []byte, b *batch) error {
	switch pglogrepl.MessageType(data[0]) {
	case pglogrepl.MessageTypeStreamStart, pglogrepl.MessageTypeStreamStop, pglogrepl.MessageTypeStreamAbort, pglogrepl.MessageTypeStreamCommit:
		return l.steer(ctx, data, b)
	case pglogrepl.MessageTypeOrigin, pglogrepl.MessageTypeType:
		return nil
	}
	if l.arriving != nil {
		return l.arriving.add(data)
	}
	return l.decode(data, b)
}

// steer takes a message about a large transaction.
func (l *stream) steer(ctx context.Context, data []byte, b *batch) error {
	message, err := pglogrepl.ParseV2(data, false)
	if err != nil {
		return fmt.Errorf("reading the log: %w", err)
	}
	switch m := message.(type) {
	case *pglogrepl.StreamStartMessageV2:
		l.arriving = l.pendingOf(m.Xid)
	case *pglogrepl.StreamStopMessageV2:
		err = l.arriving.pause()
		l.arriving = nil
	case *pglogrepl.StreamAbortMessageV2:
		l.pendingOf(m.Xid).undone[m.SubXid] = true
		if m.SubXid == m.Xid {
			l.forget(m.Xid)
		}
	case *pglogrepl.StreamCommitMessageV2:
		err = l.replay(ctx, m, b)
	}
	return err
}

func (l *stream) pendingOf(xid uint32) *pending {
	if l.pending[xid] == nil {
		l.pending[xid] = &pending{undone: map[uint32]bool{}}
	}
	return l.pending[xid]
}

func (l *stream) forget(xid uint32) {
	l.pending[xid].close()
	delete(l.pending, xid)
}

// replay decodes a large transaction that has committed.
func (l *stream) replay(ctx context.Context, commit *pglogrepl.StreamCommitMessageV2, b *batch) error {
	p := l.pendingOf(commit.Xid)
	defer l.forget(commit.Xid)
	l.transaction = commit.CommitLSN
	for _, piece := range p.pieces {
		err := p.replay(piece, func(message []byte) error { return l.decode(message, b) })
		if err := cmp.Or(err, ctx.Err(), l.status(ctx, false)); err != nil {
			return err
		}
	}
	l.end(commit.TransactionEndLSN, commit.CommitTime)
	return nil
}

func (l *stream) end(lsn pglogrepl.LSN, at time.Time) {
	l.transaction, l.described, l.reached, l.committed = 0, 0, max(l.reached, lsn), at
}

func (l *stream) decode(data []byte, b *batch) error {
	described := l.described
	l.described = 0
	kind := pglogrepl.MessageType(data[0])
	if kind == pglogrepl.MessageTypeInsert || kind == pglogrepl.MessageTypeUpdate || kind == pglogrepl.MessageTypeDelete {
		if err := l.change.parse(kind, data[1:]); err != nil {
			return err
		}
		return b.add(l.transaction, l.layouts[l.change.relation], &l.change)
	}
	message, err := pglogrepl.Parse(data)
	if err != nil {
		return fmt.Errorf("reading the log: %w", err)
	}
	switch m := message.(type) {
	case *pglogrepl.BeginMessage:
		l.transaction = m.FinalLSN
	case *pglogrepl.CommitMessage:
		l.end(m.TransactionEndLSN, m.CommitTime)
	case *pglogrepl.RelationMessage:
		l.layouts[m.RelationID], l.described = m, m.RelationID
		b.checkPart(l.transaction, described, m.RelationID)
	case *pglogrepl.TruncateMessage:
		b.abandon(l.transaction, m.RelationIDs...)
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
