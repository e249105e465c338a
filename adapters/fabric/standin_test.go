package fabric

import (
	"context"
	"database/sql"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/input"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
	"github.com/lakeqlgo/lakeql-go/internal/sql/txload"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// standIn records statements in place of a warehouse. It runs none: it answers for the catalog from
// tables, counts the rows that were sent, and finds nothing else.
type standIn struct {
	dialect
	tables   map[string][]txload.Column
	readOnly bool
	// flags, if set, are the last columns of the catalog's answer about any table.
	flags []bool
	// fail, if set, may fail a statement.
	fail func(statement string) error

	mu         sync.Mutex
	statements []string
	sent       int64
}

func column(name, typeName string, length, precision, scale int) txload.Column {
	var c txload.Column
	c.Name = name
	mapColumn(&c, typeName, length, precision, scale)
	return c
}

func newStandIn(tables ...string) *standIn {
	s := &standIn{dialect: dialect{catalog: "wh"}, tables: map[string][]txload.Column{}}
	for _, table := range tables {
		s.tables[table] = []txload.Column{
			column("id", "bigint", 8, 19, 0), column("name", "varchar", 4, 0, 0), column("_loaded_at", "datetime2", 8, 26, 6),
		}
	}
	return s
}

func (s *standIn) warehouse() *Warehouse {
	return open(txload.Settings{DB: s, Dialect: s, Kind: "fabric", Location: "the stand-in", Schema: "dbo"})
}

func (s *standIn) load(t *testing.T, request lakeql.Load, lines ...string) (lakeql.Result, error) {
	name := filepath.Join(t.TempDir(), "rows.jsonl")
	require.NoError(t, os.WriteFile(name, []byte(strings.Join(lines, "\n")), 0o600))
	request.Table = "t"
	return s.warehouse().Load(t.Context(), request, input.Files(name))
}

func (s *standIn) Inspect(ctx context.Context, conn sqlload.Conn, name driver.Name) (txload.Shape, error) {
	shape, err := s.dialect.Inspect(ctx, conn, name)
	shape.ReadOnly, shape.HasLog, shape.ReadsLog = s.readOnly, len(s.tables) > 0, len(s.tables) > 0
	if columns, ok := s.tables[name.Table]; ok {
		shape.ID, shape.Columns = "7@2025-01-01T00:00:00", append(shape.Columns, columns...)
	}
	return shape, err
}

var sentRows = regexp.MustCompile(`(VALUES|\),) \(`)

func (s *standIn) Exec(_ context.Context, statement sqlload.Statement) (int64, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.statements = append(s.statements, statement.SQL)
	if strings.HasPrefix(statement.SQL, "INSERT INTO [dbo].[_lakeql_pending_") {
		s.sent += int64(len(sentRows.FindAllString(statement.SQL, -1)))
	}
	if s.fail != nil {
		return 0, s.fail(statement.SQL)
	}
	return 0, nil
}

func (s *standIn) Query(ctx context.Context, statement sqlload.Statement) (sqlload.Rows, error) {
	_, err := s.Exec(ctx, statement)
	if s.flags != nil && strings.Contains(statement.SQL, "sys.objects") {
		return &flagRow{count{unread: true}, s.flags}, err
	}
	return &count{value: s.sent, unread: strings.HasPrefix(statement.SQL, "SELECT COUNT_BIG")}, err
}

func (s *standIn) Session(context.Context) (sqlload.Session, error) { return s, nil }
func (s *standIn) Release(bool)                                     {}
func (s *standIn) Close() error                                     { return nil }

// starting returns the statements that start with prefix.
func (s *standIn) starting(prefix string) (statements []string) {
	for _, statement := range s.statements {
		if strings.HasPrefix(statement, prefix) {
			statements = append(statements, statement)
		}
	}
	return statements
}

// count is a result of one number, or of no row.
type count struct {
	value  int64
	unread bool
}

func (c *count) Next() (more bool) {
	more, c.unread = c.unread, false
	return more
}

func (c *count) Scan(dest ...any) error {
	*dest[0].(*int64) = c.value
	return nil
}

// flagRow is a result of one row, which ends with flags.
type flagRow struct {
	count
	flags []bool
}

func (r *flagRow) Scan(dest ...any) error {
	for i, flag := range r.flags {
		*dest[len(dest)-len(r.flags)+i].(*bool) = flag
	}
	return nil
}

func (*count) ColumnTypes() ([]*sql.ColumnType, error) { return nil, nil }
func (*count) Err() error                              { return nil }
func (*count) Close() error                            { return nil }
