package merge

import (
	"bytes"
	"iter"
	"slices"
	"sort"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/internal/rows/batch"
	"github.com/lakeqlgo/lakeql-go/internal/rows/keys"
)

// none is the number of no row.
const none = -1

// bucket is all the rows of some keys, in memory. They are numbered: first the input's, then the table's.
type bucket struct {
	*Round
	parts []part
	rows  []row
	fresh int32

	index *keys.Index
	// was and is hold, by the number of a key, its row in the table and its row after the input.
	was, is []int32
	// winners are the input's rows that decide their keys.
	winners []int32
	// missing are the table's rows whose key the input lacks.
	missing []int32
	// endedNow holds, by the number of a key, the version that a load of the same time has ended.
	endedNow map[int32]int32
	// sources has the arrays of each cell, by part, and then its default.
	sources map[*cell][]arrow.Array
}

// part is one batch of a bucket.
type part struct {
	// columns are the table's. Of old rows, those that are not needed are nil.
	columns []arrow.Array
	order   keys.Encoded
	// The marks are nil for old rows.
	deletes        *array.Boolean
	lacks, formers *array.Binary
}

type row struct {
	batch.Pick
	key int32
	// before is the row from which this one takes the cells that it lacks.
	before int32
}

// folded returns a bucket whose outcome is ready to be sent. Sending only reads it.
func (r *Round) folded(fresh, old batches, expected int) (*bucket, error) {
	b := &bucket{Round: r, index: keys.NewIndex(expected), rows: make([]row, 0, 2*expected), endedNow: map[int32]int32{}, sources: map[*cell][]arrow.Array{}}
	var encoded keys.Encoded
	if err := fresh(func(record arrow.RecordBatch) error { return b.addFresh(record, &encoded) }); err != nil {
		return nil, err
	}
	b.fresh, b.was = int32(len(b.rows)), slices.Repeat([]int32{none}, b.index.Len())
	places := make([]int, len(r.needs))
	for i, f := range r.needs {
		places[i] = slices.IndexFunc(r.cells, func(c *cell) bool { return c.Field.Name == f.Name })
	}
	if err := old(func(record arrow.RecordBatch) error { return b.addOld(record, places, &encoded) }); err != nil {
		return nil, err
	}
	b.findSources()
	b.fold()
	return b, nil
}

// addPart encodes the keys of a part, and returns its number.
func (b *bucket) addPart(p part, encoded *keys.Encoded) (int32, error) {
	if len(b.order) > 0 {
		if err := p.order.Encode(b.order.Values(p.columns)); err != nil {
			return 0, err
		}
	}
	b.parts = append(b.parts, p)
	return int32(len(b.parts) - 1), encoded.Encode(b.key.Values(p.columns))
}

func (b *bucket) addFresh(record arrow.RecordBatch, encoded *keys.Encoded) error {
	record.Retain()
	columns, marks := record.Columns()[:len(b.Columns)], record.Columns()[len(b.Columns):]
	source, err := b.addPart(part{
		columns: columns, deletes: marks[deleteMark].(*array.Boolean), lacks: marks[lacksMark].(*array.Binary), formers: marks[formerMark].(*array.Binary),
	}, encoded)
	if err != nil {
		return err
	}
	for i := range int32(record.NumRows()) {
		key := b.index.Add(encoded.Key(int(i)))
		b.rows = append(b.rows, row{Pick: batch.Pick{Source: source, Row: i}, key: int32(key), before: none})
	}
	return nil
}

func (b *bucket) addOld(record arrow.RecordBatch, places []int, encoded *keys.Encoded) error {
	columns := make([]arrow.Array, len(b.Columns))
	for i, column := range record.Columns() {
		columns[places[i]] = column
	}
	source, err := b.addPart(part{columns: columns}, encoded)
	if err != nil {
		return err
	}
	to := b.Columns.Index(ValidTo)
	for i := range int32(record.NumRows()) {
		key, number := b.index.Find(encoded.Key(int(i))), int32(len(b.rows))
		b.rows = append(b.rows, row{Pick: batch.Pick{Source: source, Row: i}, key: int32(key), before: none})
		switch {
		case b.History != nil && columns[to].IsValid(int(i)):
			b.endedNow[int32(key)] = number
		case key == none:
			b.missing = append(b.missing, number)
		case b.was[key] != none && b.History != nil:
			return b.twoCurrent(number)
		case b.was[key] == none, b.compare(number, b.was[key]) >= 0:
			b.was[key] = number
		}
	}
	return nil
}

