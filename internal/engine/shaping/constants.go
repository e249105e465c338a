package shaping

import (
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/value/cell"
	"github.com/lakeqlgo/lakeql-go/internal/value/infer"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// planConstants gives the constant columns their types, as if they were a CSV file of one row.
func (r *reader) planConstants() error {
	shape := infer.NewShape(r.options.Known, &infer.Spelling{})
	for _, name := range slices.Sorted(maps.Keys(r.config.Set)) {
		shape.Column(name, false).Add([]byte(r.config.Set[name]), cell.Text)
	}
	if r.config.FileColumn != "" {
		shape.Column(r.config.FileColumn, false)
	}
	r.constants = shape.Plan(r.options, true)
	return shape.Err()
}

func (r *reader) isConstant(column schema.Field) bool {
	return r.constants.Columns.Index(column.Name) >= 0
}

// checkConstants refuses a constant that would take the place of the input's own values.
func (r *reader) checkConstants() error {
	for _, column := range r.omissions.Prune(r.Reader.Columns()) {
		if r.isConstant(column) {
			return errs.Hint(errs.Validation("the input has column %s already, which Load.Set or Load.FileColumn would fill", errs.Quote(column.Name)),
				"Choose another name. To replace the input's values, add Load.Exclude %s.", errs.Quote(column.Name))
		}
	}
	return nil
}

// constant is one goroutine's values of a constant column, which it keeps from batch to batch.
type constant struct {
	values *cell.Column
	text   string
	rows   int
	// ofFile means that the text is the name of each batch's file.
	ofFile bool
}

func (r *reader) newConstant(column schema.Field, rule *cell.Rule) *constant {
	c := &constant{values: cell.NewColumn(column, rule), ofFile: schema.SameName(column.Name, r.config.FileColumn)}
	for name, text := range r.config.Set {
		if schema.SameName(name, column.Name) {
			c.text = text
		}
	}
	return c
}

// fill returns the column for a batch. A value that does not fit makes all its rows bad.
func (c *constant) fill(batch *rows.Batch) arrow.Array {
	count := int(batch.Record.NumRows())
	if c.ofFile {
		if file, _ := batch.Origin.Place(0); file != c.text {
			c.values.Reset()
			c.text, c.rows = file, 0
		}
	}
	for text := []byte(c.text); c.rows < count && len(text) > 0; c.rows++ {
		misfit := c.values.Set(c.rows, text)
		if misfit == nil {
			continue
		}
		for row := range count {
			misfit.Row = row
			batch.Bad = append(batch.Bad, misfit.Bad)
		}
		c.values.Reset()
		c.rows = 0
		break
	}
	return c.values.Array(count)
}
