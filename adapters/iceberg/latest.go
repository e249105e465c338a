package iceberg

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	ice "github.com/apache/iceberg-go"
	itable "github.com/apache/iceberg-go/table"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/icetype"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/manifest"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/tableread"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/datafile/extsort"
	"github.com/lakeqlgo/lakeql-go/internal/rows/keys"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// stretch is neighbouring files of a read. Rows of different stretches are in load order. Within one,
// sorting or compaction may have swapped those that differ in the fields of moved, or any two if lost is set.
type stretch struct {
	tasks []tableread.Task
	moved partition.Order
	lost  bool
}

func (s stretch) shuffled() bool { return s.lost || len(s.moved) > 0 }

// ordersBehind returns the sort orders that may have moved a file's rows. A file that was made from others
// does not tell which those had.
func (t *table) ordersBehind(f manifest.File) []itable.SortOrder {
	return slices.DeleteFunc(slices.Clone(t.meta.SortOrders()), func(order itable.SortOrder) bool {
		return f.FileSequence == f.Sequence && order.OrderID() != valueOf(f.SortOrderID())
	})
}

// partitionOrder returns a partitioning as the sort order that compaction gives its rows, and whether
// these columns tell a row's place in it.
func (t *table) partitionOrder(id int32, columns schema.Schema) (order partition.Order, known bool) {
	spec := t.meta.PartitionSpecByID(int(id))
	if spec == nil {
		return nil, false
	}
	for _, f := range icetype.Partitioning(*spec, icetype.Schema(0, columns, ice.NewSchema(0))) {
		order = append(order, partition.SortField{Field: f})
	}
	if len(order) == 0 {
		return nil, true
	}
	order, err := keys.SpellOrder(columns, order)
	return order, err == nil
}

// add notes an order that may have moved the stretch's rows, and reports whether it can have swapped any
// that have equal values of same.
func (s *stretch) add(order partition.Order, known bool, same schema.Schema) bool {
	order = slices.DeleteFunc(order, func(f partition.SortField) bool { return same.Index(f.Column) >= 0 })
	s.moved, s.lost = append(s.moved, order...), s.lost || !known
	return len(order) > 0 || !known
}

// stretches divides a read of these columns, for rows that have equal values of same. The files of a load
// make one. A compaction may have taken only a part of a sorted load, so all from there to its files make one too.
// It also moves rows past those of other partitions, which matters unless same has the time of the load.
func (t *table) stretches(tasks []tableread.Task, columns, same schema.Schema, timed bool) (all []stretch) {
	var compacted, until int64
	compactedIn := map[int32]int64{} // by partitioning
	for _, task := range tasks {
		if f := task.Data; f.FileSequence != f.Sequence {
			compacted, compactedIn[f.SpecID()] = f.Sequence, f.Sequence
		}
	}
	var orders map[int]bool // those of the last stretch
	var specs map[int32]bool
	for i, task := range tasks {
		f := task.Data
		if i == 0 || f.Sequence != tasks[i-1].Data.Sequence && f.Sequence > until {
			all, orders, specs = append(all, stretch{}), map[int]bool{}, map[int32]bool{}
		}
		s := &all[len(all)-1]
		s.tasks = append(s.tasks, task)
		for _, stored := range t.ordersBehind(f) {
			if orders[stored.OrderID()] {
				continue
			}
			orders[stored.OrderID()] = true
			if order, known := orderOver(stored, columns); s.add(order, known, same) {
				until = compacted
			}
		}
		if last, found := compactedIn[f.SpecID()]; found && f.Sequence <= last && !timed && !specs[f.SpecID()] {
			specs[f.SpecID()] = true
			if order, known := t.partitionOrder(f.SpecID(), columns); s.add(order, known, same) {
				until = max(until, last)
			}
		}
	}
	return all
}

const shuffledText = "table %s is or was sorted or partitioned by other columns than the key, which hides which row of a key was loaded last"

// checkLatest refuses a read of the row loaded last for each key if that cannot be told for some key.
func (t *table) checkLatest(ctx context.Context, reader *tableread.Reader, files []manifest.File, columns schema.Schema, key []string, loadedAt string) error {
	err := t.findShuffled(ctx, reader, files, columns, key, loadedAt, tableread.Sieve{})
	if errors.Is(err, errDoubt) {
		return errs.Hint(errs.Config(shuffledText, t.name),
			"Such a table needs the time of the load (Load.LoadedAt) and one row for a key in each load. "+
				"`Source.Scan with Scan.AsOf` reads it as it was before a compaction.")
	}
	return err
}

