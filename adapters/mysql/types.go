package mysql

import (
	"database/sql"
	"fmt"
	"strings"

	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
	"github.com/lakeqlgo/lakeql-go/internal/sql/txload"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// textType holds nested values too: MySQL's own json would turn their decimals into doubles.
const textType = "longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_bin"

var columnTypes = map[schema.Kind]string{
	schema.Boolean: "tinyint(1)", schema.Int: "int", schema.Long: "bigint", schema.Float: "float", schema.Double: "double",
	schema.Date: "date", schema.Time: "time(6)", schema.Timestamp: "datetime(6)", schema.Timestamptz: "datetime(6)",
	schema.String: textType, schema.Binary: "longblob", schema.UUID: "char(36) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin",
	schema.Struct: textType, schema.List: textType, schema.Map: textType,
}

// kindsByName goes by the names in the catalog. Any other type is a string.
var kindsByName = map[string]schema.Kind{
	"tinyint": schema.Int, "smallint": schema.Int, "mediumint": schema.Int, "int": schema.Int, "bigint": schema.Long, "year": schema.Int,
	"float": schema.Float, "double": schema.Double, "date": schema.Date, "time": schema.Time,
	"datetime": schema.Timestamp, "timestamp": schema.Timestamptz, "uuid": schema.UUID,
	"binary": schema.Binary, "varbinary": schema.Binary, "tinyblob": schema.Binary, "blob": schema.Binary, "mediumblob": schema.Binary,
	"longblob": schema.Binary, "bit": schema.Binary, "vector": schema.Binary, "geometry": schema.Binary, "point": schema.Binary,
	"linestring": schema.Binary, "polygon": schema.Binary, "multipoint": schema.Binary, "multilinestring": schema.Binary,
	"multipolygon": schema.Binary, "geomcollection": schema.Binary, "geometrycollection": schema.Binary,
}

func (dialect) Type(t schema.Type) string {
	if t.Kind == schema.Decimal {
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	}
	return columnTypes[t.Kind]
}

func closest(name string, unsigned bool, precision, scale int) schema.Type {
	kind, known := kindsByName[name]
	switch {
	case name == "decimal":
		return sqlload.DecimalOrString(precision, scale)
	case name == "bigint" && unsigned:
		return sqlload.DecimalOrString(20, 0)
	case name == "int" && unsigned:
		kind = schema.Long
	case !known:
		kind = schema.String
	}
	return schema.Type{Kind: kind}
}

func (dialect) ResultType(column *sql.ColumnType) schema.Type {
	name, unsigned := strings.CutPrefix(strings.ToLower(column.DatabaseTypeName()), "unsigned ")
	precision, scale, _ := column.DecimalSize()
	if precision < 38 {
		precision++ // the driver takes a digit off for the sign, also where there is none
	}
	return closest(name, unsigned, int(precision), int(scale))
}

// columnType is a column's type as the catalog describes it.
type columnType struct {
	// name is the first word of full.
	name, full         string
	charset, collation string
	// length counts characters. scale is -1 if there is none, and for a time counts the digits after the second.
	length, bytes    int64
	precision, scale int
}

func (t columnType) unsigned() bool { return t.charset == "" && strings.Contains(t.full, " unsigned") }

// apply gives a column its lakeql type, and has it refuse what the server would alter.
func (t columnType) apply(c *txload.Column) {
	c.Type, c.Native = closest(t.name, t.unsigned(), t.precision, t.scale), t.full
	switch t.name {
	case "tinyint", "smallint", "mediumint", "int", "bigint", "year", "bit":
		t.integer(c)
	case "float", "double", "decimal":
		t.fraction(c)
	case "date", "time", "datetime", "timestamp":
		t.moment(c)
	case "binary":
		c.LimitBytes(int(t.bytes), int(t.bytes))
	case "varbinary", "tinyblob", "blob", "mediumblob":
		c.LimitBytes(0, int(t.bytes))
	case "json":
		c.LimitJSON(jsonLimits)
	default:
		if t.charset != "" {
			t.text(c)
		}
	}
}
