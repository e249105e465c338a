package merge

import (
	"bytes"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/rows/batch"
	"github.com/lakeqlgo/lakeql-go/internal/rows/keys"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// VersionKey returns the key that tells the versions of a history apart. To end a version is to replace
// its row by that key.
func VersionKey(columns schema.Schema, key []string) []string {
	return append(slices.Clone(key), columns[columns.Index(ValidFrom)].Name)
}

// OutOfOrder is the error for a load into a history that has a later boundary.
func OutOfOrder(table string, boundary, at time.Time) error {
	return errs.Hint(errs.Validation("the history of %s goes up to %s, and the load's time is %s",
		table, boundary.UTC().Format(time.RFC3339Nano), at.UTC().Format(time.RFC3339Nano)),
		"scd2 takes its loads oldest first: load them in order into a new table. Load.Strategy full_load_append takes them in any order.")
}

func (r *Round) closesMissing() bool { return r.History != nil && r.History.CloseMissing }

// current returns those of some old rows that are current versions, or were until this very time.
func (r *Round) current(record arrow.RecordBatch, key []arrow.Array, rows []int) ([]int, error) {
	from := record.Column(r.Columns.Index(ValidFrom)).(*array.Timestamp)
	to := record.Column(r.Columns.Index(ValidTo)).(*array.Timestamp)
	name, at := r.table.State().Name, arrow.Timestamp(r.at.UnixMicro())
	current := rows[:0]
	for _, row := range rows {
		last := to
		if to.IsNull(row) {
			last = from
		}
		if last == from || to.Value(row) == at && from.Value(row) < at {
			current = append(current, row)
		}
		if last.IsNull(row) || last == from && slices.ContainsFunc(key, func(part arrow.Array) bool { return part.IsNull(row) }) {
			return nil, errs.Hint(errs.Validation("%s has a current version whose key or %s is null", name, ValidFrom), "Fill in or delete such rows first.")
		}
		if last.Value(row) > at {
			return nil, OutOfOrder(name.String(), time.UnixMicro(int64(last.Value(row))), r.at)
		}
		r.sameTime = r.sameTime || last == from && from.Value(row) == at
	}
	return current, nil
}

func (b *bucket) twoCurrent(number int32) error {
	return errs.Hint(errs.Validation("%s has two current versions of the key %s", b.table.State().Name, b.keyOf(number)),
		"Check Load.Key, or give one of them a %s.", ValidTo)
}

// stamp gives some columns of so many rows the time of the load.
func (r *Round) stamp(columns []arrow.Array, length int, places ...int) {
	for _, i := range places {
		builder := array.NewTimestampBuilder(memory.DefaultAllocator, r.Columns[i].Type.Arrow().(*arrow.TimestampType))
		builder.AppendValues(slices.Repeat([]arrow.Timestamp{arrow.Timestamp(r.at.UnixMicro())}, length), nil)
		columns[i] = builder.NewArray()
	}
}

// sendVersions emits a new version for each of the winners that changes its key's row, and the versions that end.
func (b *bucket) sendVersions(s share, emit func(arrow.RecordBatch) error) error {
	for numbers := range b.batches(b.winners, s) {
		if err := b.begin(numbers, emit); err != nil {
			return err
		}
	}
	if !b.History.CloseMissing {
		return nil
	}
	for numbers := range b.batches(b.missing, s) {
		columns, err := b.resolve(numbers)
		if err == nil {
			err = emit(b.ended(columns, numbers))
		}
		if err != nil {
			return err
		}
		b.count(func(c *Counts) { c.Closed += int64(len(numbers)) })
	}
	return nil
}

// ended returns some old versions as they are once they have ended.
func (b *bucket) ended(columns []arrow.Array, numbers []int32) arrow.RecordBatch {
	b.stamp(columns, len(numbers), b.Columns.Index(ValidTo))
	return b.record(columns, numbers, b.beganNow)
}

// emitSome emits these rows of a batch, if there are any.
func emitSome(record arrow.RecordBatch, rows []int, emit func(arrow.RecordBatch) error) error {
	switch int64(len(rows)) {
	case 0:
		return nil
	case record.NumRows():
		return emit(record)
	}
	return emit(batch.Take(record, rows))
}

// allBegin reports whether a batch is of new versions that the table cannot have yet, so that they replace no row.
// Such a batch has no others.
func (r *Round) allBegin(columns []arrow.Array) bool {
	if r.History == nil || r.sameTime || columns[0].Len() == 0 {
		return false
	}
	return columns[r.Columns.Index(ValidFrom)].(*array.Timestamp).Value(0) == arrow.Timestamp(r.at.UnixMicro())
}

// beganNow reports whether an old version has the load's own time. It was never valid, so it goes.
func (b *bucket) beganNow(number int32) bool {
	if !b.sameTime || number == none {
		return false
	}
	r := b.rows[number]
	return b.parts[r.Source].columns[b.Columns.Index(ValidFrom)].(*array.Timestamp).Value(int(r.Row)) == arrow.Timestamp(b.at.UnixMicro())
}

// begin emits the old versions that some winners end, and then the new ones, so that a key's last row is its newest.
func (b *bucket) begin(numbers []int32, emit func(arrow.RecordBatch) error) error {
	olds := make([]int32, len(numbers))
	for i, number := range numbers {
		olds[i] = b.was[b.rows[number].key]
	}
	columns, err := b.resolve(numbers)
	if err != nil {
		return err
	}
	before, same, err := b.sameAs(columns, olds)
	if err != nil {
		return err
	}
	reopened, revived, err := b.reopen(numbers, columns)
	if err != nil {
		return err
	}
	var begun, ended []int
	var closed int64
	for i, number := range numbers {
		deletes := b.deletes(number)
		if !deletes && same(i) && !reopened[i] {
			continue
		}
		begins := !deletes && !reopened[i]
		if begins {
			begun = append(begun, i)
		}
		if olds[i] == none {
			continue
		}
		closed++
		// A new version replaces one of the same time by itself.
		if !begins || !b.beganNow(olds[i]) {
			ended = append(ended, i)
		}
	}
	b.count(func(c *Counts) { c.Begun, c.Closed = c.Begun+int64(len(begun)), c.Closed+closed })
	if len(ended) > 0 {
		if err := emitSome(b.ended(before, olds), ended, emit); err != nil {
			return err
		}
	}
	if len(revived) > 0 {
		if err := b.sendReopened(revived, emit); err != nil {
			return err
		}
	}
	b.stamp(columns, len(numbers), b.History.Stamped...)
	return emitSome(b.record(columns, numbers, b.deletes), begun, emit)
}

// reopen finds the winners that undo what a load of the same time did to their key, and the versions
// which that load ended.
func (b *bucket) reopen(numbers []int32, columns []arrow.Array) (reopened []bool, versions []int32, err error) {
	reopened = make([]bool, len(numbers))
	if len(b.endedNow) == 0 {
		return reopened, nil, nil
	}
	earlier := slices.Repeat([]int32{none}, len(numbers))
	for i, number := range numbers {
		if version, ok := b.endedNow[b.rows[number].key]; ok && !b.deletes(number) {
			earlier[i] = version
		}
	}
	_, same, err := b.sameAs(columns, earlier)
	if err != nil {
		return nil, nil, err
	}
	for i, version := range earlier {
		reopened[i] = same(i)
		if reopened[i] {
			versions = append(versions, version)
		}
	}
	return reopened, versions, nil
}

// sendReopened emits ended versions as current ones again.
func (b *bucket) sendReopened(versions []int32, emit func(arrow.RecordBatch) error) error {
	current, err := b.resolve(versions)
	if err != nil {
		return err
	}
	to := b.Columns.Index(ValidTo)
	current[to] = batch.Nulls(current[to].DataType(), len(versions))
	b.count(func(c *Counts) { c.Begun += int64(len(versions)) })
	return emit(b.record(current, versions, b.deletes))
}

// sameAs returns the columns of some old versions, unless there are none, and a test of whether a row of
// columns has the values of its old version. The times do not count.
func (b *bucket) sameAs(columns []arrow.Array, olds []int32) (before []arrow.Array, same func(i int) bool, err error) {
	if slices.Max(olds) == none {
		return nil, func(int) bool { return false }, nil
	}
	if before, err = b.resolve(olds); err != nil {
		return nil, nil, err
	}
	var ours, theirs []arrow.Array
	for i := range columns {
		if !slices.Contains(b.History.Stamped, i) && i != b.Columns.Index(ValidTo) {
			ours, theirs = append(ours, columns[i]), append(theirs, before[i])
		}
	}
	newRow, err := keys.Exact(ours)
	if err != nil {
		return nil, nil, err
	}
	oldRow, err := keys.Exact(theirs)
	var x, y []byte
	return before, func(i int) bool {
		if olds[i] == none {
			return false
		}
		x, y = newRow(x[:0], i), oldRow(y[:0], i)
		return bytes.Equal(x, y)
	}, err
}
