package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/base/fold"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/rows/keys"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// checkAbsent refuses an input with a file that lacks a column which the load needs, and tells of
// the other columns that are left null.
func (r request) checkAbsent(target schema.Schema, reader rows.Reader, s *writeStage, notice func(string)) error {
	l := s.layout
	if len(reader.Columns()) == 0 {
		return nil
	}
	if err := r.checkShared(reader, l.changes[0].Table.State()); err != nil {
		return err
	}
	var files []string
	lacks := map[string][]string{}
	positions, defaults := positionsOf(target), r.defaultsOf(l.changes[0].Table)
	for _, absence := range reader.Absent(target) {
		column := target[positions[fold.Name(absence.Column)]]
		if r.readOnly(column.Name) {
			continue
		}
		if err := r.decidesBy(column, l); err != nil {
			return fmt.Errorf("%s has no column %q, %w", absence.File, column.Name, err)
		}
		// A row that deletes needs nothing else, and the rows that have been read show whether all do.
		if r.Partial && r.MissingColumns != lakeql.Fail || r.DeletedWhen != "" && !s.merge.Lacked(column.Name) {
			continue
		}
		column.Required = column.Required && defaults[column.Name] == nil
		if err := r.needs(column, l); err != nil {
			return fmt.Errorf("%s has no column %q, %w", absence.File, column.Name, err)
		}
		if defaults[column.Name] != nil {
			notice(fmt.Sprintf("%s lacks column %q, which gets its default", absence.File, column.Name))
			continue
		}
		if lacks[absence.File] == nil {
			files = append(files, absence.File)
		}
		lacks[absence.File] = append(lacks[absence.File], column.Name)
	}
	for _, file := range files {
		notice(fmt.Sprintf("%s lacks %s, left null", file, errs.Columns(lacks[file])))
	}
	return nil
}

// decidesBy is like needs, for the columns that say which row is meant.
func (r request) decidesBy(column schema.Field, l layout) error {
	for _, path := range keys.LocateAll(l.batch, r.decisive(l)) {
		switch {
		case path.Names[0] != column.Name:
		case slices.Contains(l.key, path.String()):
			return errs.Validation("which is part of the key")
		default:
			return errs.Validation("which Load.NewestBy names")
		}
	}
	return nil
}

// needs returns why the input must have a column, as the end of a sentence, or nil.
func (r request) needs(column schema.Field, l layout) error {
	declared := r.Columns.Index(column.Name)
	switch {
	case r.changes[0].Remove == driver.RemovePartitions && slices.ContainsFunc(l.changes[0].Partitioning, func(f partition.Field) bool { return f.Column == column.Name }):
		return errs.Hint(errs.Validation("by which replace_partitions knows what to replace"), "Add the column, or give the path with its key=value folders.")
	case column.Required || declared >= 0 && r.Columns[declared].Required:
		return errs.Validation("which is required")
	case r.keyed() && !r.Partial && l.changes[0].Table.State().Schema.Index(column.Name) >= 0:
		return errs.Hint(errs.Validation("and %s replaces whole rows", r.Strategy), "To keep its values, use Load.Partial. Or add the column to the input, even if it is empty.")
	case r.MissingColumns == lakeql.Fail:
		return errs.Hint(errs.Validation("which the table has"), "Without Load.MissingColumns fail it would be null.")
	}
	return nil
}

// checkTypes refuses a Load.Types for a column that neither the table nor the input has: a slip of the
// pen, which would leave the intended column to inference.
func (r request) checkTypes(target schema.Schema, reader rows.Reader, table driver.State) error {
	for name := range r.Types {
		if reader.Columns().Index(name) >= 0 || r.kept(table).Index(name) >= 0 || r.Columns.Index(name) >= 0 {
			continue
		}
		if target.Index(name) < 0 || slices.ContainsFunc(reader.Absent(target), func(a rows.Absence) bool { return schema.SameName(a.Column, name) }) {
			return errs.Hint(errs.Config("Load.Types names column %q, which is not there", name), "The input has %s.", errs.Columns(reader.Columns().Names()))
		}
	}
	return nil
}

// checkCounts refuses an input by the number of its rows.
func (r request) checkCounts(good, rejected int64) error {
	switch {
	// A stream's batch is not its whole input, and one bad line on a quiet pipe must not end it.
	case good == 0 && rejected > 0 && (r.Writer == "" || r.replaces):
		return errs.Hint(errs.Validation("every row of the input is bad (%s)", errs.Rows(rejected)), "Without Load.OnBadRow skip, the error shows the first.")
	case r.MinRows != nil && good < *r.MinRows:
		return errs.Validation("the input has %s, and Load.MinRows asks for at least %d", errs.Rows(good), *r.MinRows)
	case r.MaxRows != nil && good > *r.MaxRows:
		return errs.Validation("the input has %s, and Load.MaxRows allows at most %d", errs.Rows(good), *r.MaxRows)
	case good == 0 && r.closesMissing() && !r.AllowEmpty:
		return errs.Hint(errs.Validation("the input is empty, and scd2 would close every key"), "If that is meant, add Load.AllowEmpty.")
	case good == 0 && r.replaces && !r.AllowEmpty:
		return errs.Hint(errs.Validation("the input is empty, and %s would remove every row", r.Strategy), "If that is meant, add Load.AllowEmpty.")
	}
	return nil
}

// checkShrink refuses a change that leaves too few rows. A nil removed means that all go.
func checkShrink(ctx context.Context, table driver.Table, percent float64, added int64, removed func() (int64, error)) error {
	if !table.State().Exists {
		return nil
	}
	before, err := table.Rows(ctx)
	gone := before
	if err == nil && removed != nil {
		gone, err = removed()
	}
	if err != nil {
		return err
	}
	return checkLoss(table.State().Name.String(), percent, before, gone-added)
}

func checkLoss(what string, percent float64, before, lost int64) error {
	if float64(lost)*100 > percent*float64(before) {
		return errs.Hint(errs.Validation("%s would shrink by %.4g%%, from %s to %d, and Load.MaxShrinkPercent allows %g%%",
			what, float64(lost)*100/float64(before), errs.Rows(before), before-lost, percent),
			"Check that the input is whole, or raise Load.MaxShrinkPercent. A pipe has %d unless it is given; a reader that waits for the program needs no pipe, and sees its program fail.", pipeShrink)
	}
	return nil
}

// A full load from a pipe may take pipeShrink percent of its rows from a table of pipeRows or more.
const (
	pipeShrink = 50
	pipeRows   = 1000
)

// defaultShrink sets the Load.MaxShrinkPercent that an input has unless one is given. A staged load has none,
// as it may be one part of many.
func (l *loader) defaultShrink(ctx context.Context, stat rows.Stat, tables []driver.Table) error {
	replaced := tables[len(tables)-1]
	if !stat.Pipe || !l.replaces || l.Stage || l.MaxShrinkPercent != nil || !replaced.State().Exists {
		return nil
	}
	count, err := replaced.Rows(ctx)
	if count >= pipeRows {
		l.MaxShrinkPercent = new(float64(pipeShrink))
	}
	return err
}
