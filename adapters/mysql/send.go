package mysql

import (
	"bytes"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"io"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/go-sql-driver/mysql"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
	"github.com/lakeqlgo/lakeql-go/internal/value/render"
)

// syntax is how a row is spelled.
type syntax struct {
	start, between, end, null string
	// quote goes around any value but a number.
	quote string
	// hex spells bytes as a literal, since a statement is text.
	hex bool
}

var (
	fileSyntax   = syntax{between: "\t", end: "\n", null: `\N`}
	valuesSyntax = syntax{start: "(", between: ",", end: ")", null: "NULL", quote: "'", hex: true}
)

// Format keeps the input's order. While the server takes one worker's batch, the others encode theirs.
func (d dialect) Format() sqlload.Format {
	server := d.server.Load()
	if server.localFiles {
		return sqlload.Format{Encode: fileSyntax.encode, MaxBytes: 48 << 20, MaxRows: math.MaxInt, Ordered: true}
	}
	return sqlload.Format{Encode: valuesSyntax.encode, Separator: ",", MaxBytes: min(1<<20, server.maxPacket/2), MaxRows: math.MaxInt, Ordered: true}
}

// sourceName stands for the name under which loadData hands a batch to the driver.
const sourceName = "'Reader::rows'"

func (d dialect) Send(pending driver.Name, batch []byte) sqlload.Statement {
	if d.server.Load().localFiles {
		return sqlload.Statement{SQL: "LOAD DATA LOCAL INFILE " + sourceName + " INTO TABLE " + sqlOf.Name(pending) + " CHARACTER SET binary", Data: batch}
	}
	return sqlload.Statement{SQL: "INSERT INTO " + sqlOf.Name(pending) + " VALUES " + string(batch)}
}

// loadData fails at any warning: whatever the sql_mode, that is all that LOAD DATA LOCAL says of a value
// that it has changed.
func loadData(ctx context.Context, conn *sql.Conn, statement sqlload.Statement) (int64, error) {
	name := rand.Text()
	mysql.RegisterReaderHandler(name, func() io.Reader { return bytes.NewReader(statement.Data) })
	defer mysql.DeregisterReaderHandler(name)
	result, err := conn.ExecContext(ctx, strings.Replace(statement.SQL, sourceName, "'Reader::"+name+"'", 1))
	if err != nil {
		return 0, err
	}
	var warning string
	err = conn.QueryRowContext(ctx, firstWarning).Scan(new(string), new(int), &warning)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return result.RowsAffected()
	case err != nil:
		return 0, err
	}
	return 0, errs.Validation("MySQL did not take the rows as they are: %s", warning)
}

func (s syntax) encode(record arrow.RecordBatch) sqlload.RowEncoder {
	columns := record.Columns()
	values := make([]sqlload.RowEncoder, len(columns))
	for i, column := range columns {
		values[i] = s.encodeValue(column)
	}
	return func(dst []byte, row int) []byte {
		lead := s.start
		for i, value := range values {
			dst, lead = append(dst, lead...), s.between
			if columns[i].IsNull(row) {
				dst = append(dst, s.null...)
			} else {
				dst = value(dst, row)
			}
		}
		return append(dst, s.end...)
	}
}

// encodeValue returns the encoder of a column's values that are not null.
func (s syntax) encodeValue(column arrow.Array) sqlload.RowEncoder {
	switch c := column.(type) {
	case *array.Boolean:
		return func(dst []byte, row int) []byte {
			if c.Value(row) {
				return append(dst, '1')
			}
			return append(dst, '0')
		}
	case *array.Int32, *array.Int64, *array.Decimal128:
		return func(dst []byte, row int) []byte { return render.Text(dst, column, row) }
	case *array.Float32: // the server reads a double: the one that is this very float
		return func(dst []byte, row int) []byte { return strconv.AppendFloat(dst, float64(c.Value(row)), 'e', -1, 64) }
	case *array.Float64: // without an exponent a literal would be a decimal
		return func(dst []byte, row int) []byte { return strconv.AppendFloat(dst, c.Value(row), 'e', -1, 64) }
	case *array.Timestamp:
		return func(dst []byte, row int) []byte {
			dst = time.UnixMicro(int64(c.Value(row))).UTC().AppendFormat(append(dst, s.quote...), time.RFC3339Nano)
			return append(dst[:len(dst)-len("Z")], s.quote...)
		}
	case *array.String:
		return func(dst []byte, row int) []byte { return escaped(dst, c.Value(row), s.quote) }
	case *array.Binary:
		if s.hex {
			return func(dst []byte, row int) []byte { return append(render.Text(append(dst, "x'"...), c, row), '\'') }
		}
		return func(dst []byte, row int) []byte { return escaped(dst, c.Value(row), "") }
	}
	var text []byte
	return func(dst []byte, row int) []byte {
		text = render.Text(text[:0], column, row)
		return escaped(dst, text, s.quote)
	}
}

// escapes has what follows a backslash in place of a byte, in a file and in a literal alike.
var escapes = [256]byte{0: '0', '\t': 't', '\n': 'n', '\\': '\\', '\'': '\''}

func escaped[T string | []byte](dst []byte, value T, quote string) []byte {
	dst = append(dst, quote...)
	start := 0
	for i := range len(value) {
		if escape := escapes[value[i]]; escape != 0 {
			dst, start = append(append(dst, value[start:i]...), '\\', escape), i+1
		}
	}
	return append(append(dst, value[start:]...), quote...)
}
