// Package check stands between an input and a destination. It finds the bad rows, fails the load on
// them or sets them aside, and adds the columns that the load fills itself.
package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/rows/batch"
	"github.com/lakeqlgo/lakeql-go/internal/value/render"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Config says what makes a row bad, and what then becomes of it.
type Config struct {
	// Columns are those that go on to the destination.
	Columns schema.Schema
	// Generated are the columns that get a part of Time, by their position in Columns.
	Generated map[int]Generated
	Time      time.Time

	// NotNull has, by position, a reason why a column that is not required may not be null.
	NotNull map[int]string
	// Declared is the user's schema, whose required fields count beside those of Columns.
	Declared    schema.Schema
	Validations []lakeql.Validation
	ReadOnly    []string
	// Refuse, if set, reports the values that the destination cannot hold.
	Refuse func(name string, column arrow.Array, report func(row int, reason string))
	// Amend, if set, has a say in a batch's faults, of which the input's own come first.
	Amend func(in rows.Batch, bad []rows.Bad) []rows.Bad

	Skip       bool
	MaxBadRows *int64
	// Rejects, if set, collects the skipped rows.
	Rejects *Rejects
	// Progress is told how many more rows were read.
	Progress func(rows int64)
}

// Checker checks one pass over an input.
type Checker struct {
	config         Config
	input          schema.Schema
	fields         []*field // by position in input; nil where there is nothing to check
	output         *arrow.Schema
	good, rejected atomic.Int64
}

// New returns a Checker, or an error if a validation cannot apply to its field.
func New(config Config) (*Checker, error) {
	c := &Checker{config: config, output: config.Columns.Arrow()}
	for i, column := range config.Columns {
		if _, timed := config.Generated[i]; timed {
			continue
		}
		f, err := config.compile(column, column.Name, config.Declared, config.NotNull[i], false)
		if err != nil {
			return nil, err
		}
		c.input, c.fields = append(c.input, column), append(c.fields, f)
	}
	return c, nil
}

// Input returns the columns that the input is to deliver: all but the generated ones.
func (c *Checker) Input() schema.Schema { return c.input }

// Counts returns how many rows were passed on, and how many were skipped.
func (c *Checker) Counts() (good, rejected int64) { return c.good.Load(), c.rejected.Load() }

// Into returns the sink that takes the input's rows and passes the good ones to next.
func (c *Checker) Into(next rows.Sink) rows.Sink { return sink{c, next} }

type sink struct {
	checker *Checker
	next    rows.Sink
}

func (s sink) Worker() rows.Worker {
	return &worker{Worker: s.next.Worker(), Checker: s.checker, timed: map[int]arrow.Array{}}
}

type worker struct {
	rows.Worker
	*Checker
	timed map[int]arrow.Array // constant columns, as long as the longest batch so far
}

func (w *worker) Write(ctx context.Context, in rows.Batch) error {
	record := in.Record
	w.config.Progress(record.NumRows())
	if bad := w.find(in); len(bad) > 0 {
		err := w.reject(in, bad)
		if err != nil {
			return err
		}
		record, err = batch.Filter(record, func(row int) bool {
			if len(bad) == 0 || bad[0].Row != row {
				return true
			}
			bad = bad[1:]
			return false
		})
		if err != nil {
			return err
		}
	}
	if record.NumRows() == 0 {
		return nil
	}
	w.good.Add(record.NumRows())
	return w.Worker.Write(ctx, rows.Batch{Chunk: in.Chunk, Record: w.generate(record)})
}

// find returns the first fault of each bad row, in the order of the rows.
func (c *Checker) find(in rows.Batch) []rows.Bad {
	bad := slices.Clone(in.Bad)
	for i, column := range in.Record.Columns() {
		if f := c.fields[i]; f != nil && (!f.onlyNotNull() || column.NullN() > 0) {
			for row := range column.Len() {
				if fault, ok := f.check(column, row); !ok {
					fault.Row = row
					bad = append(bad, fault)
				}
			}
		}
		if c.config.Refuse != nil {
			c.config.Refuse(c.input[i].Name, column, func(row int, reason string) {
				value := string(render.Text(nil, column, row))
				bad = append(bad, rows.Bad{Row: row, Column: c.input[i].Name, Value: value, Reason: errs.Quote(value) + ": " + reason})
			})
		}
	}
	if c.config.Amend != nil {
		bad = c.config.Amend(in, bad)
	}
	slices.SortStableFunc(bad, func(a, b rows.Bad) int { return cmp.Compare(a.Row, b.Row) })
	return slices.CompactFunc(bad, func(a, b rows.Bad) bool { return a.Row == b.Row })
}

func (c *Checker) reject(in rows.Batch, bad []rows.Bad) error {
	if !c.config.Skip {
		err := rowError(in.Origin, bad[0])
		err.Hint = remedies(bad[0])
		return err
	}
	if err := c.config.Rejects.add(in, bad); err != nil {
		return err
	}
	total := c.rejected.Add(int64(len(bad)))
	if limit := c.config.MaxBadRows; limit != nil && total > *limit {
		err := rowError(in.Origin, bad[max(0, int64(len(bad))-(total-*limit))])
		err.Message = fmt.Sprintf("more than %d bad rows, among them %s", *limit, err.Message)
		err.Hint = "Fix the rows, or raise Load.MaxBadRows."
		return err
	}
	return nil
}

// remedies names those that lose nothing first.
func remedies(bad rows.Bad) string {
	const evolve = "Load.Evolve gives the column a type that holds the value."
	all := []string{bad.Hint, "Fix the row, or use Load.OnBadRow skip Load.Rejects bad.jsonl."}
	switch {
	case bad.Wider == nil:
	case bad.Wider.Type.Kind == schema.String: // the last resort
		all = slices.Insert(all, 1, evolve)
	default:
		all = slices.Insert(all, 0, evolve)
	}
	return strings.Join(slices.DeleteFunc(all, func(remedy string) bool { return remedy == "" }), " ")
}

func describe(origin rows.Origin, bad rows.Bad) lakeql.BadRow {
	file, line := origin.Place(bad.Row)
	return lakeql.BadRow{File: file, Line: line, Column: bad.Column, Value: bad.Value, Reason: bad.Reason}
}

func rowError(origin rows.Origin, bad rows.Bad) *lakeql.Error {
	row := describe(origin, bad)
	column := ""
	if row.Column != "" {
		column = fmt.Sprintf("column %q: ", row.Column)
	}
	err := errs.New(lakeql.ErrValidation, "%s:%d: %s%s", row.File, row.Line, column, row.Reason)
	err.Row = &row
	return err
}

// generate returns record with the generated columns in their places.
func (w *worker) generate(record arrow.RecordBatch) arrow.RecordBatch {
	if len(w.config.Generated) == 0 {
		return record
	}
	read := record.Columns()
	columns := make([]arrow.Array, len(w.config.Columns))
	for i, column := range w.config.Columns {
		generate, ok := w.config.Generated[i]
		if !ok {
			columns[i], read = read[0], read[1:]
			continue
		}
		if w.timed[i] == nil || int64(w.timed[i].Len()) < record.NumRows() {
			w.timed[i] = generate.column(column.Type, w.config.Time, int(record.NumRows()))
		}
		columns[i] = array.NewSlice(w.timed[i], 0, record.NumRows())
	}
	return array.NewRecordBatch(w.output, columns, record.NumRows())
}
