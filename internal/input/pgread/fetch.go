package pgread

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/lakeqlgo/lakeql-go/internal/input/database"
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
	ranges := table.ranges(fetch)
	work := make(chan string, len(ranges))
	for _, where := range ranges {
		work <- where
	}
	close(work)
	drain := func(ctx context.Context, conn *pgx.Conn) error {
		sender, err := newSender(ctx, conn, table.from(), table.Attributes, types, fetch, queue)
		if err != nil {
			return err
		}
		if sender.zoned && table.Bytes >= 0 { // stored rows are not computed, and so need not wait
			sender.zoned = false
			if _, err := conn.Exec(ctx, "SET LOCAL timezone = 'UTC'"); err != nil {
				return err
			}
		}
		for where := range work {
			if err := sender.send(where); err != nil {
				return err
			}
		}
		return sender.flush()
	}
	return s.Reading(ctx, func(first *pgx.Conn) error {
		snapshot, err := table.lead(ctx, first, len(ranges) > 1)
		if err != nil {
			return err
		}
		group, ctx := errgroup.WithContext(ctx)
		joining, giveUp := context.WithCancel(ctx)
		defer giveUp()
		for range min(fetch.Connections, len(ranges)) - 1 {
			group.Go(func() error {
				// One that gets no connection, or would wait for a lock behind the first, leaves the work to the others.
				conn, err := s.connectSpare(joining)
				if err != nil {
					return nil
				}
				defer finish(conn)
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

// ranges returns the condition of each. The last has no end, as the table may have grown.
func (t Table) ranges(fetch database.Fetch) (conditions []string) {
	count := int64(fetch.Connections) * 4
	if fetch.Where != "" {
		count = int64(fetch.Connections) // each may walk the same index
	}
	count = max(1, min(count, t.Pages/leastPages))
	for i := range count {
		where := cmp.Or(fetch.Where, "true")
		if i > 0 {
			where += fmt.Sprintf(" AND ctid >= '(%d,0)'", t.Pages*i/count)
		}
		if i < count-1 {
			where += fmt.Sprintf(" AND ctid < '(%d,0)'", t.Pages*(i+1)/count)
		}
		conditions = append(conditions, where)
	}
	return conditions
}
