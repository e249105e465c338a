package convert

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/lakeqlgo/lakeql-go/internal/rows"
)

// variants splits a union's cells by their types. Each result has all the cells, null where the
// value is of another type. There is always at least one.
func (c cells) variants(union array.Union) []cells {
	var variants []cells
	for child := range union.NumFields() {
		used := false
		variant := c.through(union.Field(child), func(i int) int {
			if union.ChildID(i) != child {
				return -1
			}
			used = true
			if dense, ok := union.(*array.DenseUnion); ok {
				return int(dense.ValueOffset(i))
			}
			return i
		})
		if used && variant.from.DataType().ID() != arrow.NULL {
			variants = append(variants, variant)
		}
	}
	if variants == nil {
		return []cells{{from: array.NewNull(c.n), n: c.n}}
	}
	return variants
}

// mixed converts each of a union's types by itself, and takes every cell from the one that has it.
func (c *conversion) mixed(union array.Union) (arrow.ArrayData, error) {
	var converted []arrow.Array
	defer func() { release(converted) }()
	picks := make([]int, c.n)
	for number, variant := range c.variants(union) {
		data, err := c.variant(variant, c.bad)
		if err != nil {
			return nil, err
		}
		converted = append(converted, array.MakeFromData(data))
		data.Release()
		for i := range picks {
			if variant.at(i) >= 0 || number == 0 {
				picks[i] = number*c.n + i
			}
		}
	}
	all, err := array.Concatenate(converted, memory.DefaultAllocator)
	if err != nil {
		return nil, err
	}
	defer all.Release()
	// The fields have their new names by now.
	unmapped := *c
	unmapped.Mapping = nil
	return unmapped.variant(cells{from: all, n: c.n, picks: picks}, func(rows.Bad) {})
}

// variant converts those of a union's cells that have one type.
func (c *conversion) variant(inner cells, bad func(rows.Bad)) (arrow.ArrayData, error) {
	part := &conversion{Options: c.Options, cells: inner, to: c.to, bad: bad, quiet: c.quiet, path: c.path}
	return part.run()
}
