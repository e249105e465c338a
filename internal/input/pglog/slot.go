package pglog

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/dustin/go-humanize"
	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/input/pgread"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// slotPatience is how long the server gets to notice that a slot's reader has gone.
const slotPatience = 15 * time.Second

// snapshot is the database as it was at a position. It lasts until its connection does something else.
type snapshot struct {
	name string
	lsn  pglogrepl.LSN
}

// connectSender opens a connection in the replication protocol.
func (s Server) connectSender(ctx context.Context) (*pgconn.PgConn, error) {
	config := s.Config.Config.Copy()
	config.RuntimeParams["replication"] = "database"
	config.BuildFrontend = func(r io.Reader, w io.Writer) *pgproto3.Frontend {
		return pgproto3.NewFrontend(bufio.NewReaderSize(&unhurried{Reader: r}, pieceBytes/4), w)
	}
	conn, err := pgconn.ConnectConfig(ctx, config)
	if pgread.Code(err) == "42501" {
		return nil, errs.Hint(s.Typed(ctx, err), "Run ALTER ROLE %s REPLICATION.", pgread.Quote(config.User))
	}
	if err != nil {
		return nil, err
	}
	if err := conn.Exec(ctx, pgread.Spelling(false)+"; SET timezone = 'UTC'").Close(); err != nil {
		pgread.Close(conn)
		return nil, err
	}
	return conn, nil
}

// unhurried lets a trickle gather. The server sends each change by itself, and while those are read at
// once, each is a packet and a wakening, which cost it more than the change does.
type unhurried struct {
	io.Reader
	// drops counts the small reads in a row. Signing in takes too few for a pause.
	drops int
}

func (u *unhurried) Read(to []byte) (int, error) {
	const small, mostDrops, pause = 16 << 10, 16, 20 * time.Millisecond
	if u.drops == mostDrops {
		u.drops = 0
		time.Sleep(pause)
	}
	n, err := u.Reader.Read(to)
	u.drops++
	if n >= small {
		u.drops = 0
	}
	return n, err
}

// createSlot waits for the transactions that are open.
func createSlot(ctx context.Context, sender *pgconn.PgConn, name string, temporary bool) (snapshot, error) {
	options := pglogrepl.CreateReplicationSlotOptions{Temporary: temporary, SnapshotAction: "EXPORT_SNAPSHOT", Mode: pglogrepl.LogicalReplication}
	made, err := pglogrepl.CreateReplicationSlot(ctx, sender, name, "pgoutput", options)
	if err != nil {
		return snapshot{}, err
	}
	lsn, err := pglogrepl.ParseLSN(made.ConsistentPoint)
	return snapshot{made.SnapshotName, lsn}, err
}

type slot struct {
	confirmed pglogrepl.LSN
	invalid   bool
}

// slot returns pgx.ErrNoRows if there is none.
func (p *publication) slot(ctx context.Context) (s slot, err error) {
	const query = `SELECT coalesce(confirmed_flush_lsn, '0/0')::text, coalesce(wal_status = 'lost', false) OR restart_lsn IS NULL
		OR to_jsonb(s) ->> 'invalidation_reason' IS NOT NULL, coalesce(database = current_database(), false)
		FROM pg_replication_slots s WHERE slot_name = $1::text`
	var here bool
	err = p.conn.QueryRow(ctx, query, p.name).Scan(&s.confirmed, &s.invalid, &here)
	if err == nil && !here {
		err = errs.Hint(errs.Config("the slot %s is not this database's", p.name), "Give another name with Replicate.Slot.")
	}
	return s, err
}

// slotLost says why the slot may lack changes that the tables need, or returns "".
func (p *publication) slotLost(ctx context.Context) (string, error) {
	s, err := p.slot(ctx)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return "there was no slot", nil
	case err != nil:
		return "", err
	case s.invalid:
		return "the server has removed log that the slot held", nil
	case p.state.System != p.system:
		return "the server or the publication is a new one", nil
	case s.confirmed > p.state.Reached:
		return "the slot was made anew, or read by another program", nil
	case p.state.Reached > p.logEnd:
		return "the server went back to an earlier state", nil
	}
	return "", nil
}

// renewSlot starts a generation, to which no table belongs yet.
func (p *publication) renewSlot(ctx context.Context, sender *pgconn.PgConn) (snapshot, error) {
	p.state = state{Version: stateVersion}
	if err := p.save(ctx); err != nil {
		return snapshot{}, err
	}
	if err := p.dropSlot(ctx); err != nil {
		return snapshot{}, err
	}
	at, err := createSlot(ctx, sender, p.name, false)
	if err != nil {
		return at, err
	}
	p.state = state{Version: stateVersion, System: p.system, Generation: rand.Text(), Reached: at.lsn, Tables: map[string]pglogrepl.LSN{}}
	return at, p.save(ctx)
}

func (p *publication) dropSlot(ctx context.Context) error {
	return onceFree(ctx, func() error {
		_, err := p.conn.Exec(ctx, "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_name = $1::text", p.name)
		return err
	})
}

// onceFree tries again for as long as a slot is in use.
func onceFree(ctx context.Context, do func() error) error {
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		err := do()
		if pgread.Code(err) == "55006" {
			return struct{}{}, errs.New(lakeql.ErrConflict, "%w", err)
		}
		return struct{}{}, backoff.Permanent(err)
	}, backoff.WithBackOff(backoff.NewConstantBackOff(50*time.Millisecond)), backoff.WithMaxElapsedTime(slotPatience))
	return err
}

// SlotChecks says how much log each of lakeql's slots holds back.
func (s Server) SlotChecks(ctx context.Context) (checks []lakeql.Check) {
	const query = `SELECT slot_name::text, active, coalesce(wal_status = 'lost', false),
			coalesce(CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_lsn() END - restart_lsn, 0)::bigint
		FROM pg_replication_slots WHERE database = current_database() AND NOT temporary AND (starts_with(slot_name, 'lakeql_')
			OR EXISTS (SELECT FROM pg_publication p WHERE pubname = slot_name AND obj_description(p.oid, 'pg_publication') LIKE '{"version":%'))
		ORDER BY 1`
	conn, err := s.Connect(ctx)
	if err != nil {
		return nil // the other checks say why
	}
	defer pgread.Close(conn)
	slots, err := pgread.Collect[struct {
		Name         string
		Active, Lost bool
		Bytes        int64
	}](ctx, conn, query)
	if err != nil {
		return nil // a server that has no such view has no slot of ours
	}
	for _, slot := range slots {
		check := lakeql.Check{Name: "slot " + slot.Name, OK: !slot.Lost, Detail: fmt.Sprintf("holds back %s of log", humanize.IBytes(uint64(max(slot.Bytes, 0))))}
		if !slot.Active {
			check.Detail += "; nothing is reading it"
		}
		if slot.Lost {
			check.Detail, check.Hint = "the server has removed log that it needed", "Run `lakeql replicate`, which copies the tables again."
		}
		checks = append(checks, check)
	}
	return checks
}
