package fabric

import (
	"cmp"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/value/render"
	"github.com/lakeqlgo/lakeql-go/schema"
)

func (d dialect) Constant(values arrow.Array, row int, t schema.Type) (string, error) {
	var reason string
	d.Refuse(array.NewSlice(values, int64(row), int64(row+1)), func(_ int, why string) { reason = cmp.Or(reason, why) })
	if reason != "" {
		return "", errs.Config("the condition has a value that no row can have: %s", reason)
	}
	return "CAST(" + string(d.appendValue(nil, values, row)) + " AS " + d.Type(t) + ")", nil
}

// Member refuses text and bytes, as JSON_VALUE gives null for more than 4,000 characters.
func (d dialect) Member(column string, path []string, t schema.Type) (string, error) {
	jsonPath := []byte("$")
	for _, name := range path {
		jsonPath = render.Quote(append(jsonPath, '.'), name)
	}
	arguments := "(" + column + ", " + d.Literal(string(jsonPath)) + ")"
	switch {
	case t.Nested():
		return "JSON_QUERY" + arguments, nil
	case t.Kind == schema.String || t.Kind == schema.Binary:
		return "", errs.Hint(errs.Unsupported("Fabric cannot compare the nested %s %s exactly", t.Kind, errs.Quote(strings.Join(path, "."))),
			"Load the field into a column of its own.")
	}
	return "CAST(JSON_VALUE" + arguments + " AS " + d.Type(t) + ")", nil
}

// Ordered compares bytes, and then lengths, as T-SQL pads the shorter value. It would order UUIDs by
// their last group first.
func (dialect) Ordered(expression string, t schema.Type) []string {
	switch t.Kind {
	case schema.String:
		return []string{"CAST(" + expression + " AS varbinary(max))", "DATALENGTH(" + expression + ")"}
	case schema.Binary:
		return []string{expression, "DATALENGTH(" + expression + ")"}
	case schema.UUID:
		return []string{"CAST(" + expression + " AS char(36)) COLLATE " + exactCollation}
	}
	return []string{expression}
}
