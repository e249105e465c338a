package convert

import (
	"cmp"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/encoded"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/rows/mapping"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Options says what a conversion may do, and how its reports are worded.
type Options struct {
	// Name is the column's name, for Bad.Column.
	Name string
	// Table names the table for hints, and is empty if there is none yet.
	Table string
	// Declared means that the user stated the type, so a time without a zone is UTC in a timestamptz,
	// and the text 007 is 7 in a number.
	Declared           bool
	TruncateTimestamps bool
	// Strict is [rows.Options.Strict].
	Strict bool
	// Mapping names the fields within the column, leaves some out, and gives text its unit. It may be nil.
	Mapping *mapping.Map
}

// Column returns from's values as an array of to.Arrow(), which shares from's memory where it can.
// It calls bad for each value that to does not hold exactly; those cells hold anything. Struct fields
// are matched by name: one that from lacks is null, and one that to lacks is passed over.
func Column(from arrow.Array, to schema.Type, options Options, bad func(rows.Bad)) (arrow.Array, error) {
	c := &conversion{Options: options, cells: cells{from: from, n: from.Len()}, to: to, bad: bad}
	data, err := c.run()
	if err != nil {
		return nil, errs.Validation("column %s: %w", errs.Quote(options.Name), err)
	}
	defer data.Release()
	return array.MakeFromData(data), nil
}

// cells picks n values out of an array. That one device serves dictionaries, runs, the elements of
// lists and the fields of structs, and keeps whatever lies under a null from being judged.
type cells struct {
	from arrow.Array
	n    int
	// picks holds each cell's position in from, or -1 for null. If it is nil, cell i is from's value i.
	picks []int
}

// at returns the position of cell i's value, or -1 if it is null.
func (c cells) at(i int) int {
	if c.picks != nil {
		i = c.picks[i]
	}
	if i < 0 || c.from.IsNull(i) {
		return -1
	}
	return i
}

// through returns the same cells as values of inner, given where each of from's values is there.
func (c cells) through(inner arrow.Array, position func(int) int) cells {
	picks := make([]int, c.n)
	for i := range picks {
		if picks[i] = c.at(i); picks[i] >= 0 {
			picks[i] = position(picks[i])
		}
	}
	return cells{from: inner, n: c.n, picks: picks}
}

// validity returns a bitmap with a bit set for each cell that has a value, and the count of the rest.
func (c cells) validity() (*memory.Buffer, int) {
	if c.picks == nil && c.from.NullN() == 0 {
		return nil, 0
	}
	bits, nulls := make([]byte, bitutil.BytesForBits(int64(c.n))), 0
	for i := range c.n {
		if c.at(i) >= 0 {
			bitutil.SetBit(bits, i)
		} else {
			nulls++
		}
	}
	return memory.NewBufferBytes(bits), nulls
}

// conversion is some cells on their way to one type.
type conversion struct {
	Options
	cells
	to schema.Type
	// own is the type that the cells have by themselves.
	own schema.Type
	// bad gets a cell's number as the Row.
	bad func(rows.Bad)
	// quiet leaves out the wording of reports, for the conversions that the wording itself makes.
	quiet bool
	// path is Name with the elements of lists and the values of maps spelled out, or empty for Name.
	path string
}

func (c *conversion) run() (arrow.ArrayData, error) {
	if err := c.prepare(); err != nil {
		return nil, err
	}
	if c.from.DataType().ID() == arrow.NULL {
		return nulls(c.to, c.n), nil
	}
	if c.to.Kind == schema.String && c.Mapping.Omits() {
		return c.omitting()
	}
	if union, ok := c.from.(array.Union); ok {
		return c.mixed(union)
	}
	if data := c.asItIs(); data != nil {
		return data, nil
	}
	if text := contents(c.from); text != nil && c.own.Kind == schema.String && c.to.Kind != schema.String && c.to.Kind != schema.Binary {
		return c.parsed(text), nil
	}
	switch c.to.Kind {
	case schema.String:
		return c.toString()
	case schema.Binary:
		return c.toBinary()
	case schema.UUID:
		return c.toUUID(), nil
	case schema.Boolean:
		return c.toBoolean(), nil
	case schema.Int, schema.Long, schema.Float, schema.Double, schema.Decimal:
		return c.toNumber(), nil
	case schema.Date, schema.Time, schema.Timestamp, schema.Timestamptz:
		return c.toTime(), nil
	case schema.Struct:
		return c.toStruct()
	case schema.List, schema.Map:
		return c.toList()
	}
	return nil, fmt.Errorf("there is no type %s", c.to)
}

// prepare finds the cells' own type, and looks through extension types, dictionaries, runs and
// unions of which one type is in use, to the plain values.
func (c *conversion) prepare() (err error) {
	if c.own.Kind == "" {
		if c.own, err = typeOf(c.from.DataType(), 0); err != nil {
			return err
		}
	}
	for {
		switch from := c.from.(type) {
		case array.ExtensionArray:
			c.from = from.Storage()
		case *array.Dictionary:
			size, outside := from.Dictionary().Len(), false
			c.cells = c.through(from.Dictionary(), func(i int) int {
				index := from.GetValueIndex(i)
				outside = outside || index < 0 || index >= size
				return index
			})
			if outside {
				return fmt.Errorf("an index lies outside its dictionary of %d values", size)
			}
		case *array.RunEndEncoded:
			c.cells = c.through(from.Values(), func(i int) int {
				return encoded.FindPhysicalIndex(from.Data(), from.Data().Offset()+i)
			})
		case array.Union:
			variants := c.variants(from)
			if len(variants) > 1 {
				return nil
			}
			c.cells, c.own = variants[0], schema.Type{}
			return c.prepare()
		default:
			return nil
		}
	}
}

// asItIs returns from's own data if it has the wanted layout and all its values are lawful.
func (c *conversion) asItIs() arrow.ArrayData {
	if c.picks != nil || c.to.Nested() {
		return nil
	}
	want, have := c.to.Arrow(), c.from.DataType()
	same := arrow.TypeEqual(want, have)
	switch from := c.from.(type) {
	case *array.String:
		same = same && allUTF8(from.ValueBytes(), from.ValueOffsets())
	case *array.Binary:
		same = same || c.to.Kind == schema.String && allUTF8(from.ValueBytes(), from.ValueOffsets())
	case *array.FixedSizeBinary:
		same = c.to.Kind == schema.UUID && have.(*arrow.FixedSizeBinaryType).ByteWidth == uuidBytes
	case *array.Decimal128:
		same = c.to.Kind == schema.Decimal && c.to.Scale == int(have.(arrow.DecimalType).GetScale()) &&
			allFit(from.Values(), c.to.Precision)
	case *array.Timestamp:
		same = c.own.Kind == c.to.Kind && have.(*arrow.TimestampType).Unit == arrow.Microsecond
	case *array.Time64:
		same = same && allWithinDay(from.Values())
	}
	if !same {
		return nil
	}
	data := c.from.Data()
	return array.NewData(want, c.n, data.Buffers(), nil, c.from.NullN(), data.Offset())
}

// fault says why a value does not fit: the words that follow the value in Bad.Reason.
type fault struct {
	reason, hint string
	// wider is a type that holds the value, or zero.
	wider schema.Type
}

// reject reports cell i.
func (c *conversion) reject(i int, why *fault) {
	if c.quiet {
		c.bad(rows.Bad{Row: i})
		return
	}
	value := c.show(c.at(i))
	bad := rows.Bad{Row: i, Column: c.Name, Value: value, Reason: errs.Quote(value) + " " + why.reason, Hint: why.hint}
	if why.wider.Kind != "" && c.Table != "" && !c.Declared {
		bad.Wider = &schema.Field{Name: cmp.Or(c.path, c.Name), Type: why.wider}
	}
	c.bad(bad)
}

// misfit is the fault of a value that another type would hold.
func (c *conversion) misfit(format string, args ...any) *fault {
	why := &fault{reason: fmt.Sprintf(format, args...)}
	switch {
	case c.own.Equal(c.to):
	case c.Table != "" && !c.Declared:
		why.wider = c.own
		why.hint = fmt.Sprintf("To keep such values, run `Source.Alter %s with Alter.Types '%s=%s'`.", c.Table, c.Name, c.own)
	default:
		why.hint = fmt.Sprintf("The input's own type is %s.", c.own)
	}
	return why
}

// mismatch rejects every value, for types that have none in common.
func (c *conversion) mismatch() arrow.ArrayData {
	return c.rejectAll(c.misfit("has type %s, not %s", c.own, c.to))
}

func (c *conversion) rejectAll(why *fault) arrow.ArrayData {
	for i := range c.n {
		if c.at(i) >= 0 {
			c.reject(i, why)
		}
	}
	return nulls(c.to, c.n)
}

// fill builds a fixed-width array from the value at each cell's position.
func fill[T arrow.FixedWidthType](c *conversion, value func(position int) (T, *fault)) arrow.ArrayData {
	values := make([]T, c.n)
	for i := range values {
		if position := c.at(i); position >= 0 {
			var why *fault
			if values[i], why = value(position); why != nil {
				c.reject(i, why)
			}
		}
	}
	return c.flat(arrow.GetBytes(values))
}

// flat returns the result, given its buffers after the validity bitmap.
func (c *conversion) flat(contents ...[]byte) arrow.ArrayData {
	validity, nulls := c.validity()
	buffers := []*memory.Buffer{validity}
	for _, content := range contents {
		buffers = append(buffers, memory.NewBufferBytes(content))
	}
	return array.NewData(c.to.Arrow(), c.n, buffers, nil, nulls, 0)
}

// nulls returns n nulls of a type.
func nulls(t schema.Type, n int) arrow.ArrayData {
	builder := array.NewBuilder(memory.DefaultAllocator, t.Arrow())
	builder.AppendNulls(n)
	return builder.NewArray().Data()
}
