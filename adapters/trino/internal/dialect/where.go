package dialect

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeqlgo/lakeql-go/schema"
)

// Constant implements sqlload.Comparer.
func (d Trino) Constant(values arrow.Array, row int, t schema.Type) (string, error) {
	return decode(d.Literal(string(AppendText(nil, values, row))), t, 0), nil
}

// Member implements sqlload.Comparer.
func (d Trino) Member(column string, path []string, _ schema.Type) (string, error) {
	for _, name := range path {
		column += "." + d.Quote(name)
	}
	return column, nil
}

// Ordered implements sqlload.Comparer. In Trino no comparison with NaN is true but <>, and a Hive table
// stores times of day and UUIDs as text.
func (d Trino) Ordered(expression string, t schema.Type) []string {
	if t.Kind == schema.Time || t.Kind == schema.UUID {
		return []string{"CAST(" + expression + " AS " + d.Type(t) + ")"}
	}
	if t.Kind == schema.Float || t.Kind == schema.Double {
		return []string{"is_nan(" + expression + ")", "IF(is_nan(" + expression + "), 0, " + expression + ")"}
	}
	return []string{expression}
}