// compare orders two rows by NewestBy. Without it, all are equal.
func (b *bucket) compare(first, second int32) int {
	if len(b.order) == 0 {
		return 0
	}
	x, y := b.rows[first], b.rows[second]
	return bytes.Compare(b.parts[x.Source].order.Key(int(x.Row)), b.parts[y.Source].order.Key(int(y.Row)))
}

func (b *bucket) deletes(number int32) bool {
	if number == none || number >= b.fresh {
		return false
	}
	r := b.rows[number]
	return b.parts[r.Source].deletes.Value(int(r.Row))
}

// fold applies the input's rows to their keys, one after another.
func (b *bucket) fold() {
	b.is = slices.Clone(b.was)
	sequence := make([]int32, b.fresh)
	for i := range sequence {
		sequence[i] = int32(i)
	}
	if len(b.order) > 0 && b.keeps() && b.index.Len() < len(sequence) {
		slices.SortStableFunc(sequence, b.compare)
	}
	for _, number := range sequence {
		r := &b.rows[number]
		current := b.is[r.key]
		if current != none && b.compare(number, current) < 0 {
			continue
		}
		r.before, b.is[r.key] = b.before(*r, current), number
	}
	b.winners = make([]int32, 0, len(b.is))
	for number := range b.fresh {
		if b.is[b.rows[number].key] == number {
			b.winners = append(b.winners, number)
		}
	}
	b.count(func(c *Counts) { c.Late += int64(len(b.is) - len(b.winners)) })
}

// before returns the row that r changes, given the current one of its key.
func (b *bucket) before(r row, current int32) int32 {
	former := b.parts[r.Source].formers.Value(int(r.Row))
	if len(former) == 0 {
		if b.deletes(current) {
			return none
		}
		return current
	}
	key := b.index.Find(former)
	if key == none {
		return none
	}
	if b.deletes(b.is[key]) {
		return b.rows[b.is[key]].before
	}
	return b.is[key]
}

// batchRows is how many rows go into a batch for the driver.
const batchRows = 4096

// share is one of so many equal parts of a bucket's outcome.
type share struct{ number, among int }

// batches cuts a share of some rising numbers into batches. Where it can, it keeps one within a part.
func (b *bucket) batches(numbers []int32, s share) iter.Seq[[]int32] {
	return func(yield func([]int32) bool) {
		for left := numbers[len(numbers)*s.number/s.among : len(numbers)*(s.number+1)/s.among]; len(left) > 0; {
			end := min(len(left), batchRows)
			if within := sort.Search(end, func(i int) bool { return b.rows[left[i]].Source != b.rows[left[0]].Source }); within >= batchRows/16 {
				end = within
			}
			if !yield(left[:end]) {
				return
			}
			left = left[end:]
		}
	}
}

// send emits a share of the outcome, in batches of the table's columns and rows.DeleteColumn.
func (b *bucket) send(s share, emit func(arrow.RecordBatch) error) error {
	if b.History != nil {
		return b.sendVersions(s, emit)
	}
	for numbers := range b.batches(b.winners, s) {
		columns, err := b.resolve(numbers)
		if err != nil {
			return err
		}
		if err := emit(b.record(columns, numbers, b.deletes)); err != nil {
			return err
		}
	}
	return nil
}

// record returns a batch of the table's columns and rows.DeleteColumn.
func (b *bucket) record(columns []arrow.Array, numbers []int32, deletes func(int32) bool) arrow.RecordBatch {
	marked := make([]bool, len(numbers))
	for i, number := range numbers {
		marked[i] = deletes(number)
	}
	layout := b.Spooled()[:len(columns)+1].Arrow()
	return array.NewRecordBatch(layout, append(slices.Clip(columns), booleans(marked)), int64(len(numbers)))
}
