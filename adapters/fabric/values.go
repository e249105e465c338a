package fabric

import (
	"bytes"
	"math"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
	"github.com/lakeqlgo/lakeql-go/internal/sql/txload"
	"github.com/lakeqlgo/lakeql-go/internal/value/render"
)

const (
	// maxRows is T-SQL's limit on a VALUES list.
	maxRows = 1000
	// maxCell is the most that varchar(max) and varbinary(max) hold.
	maxCell = 16 << 20
	// Fabric's calendar, in days since 1970: the years 1 to 9999.
	firstDay = -719_162
	lastDay  = 2_932_896
)

// Format writes values as literals. T-SQL's 2,100 parameters would hold a fraction of the rows.
func (d dialect) Format() sqlload.Format {
	return sqlload.Format{Separator: ", ", MaxBytes: 4 << 20, MaxRows: maxRows, Encode: func(record arrow.RecordBatch) sqlload.RowEncoder {
		return func(dst []byte, row int) []byte {
			dst = append(dst, '(')
			for i, column := range record.Columns() {
				if i > 0 {
					dst = append(dst, ", "...)
				}
				dst = d.appendValue(dst, column, row)
			}
			return append(dst, ')')
		}
	}}
}

func (dialect) Send(pending driver.Name, batch []byte) sqlload.Statement {
	return sqlload.Statement{SQL: "INSERT INTO " + sqlOf.Name(pending) + " VALUES " + string(batch)}
}

func (d dialect) appendValue(dst []byte, column arrow.Array, row int) []byte {
	if column.IsNull(row) {
		return append(dst, "NULL"...)
	}
	switch c := column.(type) {
	case *array.Boolean:
		if c.Value(row) {
			return append(dst, '1')
		}
		return append(dst, '0')
	case *array.Int32, *array.Int64, *array.Decimal128:
		return render.Text(dst, column, row)
	case *array.Float32:
		// The literal is a double: the one that is this very float.
		return strconv.AppendFloat(dst, float64(c.Value(row)), 'E', -1, 64)
	case *array.Float64:
		// Without an exponent it would be a decimal, of at most 38 digits.
		return strconv.AppendFloat(dst, c.Value(row), 'E', -1, 64)
	case *array.Binary:
		return render.Text(append(dst, "0x"...), column, row)
	case *array.Timestamp:
		return append(bytes.TrimSuffix(render.Text(append(dst, '\''), column, row), []byte("Z")), '\'')
	}
	return append(dst, d.Literal(string(render.Text(nil, column, row)))...)
}

func (dialect) Refuse(column arrow.Array, report func(row int, reason string)) {
	var reason func(row int) string
	switch c := column.(type) {
	case *array.Float32:
		reason = func(row int) string { return refuseFloat(float64(c.Value(row)), 0x1p-126) }
	case *array.Float64:
		reason = func(row int) string { return refuseFloat(c.Value(row), 0x1p-1022) }
	case *array.Date32:
		reason = func(row int) string { return refuseDay(int64(c.Value(row)), 1) }
	case *array.Timestamp:
		reason = func(row int) string { return refuseDay(int64(c.Value(row)), 86400e6) }
	case array.BinaryLike:
		reason = func(row int) string { return refuseSize(c.ValueLen(row)) }
	case *array.Struct, *array.List, *array.Map:
		var text []byte
		reason = func(row int) string {
			text = render.JSON(text[:0], c, row)
			return refuseSize(len(text))
		}
	default:
		return
	}
	txload.Each(column, report, reason)
}

// refuseFloat also refuses what T-SQL would read as 0: -0, and numbers below the smallest normal one.
func refuseFloat(value, smallest float64) string {
	if math.IsNaN(value) || math.IsInf(value, 0) || math.Abs(value) < smallest && math.Float64bits(value) != 0 {
		return "Fabric cannot store the number " + strconv.FormatFloat(value, 'g', -1, 64)
	}
	return ""
}

func refuseDay(value, perDay int64) string {
	if value < firstDay*perDay || value >= (lastDay+1)*perDay {
		return "Fabric cannot store a date outside the years 1 to 9999"
	}
	return ""
}

func refuseSize(size int) string {
	if size > maxCell {
		return "Fabric cannot store a value of more than 16 MiB"
	}
	return ""
}
