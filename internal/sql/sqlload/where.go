package sqlload

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/value/condition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Comparer is a Dialect that can write conditions. Constant and Ordered are those of condition.Dialect.
type Comparer interface {
	Constant(values arrow.Array, row int, t schema.Type) (string, error)
	Ordered(expression string, t schema.Type) []string
	// Member is the field of type t at a path in a struct column. If t is nested, only whether the
	// result is null counts.
	Member(column string, path []string, t schema.Type) (string, error)
}

// Where returns an expression that is true for the rows of a table with these columns that meet a condition.
func (s SQL) Where(columns Columns, c *condition.Condition) (string, error) {
	comparer, ok := s.Dialect.(Comparer)
	if !ok {
		return "", errs.Unsupported("this source cannot pick rows by a condition")
	}
	bound, err := c.Bind(columns.Schema())
	if err != nil {
		return "", err
	}
	for _, column := range columns {
		if err := column.CheckOrder(); err != nil && c.Orders(column.Name) {
			return "", err
		}
	}
	return bound.SQL(tableDialect{s.Dialect, comparer, columns})
}

// tableDialect implements condition.Dialect.
type tableDialect struct {
	Dialect
	Comparer
	columns Columns
}

func (d tableDialect) Field(f condition.Field) (string, error) {
	c := d.columns.Pick(f.Path[0])[0]
	column := c.Read.Of(d.Quote(c.Name))
	if len(f.Path) == 1 {
		return column, nil
	}
	return d.Member(column, f.Path[1:], f.Type)
}
