package database

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/value/condition"
	"github.com/lakeqlgo/lakeql-go/internal/value/render"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Dialect spells the parts of a condition on Comparable columns.
type Dialect struct {
	Quote func(name string) string
	// Constant spells a value, given as render.Text has it.
	Constant func(text string, t schema.Type) string
	// ByBytes makes a string compare by its UTF-8.
	ByBytes func(expression string) string
}

// where spells a condition on some columns, or fails if the server might choose other rows by it.
func (d Dialect) where(c *condition.Condition, columns []Column) (string, error) {
	for _, name := range c.Columns() {
		comparable := func(column Column) bool { return column.Comparable && schema.SameName(column.Name, name) }
		if d.Quote == nil || !slices.ContainsFunc(columns, comparable) {
			return "", errs.Unsupported("the server cannot choose rows by column %s", errs.Quote(name))
		}
	}
	bound, err := c.Bind(schemaOf(columns))
	if err != nil {
		return "", err
	}
	return bound.SQL(speller{d})
}

type speller struct{ dialect Dialect }

func (s speller) Field(field condition.Field) (string, error) {
	return s.dialect.Quote(field.Path[0]), nil
}

func (s speller) Constant(values arrow.Array, row int, t schema.Type) (string, error) {
	return s.dialect.Constant(string(render.Text(nil, values, row)), t), nil
}

func (s speller) Ordered(expression string, t schema.Type) []string {
	if t.Kind == schema.String {
		expression = s.dialect.ByBytes(expression)
	}
	return []string{expression}
}

// Type is needed only for floats, which are not Comparable.
func (speller) Type(t schema.Type) string { return t.String() }
