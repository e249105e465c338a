package values

import (
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/rows/mapping"
	"github.com/lakeqlgo/lakeql-go/schema"
)

var errTooDeep = fmt.Errorf("it is nested deeper than the limit of %d, or contains itself", rows.MaxDepth)

// gathering is what the columns of one input share.
type gathering struct {
	// bytes is about how much the current batch holds.
	bytes int64
	// changed is set when a value may have changed a column's type.
	changed bool
	// absent is the class of a key that a record does not have.
	absent class
}

// column copies the Go values at one place in the records, and learns their type as it goes. Values
// of each class are kept apart, as they are, and package convert takes them to the table's type.
type column struct {
	*gathering
	name  string
	depth int
	// stated is the type that a tag or a database gives, and want the one that the values are bound
	// for. Either may be unset.
	stated, want schema.Type
	mapping      *mapping.Map
	// foreign marks a field that is loaded, and that its parent's wanted type lacks.
	foreign bool
	// seen has a bit for each class that counts towards the column's type.
	seen uint32
	// huge means that an integer was seen which a double may not hold.
	huge bool
	last *plan

	// cells holds the class of each value of the batch.
	cells    []int8
	builders [stored]array.Builder

	fields  []*column
	byName  map[string]*column
	records int

	// listEnds and pairEnds say where each list's elements and each map's entries end.
	elements, keys, values *column
	listEnds, pairEnds     []int32
}

func (c *column) child(name string, want schema.Type) *column {
	return &column{gathering: c.gathering, name: name, depth: c.depth + 1, want: want}
}

// part returns the column for a list's elements or a map's keys or values, and makes it at first use.
func (c *column) part(slot **column, of schema.Kind, position int) *column {
	if *slot == nil {
		var want schema.Type
		switch c.want.Kind {
		case of:
			want = c.want.Fields[position].Type
		case schema.String:
			want = c.want
		}
		*slot = c.child("", want)
		(*slot).mapping = c.mapping
		if of == schema.Map {
			(*slot).mapping = c.mapping.Values()
		}
	}
	return *slot
}

func (c *column) field(name string, stated schema.Type) (*column, error) {
	if field, ok := c.byName[name]; ok {
		return field, nil
	}
	if len(c.fields) == rows.MaxColumns {
		return nil, fmt.Errorf("there are more columns than the limit of %d", rows.MaxColumns)
	}
	field := c.child(name, stated)
	mapped, loaded := c.mapping.Field(name)
	field.foreign = loaded && c.want.Fields.Index(mapped) < 0
	field.stated, field.mapping = stated, c.mapping.Inner(mapped)
	if at := c.want.Fields.Index(mapped); at >= 0 && c.want.Kind == schema.Struct {
		field.want = c.want.Fields[at].Type
	} else if c.want.Kind == schema.String && stated.Kind == "" {
		field.want = c.want
	}
	if c.byName == nil {
		c.byName = map[string]*column{}
	}
	c.fields, c.byName[name], c.changed = append(c.fields, field), field, true
	return field, nil
}

func (c *column) see(k class) {
	if c.seen&(1<<k) == 0 {
		c.seen, c.changed = c.seen|1<<k, true
	}
}

// place puts the name of a field before an error from within it.
func (c *column) place(err error) error {
	if err == nil {
		return nil
	}
	inner, ok := errors.AsType[*fieldError](err)
	if !ok {
		return &fieldError{c.name, err}
	}
	return &fieldError{c.name + "." + inner.path, inner.cause}
}

type fieldError struct {
	path  string
	cause error
}

func (e *fieldError) Error() string { return fmt.Sprintf("column %s: %v", errs.Quote(e.path), e.cause) }
func (e *fieldError) Unwrap() error { return e.cause }