// checkLastWins refuses a read in which the last row of some key may not be the one that was loaded last.
func (t *table) checkLastWins(ctx context.Context, reader *tableread.Reader, files []manifest.File, columns schema.Schema, key []string, sieve tableread.Sieve) error {
	if len(key) == 0 {
		return nil
	}
	err := t.findShuffled(ctx, reader, files, columns, key, "", sieve)
	if errors.Is(err, errDoubt) {
		return errs.Hint(errs.Config(shuffledText, t.name), "Name the column that tells a key's newest row with Load.NewestBy.")
	}
	return err
}

// findShuffled returns errDoubt if sorting or compaction has hidden the last row of any key, among those that
// the sieve lets through. Both keep equal rows in order, and a time of the load tells loads apart, so
// this is rare, and only in tables that are sorted or partitioned by other columns than the key's.
func (t *table) findShuffled(ctx context.Context, reader *tableread.Reader, files []manifest.File, columns schema.Schema, key []string, loadedAt string, sieve tableread.Sieve) error {
	where := sieve.Where
	keyColumns := pick(columns, key)
	rank := withColumns(keyColumns, pick(columns, []string{loadedAt}))
	stretches := t.stretches(reader.Plan(files), columns, rank, loadedAt != "")
	if len(keyColumns) < len(key) || !slices.ContainsFunc(stretches, stretch.shuffled) {
		return nil
	}
	sorter := extsort.New(1, reader.Memory)
	defer sorter.Close() //nolint:errcheck // the file was only scratch
	c := &candidates{worker: sorter.Worker(), keyColumns: len(keyColumns), rankColumns: len(rank)}
	for number, s := range stretches {
		needed := rank
		for _, f := range s.moved {
			path, _ := keys.Locate(columns, f.Column)
			needed = withColumns(needed, columns[path.Places[0]:][:1])
		}
		if where != nil {
			needed = withColumns(needed, where.Columns())
		}
		marks, err := keys.NewSortKeys(needed, s.moved)
		if err != nil {
			return err
		}
		if sieve.Keys != nil {
			sieve.Paths = keys.LocateAll(needed, key)
		}
		for record, err := range reader.Sift(ctx, s.tasks, needed, sieve) {
			if err == nil && where != nil {
				record, err = where.Filter(record)
			}
			if err != nil {
				return err
			}
			if err := c.add(ctx, record, number, s.lost, marks); err != nil {
				return err
			}
		}
	}
	return findDoubt(ctx, sorter)
}

// candidates sorts rows by their key and load time. A record's value is the length of the key's part and the
// number of the row's stretch, in four bytes each, and then a mark that two rows share if they kept their order.
type candidates struct {
	worker                  *extsort.Worker
	keyColumns, rankColumns int
	key, rank               keys.Encoded
	chunks                  int
	rows                    uint64
}

func (c *candidates) add(ctx context.Context, record arrow.RecordBatch, stretch int, lost bool, marks *keys.SortKeys) error {
	columns := record.Columns()
	if err := errors.Join(c.key.Encode(columns[:c.keyColumns]), c.rank.Encode(columns[:c.rankColumns]), marks.Encode(columns)); err != nil {
		return err
	}
	var value []byte
	for row := range int(record.NumRows()) {
		value = binary.BigEndian.AppendUint32(value[:0], uint32(len(c.key.Key(row))))
		value = marks.Append(binary.BigEndian.AppendUint32(value, uint32(stretch)), row)
		if c.rows++; lost {
			value = binary.AppendUvarint(value, c.rows)
		}
		c.worker.Add(c.rank.Key(row), value)
	}
	c.chunks++
	return c.worker.EndChunk(ctx, c.chunks-1)
}

var errDoubt = errors.New("the last row of a key is in doubt")

// findDoubt returns errDoubt if the last rows of a key have one time, one stretch and different marks.
func findDoubt(ctx context.Context, candidates *extsort.Sorter) error {
	var lastRank, lastValue []byte
	doubt := false
	err := candidates.Merge(ctx, func(total int) int { return total }, func(_ context.Context, r extsort.Range) error {
		for rank, value := range r.Records {
			switch {
			case doubt && !bytes.HasPrefix(lastRank, rank[:binary.BigEndian.Uint32(value)]):
				return errDoubt
			case bytes.Equal(rank, lastRank) && bytes.HasPrefix(lastValue, value[:8]):
				doubt = doubt || !bytes.Equal(value, lastValue)
			default:
				doubt = false
			}
			lastRank, lastValue = append(lastRank[:0], rank...), append(lastValue[:0], value...)
		}
		return nil
	})
	if err == nil && doubt {
		return errDoubt
	}
	return err
}
