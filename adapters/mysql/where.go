package mysql

import (
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/value/render"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// MySQL has no NaN or infinity, but a nested field may hold them. In a condition each is an odd spelling of
// the greatest or the least double: Ordered tells them by it, and a cast puts them beyond any other type.
const (
	greatestDouble = "1.7976931348623157e308"
	notANumber     = "'+" + greatestDouble + "'"
	infinity       = "'0" + greatestDouble + "'"
	minusInfinity  = "'-0" + greatestDouble + "'"
)

func isFloat(t schema.Type) bool { return t.Kind == schema.Float || t.Kind == schema.Double }

// parse turns text, as package render spells it, into a value of type t.
func (d dialect) parse(text string, t schema.Type) string {
	switch t.Kind {
	case schema.Binary:
		return "UNHEX(" + text + ")"
	case schema.Boolean:
		return "(" + text + " = 'true')"
	case schema.Float, schema.Double:
		return fmt.Sprintf("CASE %[1]s WHEN 'NaN' THEN %[2]s WHEN 'Infinity' THEN %[3]s WHEN '-Infinity' THEN %[4]s "+
			"ELSE CAST(CAST(CAST(%[1]s AS %[5]s) AS double) AS CHAR) END", text, notANumber, infinity, minusInfinity, d.Type(t))
	case schema.Timestamptz:
		text = "TRIM(TRAILING 'Z' FROM " + text + ")"
	case schema.String, schema.UUID, schema.Struct, schema.List, schema.Map:
		return text
	}
	return d.Cast(text, schema.Type{Kind: schema.String}, t)
}

// Constant implements sqlload.Comparer.
func (d dialect) Constant(values arrow.Array, row int, t schema.Type) (string, error) {
	var err error
	text := string(render.Text(nil, values, row))
	if refuse := unstorable(values); refuse != nil && !isFloat(t) && refuse(row) != "" {
		err = errs.Unsupported("MySQL has no value %s to compare with", errs.Quote(text))
	}
	return d.parse(d.Literal(text), t), err
}

// Member implements sqlload.Comparer.
func (d dialect) Member(column string, path []string, t schema.Type) (string, error) {
	if t.Kind == schema.Decimal && t.Precision > 15 && !d.server.Load().mariaDB {
		return "", errs.Unsupported("MySQL reads the nested field %s as a double, and cannot compare it exactly", errs.Quote(strings.Join(path, ".")))
	}
	value := d.extract(column, path)
	return d.parse("IF(JSON_TYPE("+value+") = 'NULL', NULL, JSON_UNQUOTE("+value+"))", t), nil
}

// Ordered implements sqlload.Comparer.
func (dialect) Ordered(expression string, t schema.Type) []string {
	switch {
	case t.Kind == schema.String || t.Kind == schema.UUID:
		return []string{"CAST(CONVERT(" + expression + " USING utf8mb4) AS BINARY)"}
	case t.Kind == schema.Time: // or the other side would be rounded to the column's digits
		return []string{"CAST(" + expression + " AS time(6))"}
	case t.Kind == schema.Timestamp || t.Kind == schema.Timestamptz: // as it is for a look-up in an index
		return []string{expression, "MICROSECOND(" + expression + ")"}
	case isFloat(t):
		rank := fmt.Sprintf("CASE CAST(%[1]s AS CHAR) WHEN %[2]s THEN 2 WHEN %[3]s THEN 1 WHEN %[4]s THEN -1 ELSE IF(%[1]s IS NULL, NULL, 0) END",
			expression, notANumber, infinity, minusInfinity)
		return []string{rank, "CAST(" + expression + " AS double)"}
	}
	return []string{expression}
}

// Field implements txload.Nester.
func (d dialect) Field(value string, path []string) string {
	return "SHA2(" + d.extract(value, path) + ", 256)"
}

func (d dialect) extract(value string, path []string) string {
	steps := []byte("$")
	for _, name := range path {
		steps = render.Quote(append(steps, '.'), name)
	}
	return "JSON_EXTRACT(" + value + ", " + d.Literal(string(steps)) + ")"
}
