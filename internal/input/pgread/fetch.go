package pgread

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"golang.org/x/sync/errgroup"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/input/database"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

const (
	// leastPages is the size of the smallest range.
	leastPages = 1024
	// mostConnections keeps a large machine from taking all that a server allows.
	mostConnections = 8
)

// fetchTable reads ranges of a table's pages on several connections, which share the first one's
// snapshot. That one locks the table first, as TRUNCATE and some ALTERs leave an older snapshot no rows.
func (s Server) fetchTable(ctx context.Context, table Table, types Types, fetch database.Fetch, queue *database.Queue) error {
	fetch.Connections = min(fetch.Connections, mostConnections)
	statements := table.statements(fetch)
	work := make(chan string, len(statements))
	for _, statement := range statements {
		work <- statement
	}
	close(work)
	drain := func(ctx context.Context, conn *pgx.Conn) error {
		sender := newSender(conn, table.Attributes, types, fetch, queue)
		for statement := range work {
			if err := sender.send(ctx, statement); err != nil {
				return err
			}
		}
		return sender.flush(ctx)
	}
	return s.Reading(ctx, func(first *pgx.Conn) error {
		snapshot, err := table.lead(ctx, first, len(statements) > 1)
		if err != nil {
			return err
		}
		group, ctx := errgroup.WithContext(ctx)
		joining, giveUp := context.WithCancel(ctx)
		defer giveUp()
		for range min(fetch.Connections, len(statements)) - 1 {
			group.Go(func() error {
				// One that gets no connection, or would wait for a lock behind the first, leaves the work to the others.
				conn, err := s.Connect(joining)
				if err != nil {
					return nil
				}
				defer Close(conn)
				if _, err := conn.Exec(joining, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;"+table.enter(snapshot, " NOWAIT")); err != nil {
					return nil
				}
				return drain(ctx, conn)
			})
		}
		group.Go(func() error {
			defer giveUp()
			return drain(ctx, first)
		})
		return group.Wait()
	})
}

// lead begins the first connection's reading, and returns the snapshot that others are to use.
func (t Table) lead(ctx context.Context, conn *pgx.Conn, shared bool) (snapshot string, err error) {
	if _, err := conn.Exec(ctx, t.enter(t.Snapshot, "")); err != nil {
		return "", err
	}
	if t.Check != nil {
		return t.Snapshot, t.Check(ctx, conn)
	}
	if shared {
		err = conn.QueryRow(ctx, "SELECT pg_export_snapshot()").Scan(&snapshot)
	}
	return snapshot, err
}

// enter returns the statements that start a transaction's reading.
func (t Table) enter(snapshot, wait string) string {
	var statements []string
	if t.Lockable {
		statements = append(statements, "LOCK TABLE "+t.from()+" IN ACCESS SHARE MODE"+wait)
	}
	if snapshot != "" {
		statements = append(statements, "SET TRANSACTION SNAPSHOT '"+snapshot+"'")
	}
	if t.Snapshot != "" {
		statements = append(statements, "SET LOCAL row_security = off") // the log has every row, so a policy must fail the copy
	}
	return strings.Join(append(statements, Spelling(true)), ";")
}

func (t Table) from() string {
	if t.Only {
		return "ONLY " + Quote(t.Name.Schema, t.Name.Table)
	}
	return Quote(t.Name.Schema, t.Name.Table)
}

// statements returns one for each range. The last range has no end, as the table may have grown.
func (t Table) statements(fetch database.Fetch) (statements []string) {
	var names []string
	for _, column := range fetch.Columns {
		names = append(names, Quote(column.Name))
	}
	start := "SELECT " + strings.Join(names, ", ") + " FROM " + t.from() + " WHERE true"
	ranges := int64(fetch.Connections) * 4
	if fetch.Where != "" {
		start += " AND " + fetch.Where
		ranges = int64(fetch.Connections) // each may walk the same index
	}
	ranges = max(1, min(ranges, t.Pages/leastPages))
	for i := range ranges {
		statement := start
		if i > 0 {
			statement += fmt.Sprintf(" AND ctid >= '(%d,0)'", t.Pages*i/ranges)
		}
		if i < ranges-1 {
			statement += fmt.Sprintf(" AND ctid < '(%d,0)'", t.Pages*(i+1)/ranges)
		}
		statements = append(statements, statement)
	}
	return statements
}

// sender copies one connection's rows into chunks.
type sender struct {
	conn    *pgconn.PgConn
	queue   *database.Queue
	chunk   database.Chunk
	formats []int16
	// expected has each column's type, without its domain, as the server will report it.
	expected []Attribute
}

func newSender(conn *pgx.Conn, attributes []Attribute, types Types, fetch database.Fetch, queue *database.Queue) *sender {
	s := &sender{conn: conn.PgConn(), queue: queue}
	for _, column := range fetch.Columns {
		format := int16(pgtype.TextFormatCode)
		if column.Binary != nil {
			format = pgtype.BinaryFormatCode
		}
		attribute := attributes[slices.IndexFunc(attributes, func(a Attribute) bool { return a.Name == column.Name })]
		for types.byOID[attribute.Type].Base != 0 {
			attribute.Type = types.byOID[attribute.Type].Base
		}
		s.formats, s.expected = append(s.formats, format), append(s.expected, attribute)
	}
	return s
}

// ErrChanged means that a table's definition is no longer the one that was read.
var ErrChanged = &lakeql.Error{Kind: lakeql.ErrConflict, Message: "the source's columns changed during the load", Hint: "Run the load again."}

func (s *sender) send(ctx context.Context, statement string) error {
	result := s.conn.ExecParams(ctx, statement, nil, nil, nil, s.formats)
	same := func(field pgconn.FieldDescription, a Attribute) bool { return field.DataTypeOID == a.Type }
	for first := true; result.NextRow(); first = false {
		if first && !slices.EqualFunc(result.FieldDescriptions(), s.expected, same) {
			return ErrChanged
		}
		if err := s.queue.AddRow(ctx, &s.chunk, result.Values()); err != nil {
			return err
		}
	}
	_, err := result.Close()
	if Code(err) == "25006" {
		return errs.Config("the query would change the database, and an input only reads")
	}
	return err
}

func (s *sender) flush(ctx context.Context) error { return s.queue.Put(ctx, s.chunk) }
