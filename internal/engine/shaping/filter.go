package shaping

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/rows/batch"
	"github.com/lakeqlgo/lakeql-go/internal/value/condition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// filter drops the rows that do not meet the condition, and their faults with them. A row of which that
// cannot be told stays, as a bad one. So does a row that only removes its key.
func (p *pass) filter(b *rows.Batch) error {
	stays, err := p.where.Test(b.Record)
	if err != nil {
		return err
	}
	deciding := p.config.Where.Columns()
	if p.deletes != nil {
		if err := p.spareDeletes(b, stays); err != nil {
			return err
		}
		deciding = slices.Concat(deciding, p.config.Deletes.Columns())
	}
	for _, bad := range b.Bad {
		stays[bad.Row] = stays[bad.Row] || bad.Column == "" || inColumns(bad.Column, deciding)
	}
	if i := p.wide.Index(rows.DeleteColumn.Name); i >= 0 {
		marks := b.Record.Column(i).(*array.Boolean)
		for row := range stays {
			stays[row] = stays[row] || marks.IsValid(row) && marks.Value(row)
		}
	}
	dropped, err := Keep(b, stays)
	p.dropped.Add(int64(dropped))
	return err
}

// bindDeletes prepares spareDeletes.
func (p *pass) bindDeletes() error {
	if p.where == nil || p.config.Deletes == nil {
		return nil
	}
	// It fails only for a target without its columns, whose rows are merely counted.
	p.deletes, _ = p.config.Deletes.Bind(p.wide)
	refuted, err := condition.Parse("NOT (" + p.config.Where.String() + ")")
	if err != nil {
		return err
	}
	p.refuted, err = refuted.Bind(p.wide)
	return err
}

// spareDeletes keeps the rows that delete their key, and lack what the condition asks about.
func (p *pass) spareDeletes(b *rows.Batch, stays []bool) error {
	deletes, err := p.deletes.Test(b.Record)
	if err != nil {
		return err
	}
	refuted, err := p.refuted.Test(b.Record)
	if err != nil {
		return err
	}
	for _, name := range p.config.Where.Columns() {
		column := b.Record.Column(p.wide.Index(name))
		for row := range refuted {
			refuted[row] = refuted[row] && column.IsValid(row)
		}
	}
	for row := range stays {
		stays[row] = stays[row] || deletes[row] && !refuted[row]
	}
	return nil
}

// Keep takes out of a batch the rows that do not stay, with all that it says of them.
func Keep(b *rows.Batch, stays []bool) (dropped int, err error) {
	var kept []int
	for row, ok := range stays {
		if ok {
			kept = append(kept, row)
		}
	}
	if len(kept) == len(stays) {
		return 0, nil
	}
	b.Bad = slices.DeleteFunc(slices.Clone(b.Bad), func(bad rows.Bad) bool { return !stays[bad.Row] })
	for i := range b.Bad {
		b.Bad[i].Row, _ = slices.BinarySearch(kept, b.Bad[i].Row)
	}
	b.Lacks, b.Moved = b.KeepMarks(kept)
	b.Origin = filtered{b.Origin, kept}
	b.Record = batch.Take(b.Record, kept)
	return len(stays) - len(kept), nil
}

// inColumns reports whether a path is one of the columns, or leads into one.
func inColumns(path string, columns []string) bool {
	return slices.ContainsFunc(columns, func(column string) bool { return schema.SameName(path, column) || within(path, column) })
}

// filtered is the origin of some of a batch's rows.
type filtered struct {
	origin rows.Origin
	kept   []int
}

func (f filtered) Place(row int) (string, int64) { return f.origin.Place(f.kept[row]) }
func (f filtered) Original(row int) []byte       { return f.origin.Original(f.kept[row]) }
