package mysqlread

import (
	"database/sql"
	"strconv"
	"strings"

	"github.com/lakeqlgo/lakeql-go/internal/input/database"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// attribute is a column as information_schema has it.
type attribute struct {
	name, kind       string
	unsigned, isUTF8 bool
	precision, scale int
}

var kinds = map[string]schema.Kind{
	"tinyint": schema.Int, "smallint": schema.Int, "mediumint": schema.Int, "int": schema.Int, "year": schema.Int, "bigint": schema.Long,
	"float": schema.Float, "double": schema.Double,
	"date": schema.Date, "time": schema.Time, "datetime": schema.Timestamp, "timestamp": schema.Timestamptz,
	"varchar": schema.String, "tinytext": schema.String, "text": schema.String, "mediumtext": schema.String, "longtext": schema.String,
	"binary": schema.Binary, "varbinary": schema.Binary, "vector": schema.Binary,
	"tinyblob": schema.Binary, "blob": schema.Binary, "mediumblob": schema.Binary, "longblob": schema.Binary,
	"geometry": schema.Binary, "point": schema.Binary, "linestring": schema.Binary, "polygon": schema.Binary,
	"multipoint": schema.Binary, "multilinestring": schema.Binary, "multipolygon": schema.Binary,
	"geometrycollection": schema.Binary, "geomcollection": schema.Binary,
}

// resultAttribute describes a query's column, of which the server says less.
func resultAttribute(t *sql.ColumnType) attribute {
	kind, unsigned := strings.CutPrefix(strings.ToLower(t.DatabaseTypeName()), "unsigned ")
	precision, scale, _ := t.DecimalSize()
	a := attribute{name: t.Name(), kind: kind, unsigned: unsigned, precision: 64}
	if kind == "decimal" {
		// The driver takes one digit for a sign, which an unsigned column does not have.
		a.precision, a.scale = int(precision)+1, int(scale)
		if precision == 38 {
			a.precision = 38
		}
	}
	return a
}

// column returns the column that holds the attribute's values exactly, which is text if nothing else does.
func (a attribute) column() database.Column {
	kind, known := kinds[a.kind]
	switch {
	case a.kind == "decimal":
		return database.DecimalColumn(a.name, a.precision, a.scale)
	case a.kind == "bigint" && a.unsigned:
		return database.DecimalColumn(a.name, 20, 0)
	case a.kind == "int" && a.unsigned:
		kind = schema.Long
	case a.kind == "bit":
		return bitColumn(a)
	case !known:
		return database.TextColumn(a.name)
	}
	column := database.ScalarColumn(a.name, kind)
	// Beside a YEAR, 25 means 2025.
	column.Comparable = column.Comparable && a.kind != "year" && (kind != schema.String || a.isUTF8)
	return column
}

// bitColumn reads the bytes of a BIT as a number, or as a boolean if it has one bit.
func bitColumn(a attribute) database.Column {
	column := database.ScalarColumn(a.name, schema.Long)
	switch a.precision {
	case 1:
		column = database.ScalarColumn(a.name, schema.Boolean)
	case 64:
		column = database.DecimalColumn(a.name, 20, 0)
	}
	parse := column.Text
	column.Comparable = false
	column.Text = func(dst, raw []byte) ([]byte, error) {
		var n uint64
		for _, b := range raw {
			n = n<<8 | uint64(b)
		}
		return parse(dst, strconv.AppendUint(nil, n, 10))
	}
	return column
}
