package fabric

import (
	"database/sql"
	"fmt"
	"math"
	"strings"

	mssql "github.com/microsoft/go-mssqldb"

	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
	"github.com/lakeqlgo/lakeql-go/internal/sql/txload"
	"github.com/lakeqlgo/lakeql-go/schema"
)

var columnTypes = map[schema.Kind]string{
	schema.Boolean: "bit", schema.Int: "int", schema.Long: "bigint", schema.Float: "real", schema.Double: "float",
	schema.Date: "date", schema.Time: "time(6)", schema.Timestamp: "datetime2(6)", schema.Timestamptz: "datetime2(6)",
	schema.String: "varchar(max)", schema.Binary: "varbinary(max)", schema.UUID: "uniqueidentifier",
	schema.Struct: "varchar(max)", schema.List: "varchar(max)", schema.Map: "varchar(max)",
}

// kindsByName has also the types that only a query or a view can have.
var kindsByName = map[string]schema.Kind{
	"bit": schema.Boolean, "tinyint": schema.Int, "smallint": schema.Int, "int": schema.Int, "bigint": schema.Long,
	"real": schema.Float, "float": schema.Double, "date": schema.Date, "time": schema.Time,
	"datetime2": schema.Timestamp, "datetime": schema.Timestamp, "datetimeoffset": schema.Timestamptz,
	"varbinary": schema.Binary, "binary": schema.Binary, "uniqueidentifier": schema.UUID,
}

func (dialect) Type(t schema.Type) string {
	if t.Kind == schema.Decimal {
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	}
	return columnTypes[t.Kind]
}

// closest returns a string for times with more digits than lakeql's have.
func closest(name string, precision, scale int) schema.Type {
	kind, known := kindsByName[name]
	switch {
	case name == "decimal" || name == "numeric":
		return sqlload.DecimalOrString(precision, scale)
	case !known || scale > 6:
		kind = schema.String
	}
	return schema.Type{Kind: kind}
}

func (dialect) ResultType(column *sql.ColumnType) schema.Type {
	precision, scale, _ := column.DecimalSize()
	return closest(strings.ToLower(column.DatabaseTypeName()), int(precision), int(scale))
}

// Value puts right the byte order of a uniqueidentifier.
func (dialect) Value(value any, t schema.Type) (any, error) {
	if t.Kind != schema.UUID {
		return value, nil
	}
	var id mssql.UniqueIdentifier
	err := id.Scan(value)
	return id.String(), err
}

// mapColumn finds the lakeql type of a column of sys.columns, and what it would alter. A length of
// -1 means max.
func mapColumn(c *txload.Column, name string, length, precision, scale int) {
	c.Type, c.Native = closest(name, precision, scale), name
	switch name {
	case "smallint":
		c.LimitRange(math.MinInt16, math.MaxInt16)
	case "decimal", "numeric":
		c.Native = dialect{}.Type(c.Type)
	case "time", "datetime2":
		c.Native = fmt.Sprintf("%s(%d)", name, scale)
		c.LimitDigits(scale)
	case "varchar", "char", "varbinary", "binary":
		if length < 0 {
			c.Native += "(max)"
			return
		}
		c.Native = fmt.Sprintf("%s(%d)", name, length)
		limitLength(c, name, length)
	}
}

// limitLength counts text in bytes of UTF-8, as Fabric does.
func limitLength(c *txload.Column, name string, length int) {
	switch name {
	case "varbinary":
		c.LimitBytes(0, length)
	case "binary":
		c.LimitBytes(length, length)
	case "char":
		c.Read, c.Write = sqlload.Around("RTRIM(?)"), sqlload.Around("CAST(? AS "+c.Native+")")
		fallthrough
	default:
		c.LimitText(length, func(text string) int { return len(text) }, name == "char")
	}
}
