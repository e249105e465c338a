package fabric

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
	"github.com/lakeqlgo/lakeql-go/internal/sql/txload"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

const (
	maxName    = 128
	maxColumns = 1024
	// exactCollation is Fabric's default, which a warehouse may have been created without.
	exactCollation = "Latin1_General_100_BIN2_UTF8"
)

var systemSchemas = []string{"sys", "information_schema", "guest", "queryinsights", "_rsc"}

type dialect struct {
	sqlload.ANSI
	catalog string
}

var sqlOf = sqlload.SQL{Dialect: dialect{}}

func (dialect) Quote(identifier string) string {
	return "[" + strings.ReplaceAll(identifier, "]", "]]") + "]"
}

// Literal needs no N, as every collation of Fabric is UTF-8. Text with control characters goes as
// bytes, because T-SQL drops a backslash before a line break, even between quotes.
func (d dialect) Literal(text string) string {
	if strings.ContainsFunc(text, unicode.IsControl) {
		return "CONVERT(varchar(max), 0x" + hex.EncodeToString([]byte(text)) + ")"
	}
	return d.ANSI.Literal(text)
}

// Exact adds the length, because T-SQL compares as if the shorter value were padded.
func (dialect) Exact(expression string, t schema.Type) []string {
	switch t.Kind {
	case schema.String:
		return []string{expression + " COLLATE " + exactCollation, "DATALENGTH(" + expression + ")"}
	case schema.Binary:
		return []string{expression, "DATALENGTH(" + expression + ")"}
	}
	return []string{expression}
}

func (dialect) Same(a, b string) string {
	return fmt.Sprintf("(%[1]s = %[2]s OR %[1]s IS NULL AND %[2]s IS NULL)", a, b)
}

func (dialect) CountAll() string { return "COUNT_BIG(*)" }

func (dialect) Limit(rest string, n int64) string { return fmt.Sprintf("SELECT TOP (%d) %s", n, rest) }

func (dialect) CreateView(view, query string) string {
	return "CREATE OR ALTER VIEW " + view + " AS " + query
}

func (dialect) Hidden(schema string) bool {
	return slices.Contains(systemSchemas, strings.ToLower(schema)) || strings.HasPrefix(schema, "db_")
}

// Transform relies on DATEDIFF counting the boundaries that it crosses.
func (dialect) Transform(field partition.Field, column string, _ schema.Type) (string, bool) {
	return fmt.Sprintf("DATEDIFF(%s, CAST('2000-01-01' AS datetime2(6)), %s)", field.Transform, column),
		field.Transform != partition.Bucket && field.Transform != partition.Truncate
}

func nameProblem(name string) string {
	switch length := len(utf16.Encode([]rune(name))); {
	case length > maxName:
		return fmt.Sprintf("has %d characters, and Fabric allows %d", length, maxName)
	case strings.ContainsFunc(name, unicode.IsControl) || strings.HasSuffix(name, " "):
		return "has a control character or ends in a space, which Fabric does not keep"
	}
	return ""
}

