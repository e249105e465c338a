// Package cell parses text and JSON straight into the buffers of Arrow columns. A value either
// arrives unchanged or is reported.
package cell

import (
	"slices"

	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/rows/mapping"
	"github.com/lakeqlgo/lakeql-go/internal/value/literal"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Rule says how a column's text is read. The zero value takes the spellings that read one way only.
// Columns on several goroutines may share one.
type Rule struct {
	// Declared means that the user stated the type, so that 007 is 7, and a time with no zone is UTC.
	Declared bool
	// Strict is [rows.Options.Strict].
	Strict bool
	// Truncate drops the digits below a microsecond.
	Truncate bool
	// Table names the table in hints. It is empty if there is none yet.
	Table string
	// Mark is the decimal mark. If it is 0 a point is taken for it, and 1,234 is no number.
	Mark  byte
	Dates literal.Dates
	// Null lists the texts that are null whatever the type.
	Null []string

	// Guess is set while the type rests on a part of the input only.
	Guess Guess
	// Fields holds the rules of a nested type's fields. If it is nil, they follow this rule.
	Fields []*Rule
	// Keys gives the field for each JSON key that is known to occur, or Passed. Other keys find their
	// field by name.
	Keys map[string]int
	// Mapping is set in the outermost rule only.
	Mapping *mapping.Map
}

// Place returns the position in target of an input's column, or Passed, and whether the load foresaw it.
func (r *Rule) Place(column string, target schema.Schema) (place int, foreseen bool) {
	if place, ok := r.Keys[column]; ok {
		return place, true
	}
	name, loaded := r.Mapping.Field(column)
	if !loaded {
		return Passed, true
	}
	place = target.Index(name)
	return place, place >= 0
}

// Passed is the place in Rule.Keys of a key that is not loaded.
const Passed = -1

// Form is how a value was written.
type Form uint8

// The forms.
const (
	Text    Form = iota // a cell, as people write it
	Numeral             // a number as programs write it, whatever the conventions around it
	String              // the content of a JSON string
	JSON                // true, false, an object or an array
)

// Guess is an inferred type. It is safe for concurrent use.
type Guess interface {
	// Holds reports whether the type and the rule would be the same had the value been seen. It is not
	// asked about values in the plainest spelling of the type.
	Holds(text []byte, form Form) bool
	// Certain reports whether no value can change the type any more.
	Certain() bool
}

// Cause is why a value does not fit. If a value has several, the highest counts.
type Cause uint8

// The causes. But for the first, a look at the whole input may remove them.
const (
	WrongValue      Cause = iota
	WrongConvention       // it would fit under another date order or decimal mark
	WrongGuess            // it needs another type than was inferred
	NewField              // it has a key that was not foreseen
)

// Misfit is a value that does not fit its column. For a value from JSON, Bad.Row is for the caller
// to set.
type Misfit struct {
	rows.Bad
	Cause Cause
	// More are the other misfits of the same JSON record.
	More []rows.Bad
}

// NoColumn is the misfit for a column that the load does not know of.
func NoColumn(name string) *Misfit {
	return &Misfit{Cause: NewField, Bad: rows.Bad{Column: name, Reason: "the table has no such column"}}
}

// Worse returns the misfit with the higher cause, or else the first, with the other in More. Either may be nil.
func Worse(a, b *Misfit) *Misfit {
	if a == nil || b != nil && b.Cause > a.Cause {
		a, b = b, a
	}
	if b != nil && !a.tells(b) {
		a.More = append(append(a.More, b.Bad), b.More...)
	}
	return a
}

// tells reports whether m has a misfit of the same field as another that stands alone, so that a long list
// does not give one for each element.
func (m *Misfit) tells(other *Misfit) bool {
	same := func(bad rows.Bad) bool { return bad.Column == other.Column }
	return len(other.More) == 0 && (same(m.Bad) || slices.ContainsFunc(m.More, same))
}
