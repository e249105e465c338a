package cell

import (
	"fmt"
	"strings"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/value/literal"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// misfit says what is wrong with text, in a clause that follows it.
func (c *Column) misfit(row int, text []byte, format string, args ...any) *Misfit {
	value := string(text)
	reason := errs.Quote(value) + " " + fmt.Sprintf(format, args...)
	return &Misfit{Bad: rows.Bad{Row: row, Column: c.path, Value: value, Reason: reason}}
}

func (m *Misfit) hint(format string, args ...any) *Misfit {
	m.Hint = fmt.Sprintf(format, args...)
	return m
}

// with returns the misfit's words, with the remedies of another.
func (m *Misfit) with(other rows.Bad) rows.Bad {
	m.Hint, m.Wider = other.Hint, other.Wider
	return m.Bad
}

// widen notes a type that holds the value, if the column's is the table's and not the user's choice.
func (c *Column) widen(m *Misfit, to string) *Misfit {
	t, err := schema.ParseType(to)
	if err == nil && c.rule.Table != "" && !c.rule.Declared {
		m.Wider = &schema.Field{Name: c.path, Type: t}
	}
	return m
}

// retype names the command or the flag that gives the column a type which holds the value.
func (c *Column) retype(m *Misfit, to string) *Misfit {
	c.widen(m, to)
	setting := c.path + "=" + to
	if strings.ContainsAny(setting, " ()<>&|;*?$#") {
		setting = "'" + setting + "'"
	}
	if c.rule.Table == "" {
		return m.hint("To keep such values, use Load.Types %s.", setting)
	}
	return m.hint("To keep such values, run `Source.Alter %s with Alter.Types %s`.", c.rule.Table, setting)
}

func (c *Column) notA(row int, text []byte) *Misfit {
	article := "a"
	if c.kind == kindInt {
		article = "an"
	}
	m := c.withNullHint(c.widen(c.misfit(row, text, "is not %s %s", article, c.typ), "string"))
	switch {
	case m.Hint != "":
	case c.kind == kindBinary:
		m.Reason += " value in hexadecimal"
	case c.typ.Nested():
		m.Reason += " in JSON"
	}
	return m
}

func (c *Column) withNullHint(m *Misfit) *Misfit {
	switch strings.ToLower(m.Value) {
	case "na", "n/a", "null", "none", "nil", "-", "--", "?", "#n/a":
		return m.hint("If it stands for no value, use Options.Null %q.", m.Value)
	}
	return m
}

func (c *Column) wrongGuess(row int, text []byte) *Misfit {
	m := c.misfit(row, text, "does not go with the type %s, which the rows before it gave", c.typ)
	m.Cause = WrongGuess
	return m
}

func (c *Column) aCode(row int, text []byte) *Misfit {
	m := c.notA(row, text)
	m.Reason += ": it is written like a code, which would change as a number"
	m = c.retype(m, string(schema.String))
	m.Hint += fmt.Sprintf(" To read them as numbers, use Load.Types %s=%s.", c.path, c.typ)
	return m
}

func (c *Column) notANumber(row int, text []byte) *Misfit {
	m := c.notA(row, text)
	var n literal.Number
	if unit := UnitOf(text); unit != "" && c.unit == "" {
		m.Wider = nil
		return m.hint("To read such numbers, use Load.Units '%s=%s'.", c.path, unit)
	}
	if n.Scan(text, '.') || n.Scan(text, ',') || c.unit != "" {
		m.Cause, m.Wider = WrongConvention, nil
		m.Hint = "Options.Decimal . or Options.Decimal , says which is the decimal mark."
	}
	return m
}

func (c *Column) tooBig(row int, text []byte, n literal.Number) *Misfit {
	m := c.notA(row, text)
	if n.Scale == 3 && c.rule.Mark == 0 {
		m.Cause = WrongConvention // the rest of the input may show that 1.234 is a whole number
	}
	_, isLong := n.Long()
	_, isDouble := n.Float(64)
	whole := max(n.Whole(), c.typ.Precision-c.typ.Scale)
	scale := max(n.Scale, c.typ.Scale)
	switch {
	case isLong && c.kind == kindInt:
		return c.retype(m, string(schema.Long))
	case isDouble && (n.Special || c.kind != kindDecimal && scale > 0 || c.kind == kindFloat):
		return c.retype(m, string(schema.Double))
	case whole+scale <= literal.MaxPrecision:
		m.Reason += ": it has too many digits"
		return c.retype(m, fmt.Sprintf("decimal(%d,%d)", literal.MaxPrecision, scale))
	}
	m.Reason += ": it has too many digits"
	return c.retype(m, string(schema.String))
}

func (c *Column) notAMoment(row int, text []byte) *Misfit {
	m := c.notA(row, text)
	for _, order := range []literal.Order{literal.DayFirst, literal.MonthFirst} {
		moment, ok := literal.Dates{Order: order, ShortYears: true}.Scan(text)
		switch {
		case ok && moment.ShortYear:
			m.Wider = nil
			return m.hint("A year of two digits needs Options.DateFormat, such as %s.", "%m/%d/%y")
		case ok && moment.Ordered:
			m.Cause, m.Wider = WrongConvention, nil
			return m.hint("Options.DateFormat %s or Options.DateFormat %s says which comes first.", "%d/%m/%Y", "%m/%d/%Y")
		}
	}
	return m
}

func (c *Column) tooFine(row int, text []byte) *Misfit {
	return c.misfit(row, text, "has digits below a microsecond").hint("Load.TruncateTimestamps drops them.")
}