func (d dialect) CheckName(name driver.Name) error {
	if name.Catalog != "" && !strings.EqualFold(name.Catalog, d.catalog) {
		return errs.Hint(errs.Config("the table is in catalog %s, and this source is %s", errs.Quote(name.Catalog), errs.Quote(d.catalog)),
			"Configure a source for that warehouse, or change the catalog.")
	}
	for _, part := range []string{name.Schema, name.Table} {
		problem := nameProblem(part)
		if strings.ContainsAny(part, `/\`) || strings.HasSuffix(part, ".") {
			problem = "has a slash or a backslash or ends in a dot, which Fabric does not allow"
		}
		if problem != "" {
			return errs.Config("the name %s %s", errs.Quote(part), problem)
		}
	}
	return nil
}

func (dialect) CheckColumns(columns schema.Schema) error {
	return txload.CheckColumns(columns, "Fabric", maxColumns, func(f schema.Field) string { return nameProblem(f.Name) })
}

// Prepare makes the loads table together with the row that Begin updates.
func (d dialect) Prepare(beside driver.Name) []string {
	log := sqlOf.Name(sqlload.LoadsName(beside))
	row := sqlload.List(sqlload.LoadsColumns(), func(f schema.Field) string {
		switch {
		case f.Type.Kind == schema.Long:
			return "CAST(0 AS bigint) AS " + f.Name
		case f.Name == "kind":
			return "CAST('lock' AS varchar(16)) AS " + f.Name
		case f.Name == "body":
			return "CAST('' AS varchar(max)) AS " + f.Name
		}
		return "CAST('' AS varchar(512)) AS " + f.Name
	})
	return []string{
		"IF SCHEMA_ID(" + d.Literal(beside.Schema) + ") IS NULL EXEC(" + d.Literal("CREATE SCHEMA "+d.Quote(beside.Schema)) + ")",
		"IF OBJECT_ID(" + d.Literal(log) + ") IS NULL CREATE TABLE " + log + " AS SELECT " + row,
	}
}

func (dialect) CreatePending(pending driver.Name, columns schema.Schema, _ bool) string {
	return sqlOf.CreateTable(pending, columns)
}

// Begin updates a row of the loads table. Fabric has no lock to wait for, but of two transactions
// that update one table it lets only the first commit.
func (dialect) Begin(tables []driver.Name) []string {
	return []string{
		"BEGIN TRANSACTION",
		"UPDATE " + sqlOf.Name(sqlload.LoadsName(tables[0])) + " SET entry_number = entry_number + 1 WHERE kind = 'lock'",
	}
}

// Fabric keeps its own statistics and compacts by itself. It has no indexes and no LOCK TABLE, and
// a new table is filled by INSERT like any other.

func (dialect) Analyze(driver.Name) []string         { return nil }
func (dialect) Compact(driver.Name) []string         { return nil }
func (dialect) Index(driver.Name, []string) []string { return nil }
func (dialect) Freeze(driver.Name) []string          { return nil }
func (dialect) Adopt(_, _ driver.Name) []string      { return nil }
func (dialect) CreateLog(driver.Name) []string       { return nil }

func (d dialect) AddColumn(table driver.Name, column schema.Field) string {
	name := sqlOf.Name(table)
	return "IF COL_LENGTH(" + d.Literal(name) + ", " + d.Literal(column.Name) + ") IS NULL ALTER TABLE " + name +
		" ADD " + sqlOf.Definition(column) + " NULL"
}

// Reset makes the table anew, because ALTER TABLE cannot run in a transaction.
func (dialect) Reset(table driver.Name, _ []txload.Column, to schema.Schema) []string {
	return []string{sqlOf.DropTable(table), sqlOf.CreateTable(table, to)}
}

// Cast asks for the styles that keep every digit: 3 for a float, and ISO 8601 for a time.
func (d dialect) Cast(value string, from, to schema.Type) string {
	if to.Kind == schema.String {
		switch from.Kind {
		case schema.Float, schema.Double:
			return "CONVERT(varchar(max), " + value + ", 3)"
		case schema.Date, schema.Timestamp:
			return "CONVERT(varchar(max), " + value + ", 126)"
		case schema.Timestamptz:
			return "(CONVERT(varchar(max), " + value + ", 126) + 'Z')"
		}
	}
	return "CAST(" + value + " AS " + d.Type(to) + ")"
}

func (d dialect) Retype(table driver.Name, from sqlload.Columns, to schema.Schema) []string {
	var values []string
	for i, c := range from {
		value := d.Quote(c.Name)
		if !c.Type.Equal(to[i].Type) {
			value = d.Cast(c.Read.Of(value), c.Type, to[i].Type) + " AS " + value
		}
		values = append(values, value)
	}
	rebuilt := sqlOf.Name(sqlload.PendingName(table))
	return []string{
		"CREATE TABLE " + rebuilt + " AS SELECT " + strings.Join(values, ", ") + " FROM " + sqlOf.Name(table),
		sqlOf.DropTable(table),
		"EXEC sp_rename " + d.Literal(rebuilt) + ", " + d.Literal(table.Table),
	}
}

func (d dialect) RenameColumn(table driver.Name, from, to string) string {
	return "EXEC sp_rename " + d.Literal(sqlOf.Name(table)+"."+d.Quote(from)) + ", " + d.Literal(to) + ", 'COLUMN'"
}
