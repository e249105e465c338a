package convert

import (
	"encoding/hex"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/value/render"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// spelled converts values that are not text to their canonical text.
func (c *conversion) spelled() (arrow.ArrayData, error) {
	plain, unfit, err := c.plain()
	if err != nil {
		return nil, err
	}
	return c.variable(func(data []byte, cell, position int) []byte {
		if plain == nil || unfit[cell] {
			return c.spellUnfit(data, position)
		}
		return render.Text(data, plain, cell)
	})
}

// plain converts the cells to their own type, and marks those that even this does not hold. It
// returns nil for values that have no type but string, and for nested ones, whose parts are spelled
// one by one.
func (c *conversion) plain() (column arrow.Array, unfit []bool, err error) {
	if c.own.Kind == schema.String || c.own.Nested() {
		return nil, nil, nil
	}
	unfit = make([]bool, c.n)
	own := *c
	own.to, own.bad = c.own, func(bad rows.Bad) { unfit[bad.Row] = true }
	own.quiet = true
	data, err := own.run()
	if err != nil {
		return nil, nil, err
	}
	return array.MakeFromData(data), unfit, nil
}

// spellUnfit spells a nested value as JSON, and one that no type of a table holds with all its digits.
func (c *conversion) spellUnfit(text []byte, position int) []byte {
	if value := contents(c.from); value != nil {
		if utf8.Valid(value(position)) {
			return append(text, value(position)...)
		}
		return hex.AppendEncode(text, value(position))
	}
	if t, ok := c.from.DataType().(arrow.DecimalType); ok {
		return append(text, exact(c.from)(position).FloatString(int(max(t.GetScale(), 0)))...)
	}
	if count, unit := ticks(c.from); count != nil {
		return appendTime(text, count(position), unit, c.own.Kind)
	}
	switch from := c.from.(type) {
	case *array.Struct:
		text = append(text, '{')
		for i, name := range UniqueNames(from.DataType().(*arrow.StructType).Fields(), func(string) {}) {
			text = append(appendJSON(append(render.Quote(text, name), ':'), from.Field(i), position), ',')
		}
		return closed(text, '}')
	case *array.Map:
		text = append(text, '{')
		pairs := from.ListValues().(*array.Struct)
		for pair, end := from.ValueOffsets(position); pair < end; pair++ {
			key := appendJSON(nil, pairs.Field(0), int(pair))
			if key[0] != '"' {
				key = render.Quote(nil, string(key))
			}
			text = append(appendJSON(append(append(text, key...), ':'), pairs.Field(1), int(pair)), ',')
		}
		return closed(text, '}')
	case array.ListLike:
		text = append(text, '[')
		for element, end := from.ValueOffsets(position); element < end; element++ {
			text = append(appendJSON(text, from.ListValues(), int(element)), ',')
		}
		return closed(text, ']')
	}
	return append(text, c.from.ValueStr(position)...)
}

// closed ends a JSON array or object whose every member is followed by a comma.
func closed(text []byte, bracket byte) []byte {
	if text[len(text)-1] == ',' {
		text = text[:len(text)-1]
	}
	return append(text, bracket)
}

func appendTime(text []byte, count int64, unit time.Duration, kind schema.Kind) []byte {
	moment := time.Unix(count*int64(unit/time.Second), 0)
	if perSecond := int64(time.Second / unit); perSecond > 1 {
		moment = time.Unix(count/perSecond, count%perSecond*int64(unit))
	}
	layout := time.RFC3339Nano
	switch {
	case kind == schema.Time && moment.Unix() >= 0 && moment.Unix() < int64(day/time.Second):
		layout = "15:04:05.999999999"
	case kind == schema.Time:
		return append(text, moment.Sub(time.Unix(0, 0)).String()...)
	case kind != schema.Timestamptz:
		layout = strings.TrimSuffix(layout, "Z07:00")
	}
	return moment.UTC().AppendFormat(text, layout)
}

// show returns one value as text, for a message.
func (c *conversion) show(position int) string {
	if value := contents(c.from); value != nil && c.own.Kind != schema.UUID {
		return string(value(position))
	}
	one := *c
	one.cells = cells{from: c.from, n: 1, picks: []int{position}}
	if plain, unfit, _ := one.plain(); plain != nil && !unfit[0] {
		return string(render.Text(nil, plain, 0))
	}
	return string(c.spellUnfit(nil, position))
}

// appendJSON appends one value of any array as JSON.
func appendJSON(text []byte, column arrow.Array, position int) []byte {
	c := &conversion{cells: cells{from: column, n: 1, picks: []int{position}}}
	if c.prepare() != nil || c.from.DataType().ID() == arrow.NULL || c.at(0) < 0 {
		return append(text, "null"...)
	}
	if plain, unfit, _ := c.plain(); plain != nil && !unfit[0] {
		return render.JSON(text, plain, 0)
	}
	if arrow.IsNested(c.from.DataType().ID()) {
		return c.spellUnfit(text, c.at(0))
	}
	return render.Quote(text, string(c.spellUnfit(nil, c.at(0))))
}
