package shaping

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/value/cell"
	"github.com/lakeqlgo/lakeql-go/internal/value/condition"
	"github.com/lakeqlgo/lakeql-go/internal/value/convert"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// pass is the sink of one Read.
type pass struct {
	*reader
	next rows.Sink
	// wide is target with all that the condition needs, and read is wide without the constants.
	target, wide, read       schema.Schema
	targetLayout, wideLayout *arrow.Schema
	rule                     *cell.Rule
	where, refuted, deletes  *condition.Bound
	// lacks is what the target has of the fields that are left out, and only read for Where.
	lacks []rows.Lack

	filled  atomic.Bool
	dropped atomic.Int64
}

func (r *reader) newPass(target schema.Schema, next rows.Sink) (_ *pass, err error) {
	p := &pass{reader: r, next: next, target: target, wide: slices.Clone(target)}
	if own := r.Reader.Columns(); r.config.Where != nil && len(own) > 0 {
		p.widen(slices.Concat(r.constants.Columns, own))
		p.where, err = r.config.Where.Bind(p.wide)
	}
	if err != nil {
		return nil, fmt.Errorf("in Load.Where: %w", err)
	}
	if err := p.bindDeletes(); err != nil {
		return nil, err
	}
	p.read = slices.DeleteFunc(slices.Clone(p.wide), r.isConstant)
	whole := slices.DeleteFunc(slices.Clone(target), func(f schema.Field) bool {
		return !named(r.kept, f.Name) || named(r.config.Rules.Keep, f.Name) || r.isConstant(f)
	})
	p.lacks = rows.LacksOf(r.omissions.Prune(whole), whole)
	p.targetLayout, p.wideLayout = target.Arrow(), p.wide.Arrow()
	p.rule, err = r.constants.Rule(p.wide)
	return p, err
}

// widen adds the input's columns and fields that the condition names and the target lacks.
func (p *pass) widen(own schema.Schema) {
	for _, column := range own {
		switch i := p.wide.Index(column.Name); {
		case !named(p.config.Where.Columns(), column.Name):
		case i < 0:
			p.wide = append(p.wide, column)
		default:
			p.wide[i].Type = convert.Extend(p.wide[i].Type, column.Type)
		}
	}
}

// Worker implements [rows.Sink].
func (p *pass) Worker() rows.Worker {
	w := &worker{Worker: p.next.Worker(), pass: p, constants: map[int]*constant{}}
	for i, column := range p.wide {
		if p.isConstant(column) {
			w.constants[i] = p.newConstant(column, p.rule.Fields[i])
		}
	}
	return w
}

type worker struct {
	rows.Worker
	pass *pass
	// constants go by their positions in pass.wide.
	constants map[int]*constant
}

func (w *worker) Write(ctx context.Context, batch rows.Batch) (err error) {
	p := w.pass
	if batch.Record.NumRows() == 0 {
		return nil
	}
	p.filled.Store(true)
	batch.Bad = slices.Clone(batch.Bad)
	w.addConstants(&batch)
	if p.where != nil {
		err = p.filter(&batch)
	}
	if err != nil || batch.Record.NumRows() == 0 {
		return err
	}
	if err := p.narrow(&batch); err != nil {
		return err
	}
	if p.config.Watch != nil && !p.config.Watch(batch) {
		return nil
	}
	p.conceal(&batch)
	return w.Worker.Write(ctx, batch)
}

func (w *worker) addConstants(batch *rows.Batch) {
	if len(w.constants) == 0 {
		return
	}
	read, columns := batch.Record.Columns(), make([]arrow.Array, len(w.pass.wide))
	for i := range columns {
		if c := w.constants[i]; c != nil {
			columns[i] = c.fill(batch)
		} else {
			columns[i], read = read[0], read[1:]
		}
	}
	batch.Record = array.NewRecordBatch(w.pass.wideLayout, columns, batch.Record.NumRows())
}

// narrow takes out of a batch what was only read for a condition.
func (p *pass) narrow(batch *rows.Batch) (err error) {
	if len(p.kept) == 0 {
		return nil
	}
	columns := slices.Clone(batch.Record.Columns()[:len(p.target)])
	for i, column := range p.target {
		values, inner := columns[i], p.omissions.Inner(column.Name)
		if column.Type.Kind == schema.String { // JSON text has the input's own keys
			inner = p.strict.Inner(column.Name)
		}
		switch {
		case !named(p.kept, column.Name) || p.isConstant(column):
			continue
		case !p.omissions.Loads(column.Name) && !named(p.config.Rules.Keep, column.Name):
			values = array.NewNull(values.Len())
		case !inner.Omits() && column.Type.Equal(p.wide[i].Type):
			continue
		}
		// Only a bad row can have a value that does not fit, and the batch lists that already.
		columns[i], err = convert.Column(values, column.Type, convert.Options{Name: column.Name, Mapping: inner}, func(rows.Bad) {})
		if err != nil {
			return err
		}
	}
	if p.options.Partial {
		batch.Lacks = slices.DeleteFunc(slices.Concat(batch.Lacks, p.lacks), func(lack rows.Lack) bool { return p.target.Index(lack.Path[0]) < 0 })
	}
	batch.Record = array.NewRecordBatch(p.targetLayout, columns, batch.Record.NumRows())
	return nil
}
