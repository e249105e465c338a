package partition

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// SortField is one level of a sort order. Its Column may be a field of a struct, such as "owner.mail".
// The values ascend and nulls come first, unless it says otherwise.
type SortField struct {
	Field
	Descending, NullsLast bool
}

// Order is how the rows in each of a table's files are sorted. An empty one means that they are not.
type Order []SortField

var (
	errOrderSpelling = errors.New("write columns with commas between them, each perhaps followed by desc, and by nulls first or nulls last")
	directionWords   = regexp.MustCompile(`(?i)(?:\s+(asc|desc))?(?:\s+nulls\s+(first|last))?\s*$`)
	barePath         = regexp.MustCompile(`^[a-z_][a-z0-9_.]*$`)
)

// ParseOrder reads a sort order such as `country, day(occurred_at) desc, amount nulls last`. Its fields
// are spelled as for [Parse]. As in Iceberg, null is the lowest value by default. Blank text is no order.
func ParseOrder(text string) (Order, error) {
	p := specParser{rest: strings.TrimSpace(text)}
	var order Order
	for more := p.rest != ""; more; more = p.accept(",") {
		field, err := p.sortField()
		if err != nil {
			return nil, fmt.Errorf("sort order %q: %w", text, err)
		}
		order = append(order, field)
	}
	if p.rest != "" {
		return nil, fmt.Errorf("sort order %q: unexpected %q: %w", text, p.rest, errOrderSpelling)
	}
	return order, nil
}

func (p *specParser) sortField() (SortField, error) {
	before := p.rest
	field, err := p.field()
	if err != nil {
		return SortField{}, err
	}
	// A bare name may have spaces, so it has taken the words after it along.
	bare := !strings.ContainsAny(strings.TrimSuffix(before, p.rest), `("`)
	words := field.Column
	if !bare {
		end := strings.IndexByte(p.rest+",", ',')
		words, p.rest = " "+p.rest[:end], p.rest[end:]
	}
	match := directionWords.FindStringSubmatch(words)
	if name := strings.TrimSuffix(words, match[0]); bare {
		field.Column = name
	} else if name != "" {
		return SortField{}, fmt.Errorf("unexpected %q: %w", strings.TrimSpace(name), errOrderSpelling)
	}
	descending := strings.EqualFold(match[1], "desc")
	return SortField{Field: field, Descending: descending, NullsLast: strings.EqualFold(match[2], "last") || descending && match[2] == ""}, nil
}

// String spells the field as ParseOrder reads it.
func (f SortField) String() string {
	text := f.Field.String()
	if barePath.MatchString(f.Column) {
		text = strings.ReplaceAll(text, `"`, "")
	}
	if f.Descending {
		text += " desc"
	}
	switch {
	case f.NullsLast && !f.Descending:
		text += " nulls last"
	case !f.NullsLast && f.Descending:
		text += " nulls first"
	}
	return text
}

// MarshalText implements [encoding.TextMarshaler].
func (f SortField) MarshalText() ([]byte, error) { return []byte(f.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (f *SortField) UnmarshalText(text []byte) error {
	order, err := ParseOrder(string(text))
	if err != nil {
		return err
	}
	if len(order) != 1 {
		return fmt.Errorf("sort order %q: expected one field", text)
	}
	*f = order[0]
	return nil
}

// String spells the order as ParseOrder reads it.
func (o Order) String() string {
	fields := make([]string, len(o))
	for i, f := range o {
		fields[i] = f.String()
	}
	return strings.Join(fields, ", ")
}

// Equal reports whether both orders have the same fields in the same order.
func (o Order) Equal(other Order) bool {
	return slices.EqualFunc(o, other, func(a, b SortField) bool {
		return Spec{a.Field}.Equal(Spec{b.Field}) && a.Descending == b.Descending && a.NullsLast == b.NullsLast
	})
}
