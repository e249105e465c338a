package mysql

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
	"github.com/lakeqlgo/lakeql-go/internal/sql/txload"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// The limits of MySQL, and of InnoDB.
const (
	maxName    = 64
	maxColumns = 1017
	maxScale   = 30
)

var systemSchemas = []string{"information_schema", "mysql", "performance_schema", "sys"}

type dialect struct {
	sqlload.ANSI
	server *atomic.Pointer[server]
}

func newDialect() dialect {
	d := dialect{server: new(atomic.Pointer[server])}
	d.server.Store(unknown)
	return d
}

var sqlOf = sqlload.SQL{Dialect: dialect{}}

func (dialect) Quote(identifier string) string {
	return "`" + strings.ReplaceAll(identifier, "`", "``") + "`"
}

var literalEscapes = strings.NewReplacer(`'`, `''`, `\`, `\\`, "\x00", `\0`)

// Literal relies on the session's sql_mode, in which a backslash escapes.
func (dialect) Literal(text string) string { return "'" + literalEscapes.Replace(text) + "'" }

// Exact keeps the plain comparison, which an index can serve. No collation or padding confuses the hash
// beside it, and it is short enough to be sorted whole.
func (dialect) Exact(expression string, t schema.Type) []string {
	switch {
	case t.Kind == schema.String || t.Nested():
		return []string{expression, "SHA2(CONVERT(" + expression + " USING utf8mb4), 256)"}
	case t.Kind == schema.Binary:
		return []string{expression, "SHA2(" + expression + ", 256)"}
	}
	return []string{expression}
}

func (dialect) Same(a, b string) string { return a + " <=> " + b }

// DeleteFrom gives the table an alias only if its name is that of a source that it is joined with: an
// alias in a DELETE fails in a session that has no database.
func (dialect) DeleteFrom(table string) (start, alias string) {
	if lower := strings.ToLower(table); strings.HasSuffix(lower, ".`p`") || strings.HasSuffix(lower, ".`d`") {
		return "DELETE t FROM " + table + " AS t", "t"
	}
	return "DELETE " + table + " FROM " + table, table
}

// DeleteJoined implements sqlload.JoinDeleter.
func (d dialect) DeleteJoined(table, source, condition string) string {
	start, _ := d.DeleteFrom(table)
	return start + " JOIN " + source + " ON " + condition
}

// Update implements txload.Updater.
func (dialect) Update(table, pending string, columns, values []string, condition string) string {
	assignments := make([]string, len(columns))
	for i, column := range columns {
		assignments[i] = "t." + column + " = " + values[i]
	}
	return "UPDATE " + table + " AS t JOIN " + pending + " AS p ON " + condition + " SET " + strings.Join(assignments, ", ")
}

func (dialect) Hidden(schema string) bool {
	return slices.Contains(systemSchemas, strings.ToLower(schema))
}

var timeFormats = map[partition.Transform]string{
	partition.Year: "%Y", partition.Month: "%Y%m", partition.Day: "%Y%m%d", partition.Hour: "%Y%m%d%H",
}

func (dialect) Transform(field partition.Field, column string, t schema.Type) (string, bool) {
	switch {
	case field.Transform == partition.Truncate && t.Kind == schema.String:
		return fmt.Sprintf("LEFT(%s, %d)", column, field.N), true
	case field.Transform == partition.Truncate:
		return fmt.Sprintf("CAST(%[1]s AS decimal(20,0)) - MOD(MOD(%[1]s, %[2]d) + %[2]d, %[2]d)", column, field.N),
			t.Kind == schema.Int || t.Kind == schema.Long
	}
	format, ok := timeFormats[field.Transform]
	return "DATE_FORMAT(" + column + ", '" + format + "')", ok
}

func nameProblem(name string) string {
	switch length := utf8.RuneCountInString(name); {
	case length > maxName:
		return fmt.Sprintf("has %d characters, and MySQL allows %d", length, maxName)
	case strings.TrimRight(name, " \t\n\v\f\r") != name:
		return "ends in a space, which MySQL does not allow"
	case strings.ContainsFunc(name, func(c rune) bool { return c == 0 || c > 0xffff }):
		return "has NUL or a character such as an emoji, which MySQL does not allow"
	}
	return ""
}

func (dialect) CheckName(name driver.Name) error {
	for _, part := range []string{name.Schema, name.Table} {
		if problem := nameProblem(part); problem != "" {
			return errs.Config("the name %s %s", errs.Quote(part), problem)
		}
	}
	return nil
}

func (d dialect) CheckColumns(columns schema.Schema) error {
	for _, f := range columns {
		if f.Type.Kind == schema.Decimal && f.Type.Scale > maxScale && !d.server.Load().mariaDB {
			return errs.Hint(errs.Validation("column %s is %s, and MySQL allows %d digits after the point", errs.Quote(f.Name), f.Type, maxScale),
				"Load it as a string, with Load.Types.")
		}
	}
	return txload.CheckColumns(columns, "MySQL", maxColumns, func(f schema.Field) string { return nameProblem(f.Name) })
}

// Begin takes locks that belong to the session, and so outlast a COMMIT. Their names are a stored format:
// all versions must agree. GET_LOCK does not fail when it is interrupted, but the assignment then does.
// The timeout has the server end a session whose client has gone silent.
func (dialect) Begin(tables []driver.Name) []string {
	const year = 365 * 86400
	var locks []string
	for _, name := range tables {
		hash := sha256.Sum256([]byte(name.Schema + "\x00" + name.Table))
		locks = append(locks, fmt.Sprintf("GET_LOCK('lakeql:%x', %d)", hash[:16], year))
	}
	return []string{
		"SET SESSION wait_timeout = IF(" + strings.Join(locks, " AND ") + ", 600, NULL)",
		"SET TRANSACTION ISOLATION LEVEL READ COMMITTED",
		"START TRANSACTION",
	}
}

func (dialect) Unlock() string { return "DO RELEASE_ALL_LOCKS()" }

// Freeze locks the rows that there are. Nothing short of ending the transaction keeps new ones out.
func (dialect) Freeze(table driver.Name) []string {
	return []string{"SELECT count(*) FROM " + sqlOf.Name(table) + " FOR UPDATE"}
}

func (dialect) Hold(table driver.Name) (hold, release string) {
	return "LOCK TABLES " + sqlOf.Name(table) + " WRITE", "UNLOCK TABLES"
}

func (dialect) Analyze(pending driver.Name) []string {
	return []string{"ANALYZE LOCAL TABLE " + sqlOf.Name(pending)}
}

// Compact only renews the statistics. InnoDB reuses the space of deleted rows, and OPTIMIZE would copy the table.
func (dialect) Compact(table driver.Name) []string {
	return []string{"ANALYZE TABLE " + sqlOf.Name(table)}
}
