package postgres

import (
	"context"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
	"github.com/lakeqlgo/lakeql-go/internal/sql/txload"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// PostgreSQL's limits. It would cut a longer name without a word.
const (
	maxName         = 63
	maxColumns      = 1600
	maxIndexColumns = 32
)

var systemColumns = []string{"tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"}

type dialect struct{ sqlload.ANSI }

var sqlOf = sqlload.SQL{Dialect: dialect{}}

// Literal means the same whatever standard_conforming_strings is.
func (d dialect) Literal(text string) string {
	if strings.Contains(text, `\`) {
		return "E" + d.ANSI.Literal(strings.ReplaceAll(text, `\`, `\\`))
	}
	return d.ANSI.Literal(text)
}

// Same compares arrays, which the planner can hash, as it cannot IS NOT DISTINCT FROM.
func (dialect) Same(a, b string) string { return "ARRAY[" + a + "] = ARRAY[" + b + "]" }

func (dialect) DeleteFrom(table string) (start, alias string) {
	return "DELETE FROM " + table + " AS t", "t"
}

func (d dialect) Hidden(schema string) bool {
	return d.ANSI.Hidden(schema) || strings.HasPrefix(schema, "pg_")
}

// Transform casts its results, so that both sides of Same have one type.
func (dialect) Transform(field partition.Field, column string, t schema.Type) (string, bool) {
	switch {
	case field.Transform == partition.Bucket:
		return "", false
	case field.Transform == partition.Truncate && t.Kind == schema.String:
		return fmt.Sprintf("left(CAST(%s AS text), %d)", column, field.N), true
	case field.Transform == partition.Truncate:
		return fmt.Sprintf("CAST(%[1]s AS numeric) - mod(mod(CAST(%[1]s AS numeric), %[2]d) + %[2]d, %[2]d)", column, field.N),
			t.Kind == schema.Int || t.Kind == schema.Long
	case t.Kind == schema.Timestamptz:
		return fmt.Sprintf("date_trunc('%s', %s AT TIME ZONE 'UTC')", field.Transform, column), true
	}
	return fmt.Sprintf("date_trunc('%s', CAST(%s AS timestamp))", field.Transform, column), true
}

func (dialect) CheckName(name driver.Name) error {
	for _, part := range []string{name.Schema, name.Table} {
		if len(part) > maxName {
			return errs.Config("the name %s has %d bytes, and PostgreSQL allows %d", errs.Quote(part), len(part), maxName)
		}
	}
	return nil
}

func (dialect) CheckColumns(columns schema.Schema) error {
	return txload.CheckColumns(columns, "PostgreSQL", maxColumns, func(f schema.Field) string {
		switch {
		case len(f.Name) > maxName:
			return fmt.Sprintf("has %d bytes, and PostgreSQL allows %d", len(f.Name), maxName)
		case slices.Contains(systemColumns, f.Name):
			return "is that of one of PostgreSQL's system columns"
		case strings.ContainsRune(f.Name+f.Type.String(), 0):
			return "or that of a field in it holds NUL, which PostgreSQL cannot store"
		}
		return ""
	})
}

const readOnly = "current_setting('transaction_read_only') = 'on'"

func (dialect) About(ctx context.Context, conn sqlload.Conn) (version string, isReadOnly bool, err error) {
	err = sqlload.One(ctx, conn, "SELECT 'PostgreSQL ' || current_setting('server_version'), "+readOnly, &version, &isReadOnly)
	return version, isReadOnly, err
}

// lock takes an advisory lock until the transaction ends. Unlike LOCK TABLE it can name what does
// not exist yet, and blocks no other program. Its key is a stored format: all versions must agree.
func lock(name driver.Name) string {
	hash := fnv.New64a()
	hash.Write([]byte("lakeql\x00" + name.Schema + "\x00" + name.Table))
	return fmt.Sprintf("pg_advisory_xact_lock(%d)", hash.Sum64()>>1)
}

// ifMissing runs statements unless a query finds a row. IF NOT EXISTS would fail in a race, and for
// a user who may not create what is there already.
func (d dialect) ifMissing(name driver.Name, query string, statements ...string) []string {
	return []string{"DO " + d.Literal("BEGIN PERFORM "+lock(name)+"; IF NOT EXISTS (SELECT FROM "+query+") THEN "+
		strings.Join(statements, "; ")+"; END IF; END")}
}

func (d dialect) Prepare(beside driver.Name) []string {
	return d.ifMissing(driver.Name{Schema: beside.Schema}, "pg_catalog.pg_namespace WHERE nspname = "+d.Literal(beside.Schema),
		"CREATE SCHEMA "+d.Quote(beside.Schema))
}

// CreateLog makes table_id a regclass, which a dump and restore turns into the table's new oid.
func (d dialect) CreateLog(beside driver.Name) []string {
	log := sqlload.LoadsName(beside)
	return d.ifMissing(log, "pg_catalog.pg_tables WHERE schemaname = "+d.Literal(log.Schema)+" AND tablename = "+d.Literal(log.Table),
		strings.Replace(sqlOf.CreateTable(log, sqlload.LoadsColumns()), `"table_id" text, "kind"`, `"table_id" regclass, "kind"`, 1),
		"CREATE INDEX ON "+sqlOf.Name(log)+" (table_name, kind, entry_key)",
		"ALTER TABLE "+sqlOf.Name(log)+" REPLICA IDENTITY FULL") // or a publication of all tables would forbid DELETE
}

func (dialect) CreatePending(pending driver.Name, columns schema.Schema, keep bool) string {
	if keep {
		return sqlOf.CreateTable(pending, columns)
	}
	return "CREATE UNLOGGED" + strings.TrimPrefix(sqlOf.CreateTable(pending, columns), "CREATE") + " WITH (autovacuum_enabled = false)"
}

func (dialect) Analyze(pending driver.Name) []string {
	return []string{"ANALYZE " + sqlOf.Name(pending)}
}

// Begin has the server end a transaction whose client has gone silent, since it holds the lock.
func (dialect) Begin(tables []driver.Name) []string {
	return []string{"BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '10min'; " +
		allDigits + "; SELECT " + sqlload.List(tables, lock)}
}

func (d dialect) Adopt(pending, table driver.Name) []string {
	return []string{"ALTER TABLE " + sqlOf.Name(pending) + " RENAME TO " + d.Quote(table.Table)}
}

func (d dialect) Index(table driver.Name, key []string) []string {
	return []string{"CREATE INDEX ON " + sqlOf.Name(table) + " (" + sqlload.List(key[:min(len(key), maxIndexColumns)], d.Quote) + ")"}
}

// Field implements txload.Nester.
func (d dialect) Field(value string, path []string) string {
	return "jsonb_extract_path(" + value + ", " + sqlload.List(path, d.Literal) + ")"
}

func (dialect) AddColumn(table driver.Name, column schema.Field) string {
	return "ALTER TABLE " + sqlOf.Name(table) + " ADD COLUMN " + sqlOf.Definition(column)
}

// Reset keeps the table, and so its grants. It keeps each column that can stay in its place, and so
// the views of those.
func (d dialect) Reset(table driver.Name, from []txload.Column, to schema.Schema) []string {
	var actions []string
	for _, f := range from {
		if len(to) > 0 && to[0].Name == f.Name && to[0].Required == f.Required && d.Type(to[0].Type) == f.Native {
			to = to[1:]
		} else {
			actions = append(actions, "DROP COLUMN "+d.Quote(f.Name))
		}
	}
	for _, f := range to {
		actions = append(actions, "ADD COLUMN "+sqlOf.Definition(f))
	}
	if len(actions) == 0 {
		return nil
	}
	return []string{"ALTER TABLE " + sqlOf.Name(table) + " " + strings.Join(actions, ", ")}
}

func (dialect) Freeze(table driver.Name) []string {
	return []string{"LOCK TABLE " + sqlOf.Name(table) + " IN EXCLUSIVE MODE"}
}

// Cast goes through text, since a double becomes a numeric with only 15 of its digits. A time with no
// zone is in UTC, whatever the session's is.
func (d dialect) Cast(value string, from, to schema.Type) string {
	numbers := []schema.Kind{schema.Int, schema.Long, schema.Float, schema.Double, schema.Decimal}
	if from.Kind == schema.Timestamptz {
		value = "regexp_replace(CAST(" + value + " AT TIME ZONE 'UTC' AS text), '(?<=[0-9])(?=( BC)?$)', '+00')"
	}
	value = "CAST(" + value + " AS text)"
	switch {
	case slices.Contains(numbers, from.Kind) && (to.Kind == schema.Int || to.Kind == schema.Long):
		value = "CAST(" + value + " AS numeric)"
	case to.Kind == schema.Timestamptz && (from.Kind == schema.Date || from.Kind == schema.Timestamp):
		value = "CAST(" + value + " AS timestamp) AT TIME ZONE 'UTC'"
	}
	return "CAST(" + value + " AS " + d.Type(to) + ")"
}

func (d dialect) Retype(table driver.Name, from sqlload.Columns, to schema.Schema) []string {
	var actions []string
	for i, c := range from {
		if name := d.Quote(c.Name); !c.Type.Equal(to[i].Type) {
			actions = append(actions, "ALTER COLUMN "+name+" TYPE "+d.Type(to[i].Type)+" USING "+d.Cast(name, c.Type, to[i].Type))
		}
	}
	return []string{"ALTER TABLE " + sqlOf.Name(table) + " " + strings.Join(actions, ", ")}
}

func (d dialect) RenameColumn(table driver.Name, from, to string) string {
	return "ALTER TABLE " + sqlOf.Name(table) + " RENAME COLUMN " + d.Quote(from) + " TO " + d.Quote(to)
}

func (dialect) Compact(table driver.Name) []string {
	return []string{"VACUUM (ANALYZE) " + sqlOf.Name(table)}
}
