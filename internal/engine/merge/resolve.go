package merge

import (
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/rows/batch"
	"github.com/lakeqlgo/lakeql-go/internal/value/render"
)

// resolve returns the table's columns for some rows, with each cell that a row lacks taken from the rows
// before it. The number none gives a row of nulls.
func (b *bucket) resolve(numbers []int32) ([]arrow.Array, error) {
	columns := make([]arrow.Array, len(b.cells))
	own, run := make([]batch.Pick, len(numbers)), len(numbers) > 0 && numbers[0] != none
	for i, number := range numbers {
		own[i] = b.pick(number)
		run = run && own[i] == batch.Pick{Source: own[0].Source, Row: own[0].Row + int32(i)}
	}
	for i, c := range b.cells {
		var err error
		switch kind := c.Field.Type.Arrow(); {
		case b.Partial && c.incomplete():
			columns[i], err = b.gather(c, numbers)
		case run && arrow.TypeEqual(b.sources[c][own[0].Source].DataType(), kind):
			columns[i] = array.NewSlice(b.sources[c][own[0].Source], int64(own[0].Row), int64(own[0].Row)+int64(len(own)))
		default:
			columns[i] = batch.Gather(kind, b.sources[c], own)
		}
		if err != nil {
			return nil, err
		}
	}
	return columns, nil
}

func (b *bucket) gather(c *cell, numbers []int32) (arrow.Array, error) {
	picks, sources := make([]batch.Pick, len(numbers)), b.sources[c]
	for i, number := range numbers {
		picks[i] = b.pick(b.holder(c, number))
		if picks[i] == batch.Null && number != none && sources[len(b.parts)] != nil {
			picks[i] = batch.Pick{Source: int32(len(b.parts))}
		}
		if c.Field.Required && b.lacks(c, number) && b.isNull(c, picks[i]) {
			return nil, errs.Hint(errs.Validation("the row with key %s lacks column %q, which is required, and there is no earlier value to keep", b.keyOf(number), c.String()),
				"Give a row whose key is new every required column.")
		}
	}
	if !slices.ContainsFunc(c.fields, (*cell).incomplete) {
		return batch.Gather(c.Field.Type.Arrow(), sources, picks), nil
	}
	valid, nulls := make([]byte, (len(picks)+7)/8), len(picks)
	for i, pick := range picks {
		if !b.isNull(c, pick) {
			bitutil.SetBit(valid, i)
			nulls--
		}
	}
	var children []arrow.ArrayData
	for _, field := range c.fields {
		child, err := b.gather(field, numbers)
		if err != nil {
			return nil, err
		}
		children = append(children, child.Data())
	}
	return array.MakeFromData(array.NewData(c.Field.Type.Arrow(), len(picks), []*memory.Buffer{memory.NewBufferBytes(valid)}, children, nulls, 0)), nil
}

// holder returns the row that has a cell's value for another row, or none.
func (b *bucket) holder(c *cell, number int32) int32 {
	for number != none {
		if c.parent != nil {
			number = b.holder(c.parent, number)
			if b.isNull(c.parent, b.pick(number)) {
				return none
			}
		}
		if !b.lacks(c, number) {
			return number
		}
		number = b.rows[number].before
	}
	return none
}

func (b *bucket) lacks(c *cell, number int32) bool {
	if number == none || number >= b.fresh {
		return false
	}
	r := b.rows[number]
	return c.in(b.parts[r.Source].lacks, int(r.Row))
}

func (b *bucket) pick(number int32) batch.Pick {
	if number == none {
		return batch.Null
	}
	return b.rows[number].Pick
}

func (b *bucket) isNull(c *cell, pick batch.Pick) bool {
	return pick == batch.Null || b.sources[c][pick.Source].IsNull(int(pick.Row))
}

func (b *bucket) findSources() {
	for _, c := range b.all {
		b.sources[c] = append(make([]arrow.Array, len(b.parts)), b.defaultOf(c))
		for i, p := range b.parts {
			if p.columns[c.Places[0]] != nil {
				b.sources[c][i] = c.Values(p.columns)
			}
		}
	}
}

// keyOf spells a row's key for a message.
func (b *bucket) keyOf(number int32) string {
	r := b.rows[number]
	var parts []string
	for _, values := range b.key.Values(b.parts[r.Source].columns) {
		parts = append(parts, errs.Quote(string(render.Text(nil, values, int(r.Row)))))
	}
	return strings.Join(parts, ", ")
}
