package postgres

import (
	"database/sql"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
	"github.com/lakeqlgo/lakeql-go/internal/sql/txload"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// columnTypes is spelled as format_type spells it.
var columnTypes = map[schema.Kind]string{
	schema.Boolean: "boolean", schema.Int: "integer", schema.Long: "bigint",
	schema.Float: "real", schema.Double: "double precision",
	schema.Date: "date", schema.Time: "time without time zone",
	schema.Timestamp: "timestamp without time zone", schema.Timestamptz: "timestamp with time zone",
	schema.String: "text", schema.Binary: "bytea", schema.UUID: "uuid",
	schema.Struct: "jsonb", schema.List: "jsonb", schema.Map: "jsonb",
}

// kindsByName goes by the names in pg_type.
var kindsByName = map[string]schema.Kind{
	"bool": schema.Boolean, "int2": schema.Int, "int4": schema.Int, "int8": schema.Long,
	"float4": schema.Float, "float8": schema.Double,
	"date": schema.Date, "time": schema.Time, "timestamp": schema.Timestamp, "timestamptz": schema.Timestamptz,
	"text": schema.String, "varchar": schema.String, "bpchar": schema.String, "bytea": schema.Binary, "uuid": schema.UUID,
}

// parsedWhole are types that may spell a value in their own way, but drop nothing of one that Refuse has passed.
var parsedWhole = []string{"json", "jsonb", "xml", "inet", "cidr", "macaddr", "interval", "timetz", "tsvector", "hstore"}

func (dialect) Type(t schema.Type) string {
	if t.Kind == schema.Decimal {
		return fmt.Sprintf("numeric(%d,%d)", t.Precision, t.Scale)
	}
	return columnTypes[t.Kind]
}

func (dialect) ResultType(column *sql.ColumnType) schema.Type {
	if kind, ok := kindsByName[strings.ToLower(column.DatabaseTypeName())]; ok {
		return schema.Type{Kind: kind}
	}
	precision, scale, _ := column.DecimalSize()
	return sqlload.DecimalOrString(int(precision), int(scale))
}

// typeModifierOffset is added to the lengths that pg_attribute.atttypmod holds.
const typeModifierOffset = 4

// mapColumn finds the lakeql type of a column whose type is called name, and what it would alter.
func mapColumn(c *txload.Column, name string, modifier int) {
	cast := func(before, after string) sqlload.Template {
		return sqlload.Template{before + "CAST(", " AS " + c.Native + ")" + after}
	}
	size := modifier - typeModifierOffset
	kind, known := kindsByName[name]
	c.Type = schema.Type{Kind: kind}
	element, isList := elementOf(name)
	switch {
	case name == "int2":
		c.LimitRange(math.MinInt16, math.MaxInt16)
	case name == "bpchar":
		c.Read = sqlload.Around("CAST(? AS text)")
		c.LimitText(mostCharacters(size), utf8.RuneCountInString, true)
	case name == "varchar":
		c.LimitText(mostCharacters(size), utf8.RuneCountInString, false)
	case known && modifier >= 0:
		c.LimitDigits(modifier)
	case known:
	case isList:
		mapList(c, element, modifier)
	case name == "numeric" && sqlload.DecimalOrString(size>>16, size&0xffff).Kind == schema.Decimal:
		c.Type = sqlload.DecimalOrString(size>>16, size&0xffff)
	case name == "numeric" || name == "money":
		c.Type, c.Read = schema.Type{Kind: schema.String}, sqlload.Around("CAST(CAST(? AS numeric) AS text)")
		c.Write = sqlload.Template{"CAST(CAST(", " AS numeric) AS " + c.Native + ")"}
		c.Lossy = sqlload.Template{"CAST(CAST(CAST(", " AS numeric) AS " + c.Native + ") AS numeric) <> CAST(", " AS numeric)"}
		return
	default:
		c.Type, c.Read, c.Write = schema.Type{Kind: schema.String}, sqlload.Around("CAST(? AS text)"), cast("", "")
		if name == "jsonb" {
			c.LimitJSON(txload.JSONLimits{Depth: math.MaxInt})
		}
		if name == "interval" || name == "timetz" {
			c.Limit("would be rounded", func(values arrow.Array, row int) bool {
				return wholeMicros(values.(*array.String).Value(row), name == "interval")
			})
		}
		if modifier >= 0 || !slices.Contains(parsedWhole, name) {
			c.Lossy = append(cast("CAST(", " AS text) <> "), "")
		}
		return
	}
	if c.Write == nil && c.Native != (dialect{}).Type(c.Type) {
		c.Write = cast("", "") // Refuse has passed the value, and Same needs the column's own type
	}
}

// mapComparison notes where the server compares a column otherwise than its text compares. The category is
// pg_type's. The collation is one that is not deterministic, or "".
func mapComparison(c *txload.Column, category, collation string) {
	const text, enum = "S", "E"
	if c.Type.Kind != schema.String {
		return
	}
	parsed := c.Read != nil && category != enum && !strings.HasPrefix(c.Native, "character")
	c.Respells, c.Unordered = parsed || collation != "", parsed && category != text
	if collation != "" {
		c.Write = sqlload.Template{"CAST(", " AS " + c.Native + ") COLLATE " + collation}
		c.Native += " COLLATE " + collation
	}
}

func mostCharacters(size int) int {
	if size < 0 {
		return math.MaxInt
	}
	return size
}
