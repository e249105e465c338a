package pglog

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/input/pgread"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

const (
	leastVersion = 13_0000
	// streamingVersion is the first that sends a large transaction before its end.
	streamingVersion = 14_0000
	// generatedVersion is the first that logs stored generated columns.
	generatedVersion = 18_0000
)

// derivedName matches the name that a slot has if none is given.
var derivedName = regexp.MustCompile(`^lakeql_[0-9a-f]{16}$`)

// publication is what lakeql keeps on the server: a publication and a slot, of one name.
type publication struct {
	server Server
	conn   *pgx.Conn
	// holder has the lock.
	holder *pgconn.PgConn
	name   string
	// database and address say where they are.
	database, address string

	version int
	system  uint64
	logEnd  pglogrepl.LSN
	// exists is about the publication, and sound means that it has the options that we gave it.
	exists, sound bool
	state         state
}

// connectPublication returns one that the caller closes.
func (s Server) connectPublication(ctx context.Context, name string) (*publication, error) {
	conn, err := s.Connect(ctx)
	if err != nil {
		return nil, err
	}
	address := net.JoinHostPort(s.Config.Host, strconv.Itoa(int(s.Config.Port)))
	return &publication{server: s, conn: conn, holder: conn.PgConn(), name: name, database: s.Database(), address: address}, nil
}

func (p *publication) close() {
	pgread.Close(p.holder)
	pgread.Close(p.conn)
}

// local starts some statements that are one transaction. Nothing is set for longer, as behind a pooler
// the next transaction is the application's.
const local = "SET LOCAL lock_timeout = '10s'; SET LOCAL synchronous_commit = local;"

// open checks the server, and reads the state. With lock it first keeps every other run away.
func (p *publication) open(ctx context.Context, lock bool) error {
	const about = `SELECT current_setting('server_version_num')::int, current_setting('wal_level'), pg_is_in_recovery(),
		(SELECT system_identifier FROM pg_control_system())`
	var level string
	var standby bool
	var system int64
	if err := p.conn.QueryRow(ctx, about).Scan(&p.version, &level, &standby, &system); err != nil {
		return err
	}
	p.system = uint64(system)
	switch {
	case p.version < leastVersion || standby:
		return errs.Unsupported("change capture needs a primary server with PostgreSQL 13 or later")
	case level != "logical":
		return errs.Hint(errs.Unsupported("the server's wal_level is %s, and change capture needs logical", level),
			"Run ALTER SYSTEM SET wal_level = logical, and restart the server.")
	}
	if lock {
		if err := p.lock(ctx); err != nil {
			return err
		}
	}
	return p.load(ctx)
}

// lock lasts until close. It waits a little, since a run that was killed may still hold it.
func (p *publication) lock(ctx context.Context) error {
	var backend uint32
	if err := p.conn.QueryRow(ctx, "SELECT pg_backend_pid()").Scan(&backend); err != nil {
		return err
	}
	if backend != p.holder.PID() { // a pooler's connection would keep the lock, but it shares no sender
		sender, err := p.server.connectSender(ctx)
		if err != nil {
			return err
		}
		p.holder = sender
	}
	err := p.holder.Exec(ctx, local+"SELECT pg_advisory_lock(hashtextextended("+literal(p.name)+", 0))").Close()
	if pgread.Code(err) == "55P03" {
		return errs.New(lakeql.ErrConflict, "another run is using the slot %s", p.name)
	}
	return err
}

func (p *publication) load(ctx context.Context) error {
	const query = `SELECT pg_current_wal_insert_lsn()::text, p.oid IS NOT NULL, coalesce(obj_description(p.oid, 'pg_publication'), ''),
			coalesce(pubinsert AND pubupdate AND pubdelete AND pubtruncate AND pubviaroot AND NOT puballtables
				AND coalesce(to_jsonb(p) ->> 'pubgencols', 's') = 's', false)
		FROM (SELECT) AS one LEFT JOIN pg_publication p ON pubname = $1::text`
	var comment string
	if err := p.conn.QueryRow(ctx, query, p.name).Scan(&p.logEnd, &p.exists, &comment, &p.sound); err != nil {
		return err
	}
	if !p.exists {
		return p.checkNoSlot(ctx)
	}
	if json.Unmarshal([]byte(comment), &p.state) != nil || p.state.Version == 0 {
		return errs.Hint(errs.Config("the publication %s is not lakeql's, or its comment was changed", p.name), "Drop it, or give another name with Replicate.Slot.")
	}
	if p.state.Version > stateVersion {
		return errs.Unsupported("the publication %s was made by a newer lakeql", p.name)
	}
	return nil
}

