package txload

import (
	"fmt"
	"math"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/value/render"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Each reports the values that are not null, and for which reason is not empty.
func Each(values arrow.Array, report func(row int, reason string), reason func(row int) string) {
	for row := range values.Len() {
		if values.IsValid(row) {
			if why := reason(row); why != "" {
				report(row, why)
			}
		}
	}
}

// Limit makes a column refuse also the values that do not fit, with a clause such as "is too long".
func (c *Column) Limit(clause string, fits func(values arrow.Array, row int) bool) {
	reason, earlier := " "+clause+", and the column is "+c.Native, c.Refuse
	c.Refuse = func(values arrow.Array, row int) string {
		switch {
		case !fits(values, row):
			return errs.Quote(string(render.Text(nil, values, row))) + reason
		case earlier != nil:
			return earlier(values, row)
		}
		return ""
	}
}

// LimitText makes a string column refuse text whose length is above most. One that is padded with
// spaces also refuses text that ends in one, which it could not give back.
func (c *Column) LimitText(most int, length func(string) int, padded bool) {
	clause := "is too long"
	if padded {
		clause = "is too long or ends in a space"
	}
	c.Limit(clause, func(values arrow.Array, row int) bool {
		text := values.(*array.String).Value(row)
		return length(text) <= most && (!padded || !strings.HasSuffix(text, " "))
	})
}

// LimitJSON makes a string column refuse text that is no JSON, or of which the server would lose something.
func (c *Column) LimitJSON(limits JSONLimits) {
	c.Limit("is no JSON, or would not stay the same", func(values arrow.Array, row int) bool {
		return limits.Keep(values.(*array.String).Value(row))
	})
}

// LimitBytes makes a binary column refuse values whose length is outside least to most.
func (c *Column) LimitBytes(least, most int) {
	c.Limit("has the wrong length", func(values arrow.Array, row int) bool {
		length := values.(*array.Binary).ValueLen(row)
		return least <= length && length <= most
	})
}

// LimitRange makes an int column refuse values outside least to most.
func (c *Column) LimitRange(least, most int32) {
	c.Limit("is out of range", func(values arrow.Array, row int) bool {
		value := values.(*array.Int32).Value(row)
		return least <= value && value <= most
	})
}

// LimitDigits makes a column of times refuse those with more digits after the second.
func (c *Column) LimitDigits(digits int) {
	if digits >= 6 {
		return
	}
	unit := int64(math.Pow10(6 - digits))
	c.Limit(fmt.Sprintf("has more than %d digits after the second", digits), func(values arrow.Array, row int) bool {
		return arrow.GetData[int64](values.Data().Buffers()[1].Bytes())[values.Data().Offset()+row]%unit == 0
	})
}

// CheckColumns refuses more columns than a server allows, and a name for which problem has a clause.
func CheckColumns(columns schema.Schema, server string, most int, problem func(schema.Field) string) error {
	if len(columns) > most {
		return errs.Validation("there are %d columns, and %s allows %d", len(columns), server, most)
	}
	for _, f := range columns {
		if clause := problem(f); clause != "" {
			return errs.Hint(errs.Validation("the name of column %s %s", errs.Quote(f.Name), clause), "Give the column another name.")
		}
	}
	return nil
}
