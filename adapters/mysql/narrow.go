package mysql

import (
	"encoding/json"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"golang.org/x/text/encoding/charmap"

	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
	"github.com/lakeqlgo/lakeql-go/internal/sql/txload"
	"github.com/lakeqlgo/lakeql-go/internal/value/render"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// This file has the limits of columns that hold less than their lakeql type. A strict sql_mode is not
// enough: it still rounds, cuts spaces, and takes an enum's value in any case.

const outOfRange = "is out of range"

var integerBits = map[string]int{"tinyint": 8, "smallint": 16, "mediumint": 24, "int": 32, "bigint": 64}

func (t columnType) integer(c *txload.Column) {
	bits := integerBits[t.name]
	switch {
	case t.full == "tinyint(1)":
		c.Type, c.Irregular = schema.Type{Kind: schema.Boolean}, sqlload.Around("? NOT IN (0, 1)")
	case t.full == "bit(1)":
		c.Type, c.Read = schema.Type{Kind: schema.Boolean}, sqlload.Around("CAST(? AS UNSIGNED)")
	case t.name == "bit":
		c.Type, c.Read = closest("bigint", t.precision == 64, 0, 0), sqlload.Around("CAST(? AS UNSIGNED)")
		c.Write = c.Read
		limitUnsigned(c, t.precision)
	case t.name == "year":
		c.Read = sqlload.Around("CAST(? AS SIGNED)") // beside a YEAR, 99 means 1999
		c.Limit(outOfRange, func(values arrow.Array, row int) bool {
			year := values.(*array.Int32).Value(row)
			return year == 0 || 1901 <= year && year <= 2155
		})
	case t.unsigned():
		limitUnsigned(c, bits)
	case bits < 32:
		c.LimitRange(-1<<(bits-1), 1<<(bits-1)-1)
	default:
		c.Native = t.name // without the width at which it is shown
	}
}

func limitUnsigned(c *txload.Column, bits int) {
	c.Limit(outOfRange, func(values arrow.Array, row int) bool {
		switch v := values.(type) {
		case *array.Int32:
			return v.Value(row)>>bits == 0
		case *array.Int64:
			return v.Value(row)>>bits == 0
		}
		return values.(*array.Decimal128).Value(row).HighBits() == 0
	})
}

func (t columnType) fraction(c *txload.Column) {
	if t.unsigned() {
		c.Limit(outOfRange, func(values arrow.Array, row int) bool {
			return !strings.HasPrefix(string(render.Text(nil, values, row)), "-")
		})
	}
	if c.Type.Kind == schema.Decimal || t.scale < 0 {
		return
	}
	// What is left is a decimal that is too wide for lakeql's, or a float(M,D).
	unit, limit := power(t.scale), power(t.precision)
	c.Limit("would be rounded or is out of range", func(values arrow.Array, row int) bool {
		number, ok := exactNumber(string(render.Text(nil, values, row)))
		return ok && number.Mul(number, unit).IsInt() && number.Abs(number).Cmp(limit) < 0
	})
	if c.Type.Kind == schema.String {
		native := strings.Fields(t.full)[0]
		c.Write = sqlload.Template{"CAST(", " AS " + native + ")"}
		c.Unordered, c.Respells = true, true
	}
}

func power(digits int) *big.Rat {
	number, _ := new(big.Rat).SetString("1e" + strconv.Itoa(digits))
	return number
}

// exactNumber reads a number as JSON spells it, unless its exponent is too large to be worth working out.
func exactNumber(text string) (*big.Rat, bool) {
	_, exponent, _ := strings.Cut(strings.ToLower(text), "e")
	if !json.Valid([]byte(text)) || len(exponent) > 4 {
		return nil, false
	}
	return new(big.Rat).SetString(text)
}

func (t columnType) moment(c *txload.Column) {
	c.Irregular = sqlload.Around("DAYOFMONTH(?) = 0 OR MONTH(?) = 0")
	switch t.name {
	case "date":
		return
	case "time":
		c.Irregular = sqlload.Around("TIME_TO_SEC(?) < 0 OR HOUR(?) >= 24")
	case "timestamp":
		c.Limit("is outside the years 1970 to 2038", func(values arrow.Array, row int) bool {
			seconds := values.(*array.Timestamp).Value(row) / 1e6
			return 1 <= seconds && seconds <= math.MaxInt32
		})
	}
	c.LimitDigits(t.scale)
}

// repertoires says which characters the common character sets have. The server is asked about the others.
var repertoires = map[string]func(rune) bool{
	"ascii":   func(c rune) bool { return c < utf8.RuneSelf },
	"utf8mb3": basicPlane, "utf8": basicPlane, "ucs2": basicPlane,
	"latin1": func(c rune) bool {
		_, ok := charmap.Windows1252.EncodeRune(c)
		return ok && c != utf8.RuneError || strings.ContainsRune("\u0081\u008d\u008f\u0090\u009d", c)
	},
}

func basicPlane(c rune) bool { return c <= 0xffff }

func (t columnType) text(c *txload.Column) {
	if t.collation == "utf8mb4_bin" && (t.name == "longtext" || t.full == "char(36)") {
		c.Native += " CHARACTER SET utf8mb4 COLLATE utf8mb4_bin"
	}
	if t.collation != "utf8mb4_bin" { // in the column's own collation, a key can be looked up in its index
		c.Write = sqlload.Template{"CONVERT(", " USING " + t.charset + ") COLLATE " + t.collation}
		c.Back = sqlload.Around("CONVERT(? USING utf8mb4) COLLATE utf8mb4_bin")
	}
	if has, known := repertoires[t.charset]; known {
		limitString(c, "has a character that "+t.charset+" lacks", func(text string) bool {
			return !strings.ContainsFunc(text, func(c rune) bool { return !has(c) })
		})
	} else if t.charset != "utf8mb4" {
		c.Lossy = sqlload.Template{"CONVERT(CONVERT(", " USING " + t.charset + ") USING utf8mb4) COLLATE utf8mb4_bin <> ", ""}
	}

	switch t.name {
	case "char", "varchar":
		c.LimitText(int(t.length), utf8.RuneCountInString, t.name == "char")
	case "enum":
		all := members(t.full)
		limitString(c, "is not one of the values", func(text string) bool { return slices.Contains(all, text) })
	case "set":
		all := members(t.full)
		limitString(c, "is not a list of the values, in their order", func(text string) bool {
			given := strings.Split(text, ",")
			return strings.Join(slices.DeleteFunc(slices.Clone(all), func(m string) bool { return !slices.Contains(given, m) }), ",") == text
		})
	case "longtext":
	default:
		size := utf8.RuneCountInString // at least: a strict sql_mode refuses the rest
		if strings.HasPrefix(t.charset, "utf8") {
			size = func(text string) int { return len(text) }
		}
		c.LimitText(int(t.bytes), size, false)
	}
}

func limitString(c *txload.Column, clause string, fits func(string) bool) {
	c.Limit(clause, func(values arrow.Array, row int) bool { return fits(values.(*array.String).Value(row)) })
}

// jsonLimits are those of MySQL's json, which takes any number but an integer of 64 bits for a double.
var jsonLimits = txload.JSONLimits{Depth: 100, Number: numberStays}

func numberStays(text string) bool {
	if whole, ok := new(big.Int).SetString(text, 10); ok && (whole.IsInt64() || whole.IsUint64()) {
		return true
	}
	double, _ := strconv.ParseFloat(text, 64)
	given, ok := exactNumber(text)
	kept, finite := exactNumber(strconv.FormatFloat(double, 'e', -1, 64))
	return ok && finite && given.Cmp(kept) == 0
}
