// Package dialect is Trino's SQL: its types, its table definitions, rows as a literal, and the
// values of its results. It does no I/O.
package dialect

import (
	"database/sql"
	"fmt"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Trino implements sqlload.Dialect.
type Trino struct{ sqlload.ANSI }

// SQL builds statements for Trino.
var SQL = sqlload.SQL{Dialect: Trino{}}

var typeNames = map[schema.Kind]string{
	schema.Boolean: "boolean", schema.Int: "integer", schema.Long: "bigint", schema.Float: "real", schema.Double: "double",
	schema.Date: "date", schema.Time: "time(6)", schema.Timestamp: "timestamp(6)", schema.Timestamptz: "timestamp(6) with time zone",
	schema.String: "varchar", schema.Binary: "varbinary", schema.UUID: "uuid",
}

// Fold spells a name as Trino stores it.
func Fold(name string) string { return cases.Lower(language.English).String(name) }

// Type implements sqlload.Dialect.
func (d Trino) Type(t schema.Type) string {
	switch t.Kind {
	case schema.Decimal:
		return t.String()
	case schema.Struct:
		return "row(" + sqlload.List(t.Fields, func(f schema.Field) string { return d.Quote(f.Name) + " " + d.Type(f.Type) }) + ")"
	case schema.List:
		return "array(" + d.Type(t.Fields[0].Type) + ")"
	case schema.Map:
		return "map(" + d.Type(t.Fields[0].Type) + ", " + d.Type(t.Fields[1].Type) + ")"
	}
	return typeNames[t.Kind]
}

// ResultType implements sqlload.Dialect. The driver does not tell enough, so whoever reads a result
// states its columns: see ParseType.
func (Trino) ResultType(*sql.ColumnType) schema.Type { return schema.Type{Kind: schema.String} }

// Exact implements sqlload.Dialect. As text, NaN equals itself, and 0 is not -0.
func (Trino) Exact(expression string, t schema.Type) []string {
	if t.Kind == schema.Float || t.Kind == schema.Double {
		return []string{Text(expression, t)}
	}
	return []string{expression}
}

// Text turns a value that is not nested into text that no other value of its type has.
func Text(expression string, t schema.Type) string {
	switch t.Kind {
	case schema.Binary:
		return "to_hex(" + expression + ")"
	case schema.Float, schema.Double:
		return "to_hex(to_ieee754_64(IF(is_nan(" + expression + "), nan(), " + expression + ")))"
	}
	return "CAST(" + expression + " AS varchar)"
}

// Transform implements sqlload.Dialect. The result is text.
func (Trino) Transform(field partition.Field, column string, t schema.Type) (string, bool) {
	switch field.Transform {
	case partition.Identity:
		return Text(column, t), true
	case partition.Bucket:
		return bucket(column, t, field.N)
	case partition.Truncate:
		return truncate(column, t, field.N), true
	}
	return fmt.Sprintf("CAST(date_trunc('%s', CAST(%s AS timestamp(6))) AS varchar)", field.Transform, column), true
}

func truncate(column string, t schema.Type, width int) string {
	if t.Kind == schema.String || t.Kind == schema.Binary {
		return Text(fmt.Sprintf("substr(%s, 1, %d)", column, width), t)
	}
	step := fmt.Sprint(width) // in units of the last digit
	if t.Scale > 0 {
		step = fmt.Sprintf("%0*d", t.Scale+1, width)
		step = strings.TrimPrefix(step[:len(step)-t.Scale], "0") + "." + step[len(step)-t.Scale:]
	}
	return fmt.Sprintf("CAST(%[1]s - (%[1]s %% DECIMAL '%[2]s' + DECIMAL '%[2]s') %% DECIMAL '%[2]s' AS varchar)", column, step)
}