// checkNoSlot refuses another program's. One of ours comes after its publication, and goes before it.
func (p *publication) checkNoSlot(ctx context.Context) error {
	_, err := p.slot(ctx)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return nil
	case err != nil || derivedName.MatchString(p.name):
		return err
	}
	return errs.Hint(errs.Config("the slot %s is not lakeql's, or its publication was dropped", p.name),
		"Give another name with Replicate.Slot, or if nothing needs the slot, drop it with pg_drop_replication_slot.")
}

func (p *publication) comment() string {
	text, _ := json.Marshal(p.state) // strings and numbers
	return "COMMENT ON PUBLICATION " + pgread.Quote(p.name) + " IS " + literal(string(text))
}

// literal spells a text in SQL, whatever standard_conforming_strings is.
func literal(text string) string {
	return "E'" + strings.NewReplacer(`\`, `\\`, "'", "''").Replace(text) + "'"
}

func (p *publication) save(ctx context.Context) error {
	_, err := p.conn.Exec(ctx, local+p.comment())
	return err
}

// flushedNow returns a position that is past every commit so far, and that the log's reader will reach.
// Its own commit puts those on disk that were not yet.
func (p *publication) flushedNow(ctx context.Context) (lsn pglogrepl.LSN, err error) {
	if err := p.save(ctx); err != nil {
		return 0, err
	}
	err = p.conn.QueryRow(ctx, "SELECT pg_current_wal_flush_lsn()::text").Scan(&lsn)
	return lsn, err
}

// publish makes the publication hold just these tables, whole, in one transaction.
func (p *publication) publish(ctx context.Context, tables []*table) error {
	const members = `SELECT prrelid, prrelid::regclass::text, coalesce(to_jsonb(r) ->> 'prqual', to_jsonb(r) ->> 'prattrs') IS NULL
		FROM pg_publication_rel r JOIN pg_publication p ON p.oid = prpubid WHERE pubname = $1::text`
	type member struct {
		OID   uint32
		Name  string
		Whole bool
	}
	var published []member
	var statements []string
	var err error
	name := pgread.Quote(p.name)
	switch {
	case p.sound:
		published, err = pgread.Collect[member](ctx, p.conn, members, p.name)
	default:
		options := "publish_via_partition_root = true"
		if p.version >= generatedVersion {
			options += ", publish_generated_columns = stored"
		}
		statements = append(statements, "DROP PUBLICATION IF EXISTS "+name, "CREATE PUBLICATION "+name+" WITH ("+options+")")
		p.state = state{Version: stateVersion}
	}
	if err != nil {
		return err
	}
	wanted, missing := map[string]bool{}, map[uint32]string{}
	for _, t := range tables {
		wanted[t.key()] = true
		maps.Copy(missing, t.members)
	}
	for _, m := range published {
		if m.Whole && missing[m.OID] != "" {
			delete(missing, m.OID)
		} else {
			statements = append(statements, "ALTER PUBLICATION "+name+" DROP TABLE ONLY "+m.Name)
		}
	}
	for _, oid := range slices.Sorted(maps.Keys(missing)) {
		statements = append(statements, "ALTER PUBLICATION "+name+" ADD TABLE ONLY "+missing[oid])
	}
	maps.DeleteFunc(p.state.Tables, func(key string, _ pglogrepl.LSN) bool { return !wanted[key] })
	_, err = p.conn.Exec(ctx, local+strings.Join(append(statements, p.comment()), ";"))
	switch pgread.Code(err) {
	case "42P01", "3F000": // a table or its schema has just gone
		return errRestart
	case "42501":
		return errs.Hint(errs.New(lakeql.ErrAuth, "cannot publish the tables: %w", err), "The role needs CREATE on the database, and must own the tables or be in the role that does.")
	}
	return err
}

// Unpublish implements database.Publisher.
func (s Server) Unpublish(ctx context.Context, slot string, dryRun bool) (steps []string, err error) {
	defer func() { err = s.Typed(ctx, err) }()
	p, err := s.connectPublication(ctx, slot)
	if err != nil {
		return nil, err
	}
	defer p.close()
	if err := p.lock(ctx); err != nil {
		return nil, err
	}
	if err := p.load(ctx); err != nil {
		return nil, err
	}
	_, err = p.slot(ctx)
	hasSlot := !errors.Is(err, pgx.ErrNoRows)
	if hasSlot && err != nil {
		return nil, err
	}
	if hasSlot {
		steps = append(steps, "drop the replication slot "+slot)
	}
	if p.exists {
		steps = append(steps, "drop the publication "+slot)
	}
	if dryRun {
		return steps, nil
	}
	if err := p.dropSlot(ctx); err != nil {
		return nil, err
	}
	_, err = p.conn.Exec(ctx, local+"DROP PUBLICATION IF EXISTS "+pgread.Quote(slot))
	return steps, err
}
