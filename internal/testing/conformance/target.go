package conformance

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/input"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Target is one path under test.
type Target struct {
	Source Source
	// WriteStrategy and Engine go into every load.
	WriteStrategy lakeql.WriteStrategy
	Engine        lakeql.Engine
	// Schema is one that nothing else uses. It need not exist.
	Schema string
	// Read returns a table's rows in any order, or lakeql.ErrNotFound. The default is Source.Scan.
	Read Reader
	// FixedStructs means that the path refuses to add a field inside a column.
	FixedStructs bool
	// PlainNames means that the name of a table may have only letters, digits and _.
	PlainNames bool
	// FoldsToCapitals means that the server takes two names with the same capitals for one.
	FoldsToCapitals bool
	// ViewCatalog, such as "hive.", is where views go if the source's own catalog has none.
	ViewCatalog string
}

// Reader reads the table with this name from a schema.
type Reader func(ctx context.Context, schema, table string) ([]Row, error)

// SQLReader reads through db, from tables whose names start with prefix, such as "iceberg.".
func SQLReader(db *sql.DB, prefix string) Reader {
	quote := func(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
	return func(ctx context.Context, schema, table string) ([]Row, error) {
		result, err := db.QueryContext(ctx, "SELECT id, coalesce(part, '"+Null+"'), coalesce(note, '"+Null+"') FROM "+
			prefix+quote(schema)+"."+quote(table))
		if err != nil && strings.Contains(err.Error(), "does not exist") {
			return nil, errors.Join(lakeql.ErrNotFound, err)
		}
		if err != nil {
			return nil, err
		}
		var rows []Row
		for result.Next() {
			var row Row
			if err := result.Scan(&row.ID, &row.Part, &row.Note); err != nil {
				return nil, errors.Join(err, result.Close())
			}
			rows = append(rows, row)
		}
		return rows, result.Err()
	}
}

func (target Target) path(t testing.TB) lakeql.Path {
	paths := target.can(t).Paths
	i := slices.IndexFunc(paths, func(p lakeql.Path) bool { return target.WriteStrategy == "" || p.WriteStrategy == target.WriteStrategy })
	require.GreaterOrEqual(t, i, 0, "the source has no write strategy %s", target.WriteStrategy)
	return paths[i]
}

func (target Target) name(table string) string {
	return target.Schema + `."` + strings.ReplaceAll(table, `"`, `""`) + `"`
}

// load returns a Load of a table on the target's path.
func (target Target) load(table string, strategy lakeql.Strategy) lakeql.Load {
	return lakeql.Load{Table: target.name(table), Strategy: strategy, WriteStrategy: target.WriteStrategy, Engine: target.Engine}
}

// file returns an input of JSON Lines.
func file(t testing.TB, lines string) lakeql.Input { return named(t, "rows.jsonl", lines) }

func named(t testing.TB, name, content string) lakeql.Input {
	name = filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(name, []byte(content), 0o600))
	return input.Files(name)
}

// prepare returns the arguments of a step's load.
func (target Target) prepare(t testing.TB, table string, s step) (lakeql.Load, lakeql.Input) {
	lines := s.lines(t)
	if s.bad {
		lines.WriteString(`{"id": "Hello Gabi", "part": "a", "note": "bad"}` + "\n")
	}
	load := target.load(table, s.strategy)
	load.ID, load.AllowEmpty = s.id, s.allowEmpty
	load.Columns = schema.Schema{
		{Name: "id", Type: schema.Type{Kind: schema.Long}},
		{Name: "part", Type: schema.Type{Kind: schema.String}},
		{Name: "note", Type: schema.Type{Kind: schema.String}},
	}
	load.PartitionBy = partition.Spec{{Column: "part", Transform: partition.Identity}}
	if s.strategy == lakeql.Upsert || s.strategy == lakeql.Delete {
		load.Key = []string{"id"}
	}
	s.mergeOptions(&load)
	if s.position != "" {
		load.Writer, load.Position = writer, s.position
	}
	if s.skip || s.refused {
		load.OnBadRow = lakeql.Skip
	}
	if s.refused {
		load.Rejects = beforeCommit(func() error {
			return &lakeql.Error{Kind: lakeql.ErrValidation, Message: "refused before the commit"}
		})
	}
	return load, file(t, lines.String())
}

// beforeCommit is a Load.Rejects that is called when the rows are all written and only the commit is left.
type beforeCommit func() error

func (beforeCommit) Write(p []byte) (int, error) { return len(p), nil }
func (f beforeCommit) Flush() error              { return f() }

// run runs a step, and returns its error also in full.
func (target Target) run(t testing.TB, table string, s step) (outcome, error) {
	load, in := target.prepare(t, table, s)
	return outcomeOf(target.Source.Load(t.Context(), load, in))
}

func outcomeOf(result lakeql.Result, err error) (outcome, error) {
	if err == nil {
		return outcome{status: result.Status, written: result.RowsWritten, rejected: result.RowsRejected}, nil
	}
	if typed, ok := errors.AsType[*lakeql.Error](err); ok && typed.Kind != nil {
		return outcome{err: typed.Kind}, err
	}
	return outcome{err: err}, err
}

// rows returns a table's rows in the model's order, or nil if there is no such table.
func (target Target) rows(ctx context.Context, table string) (rows []Row, err error) {
	if target.Read == nil {
		rows, err = collect(target.Source.Scan(ctx, target.name(table), lakeql.Scan{}))
	} else {
		rows, err = target.Read(ctx, target.Schema, table)
	}
	if errors.Is(err, lakeql.ErrNotFound) {
		return nil, nil
	}
	return sorted(rows), err
}

// collect returns the rows of a scan or a query.
func collect(reader array.RecordReader, err error) ([]Row, error) {
	if err != nil {
		return nil, err
	}
	defer reader.Release()
	var rows []Row
	for reader.Next() {
		record := reader.RecordBatch()
		text := func(column, row int) string {
			if record.Column(column).IsNull(row) {
				return Null
			}
			return strings.Clone(record.Column(column).(*array.String).Value(row))
		}
		for i := range int(record.NumRows()) {
			rows = append(rows, Row{record.Column(0).(*array.Int64).Value(i), text(1, i), text(2, i)})
		}
	}
	return rows, reader.Err()
}

// expect requires the tables that a strategy writes to be as in the model.
func (target Target) expect(t testing.TB, table string, strategy lakeql.Strategy, m model, when string) {
	t.Helper()
	for _, suffix := range suffixes(strategy) {
		rows, err := target.rows(t.Context(), table+suffix)
		require.NoError(t, err, when)
		require.Equal(t, m.tables[suffix], rows, "table %s%s %s", table, suffix, when)
	}
}

// follow runs steps, holding each answer and the rows after it to the model, which it returns.
func (target Target) follow(t testing.TB, table string, m model, steps ...step) model {
	t.Helper()
	for i, s := range steps {
		var want outcome
		m, want = m.after(s)
		got, err := target.run(t, table, s)
		when := fmt.Sprintf("after step %d, %v", i+1, s)
		require.Equal(t, want, got, "%s: %v", when, err)
		target.expect(t, table, s.strategy, m, when)
	}
	return m
}
