package iceberg

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	itable "github.com/apache/iceberg-go/table"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/manifest"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/tableread"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/datafile/extsort"
	"github.com/lakeqlgo/lakeql-go/internal/rows/keys"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// stretch is neighbouring files of a read. Rows of different stretches are in load order. Within one,
// sorting may have swapped those that differ in the fields of moved, or any two if lost is set.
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

// stretches divides a read of these columns, for rows that have equal values of same. The files of a load
// make one. A compaction may have taken only a part of a sorted load, so all from there to its files make one too.
func (t *table) stretches(tasks []tableread.Task, columns, same schema.Schema) (all []stretch) {
	var compacted int64
	for _, task := range tasks {
		if task.Data.FileSequence != task.Data.Sequence {
			compacted = task.Data.Sequence
		}
	}
	var seen map[int]bool // the orders of the last stretch
	for i, task := range tasks {
		if i == 0 || task.Data.Sequence != tasks[i-1].Data.Sequence && (task.Data.Sequence > compacted || !all[len(all)-1].shuffled()) {
			all, seen = append(all, stretch{}), map[int]bool{}
		}
		s := &all[len(all)-1]
		s.tasks = append(s.tasks, task)
		for _, stored := range t.ordersBehind(task.Data) {
			if seen[stored.OrderID()] {
				continue
			}
			order, known := orderOver(stored, columns)
			s.lost, seen[stored.OrderID()] = s.lost || !known, true
			s.moved = append(s.moved, slices.DeleteFunc(order, func(f partition.SortField) bool { return same.Index(f.Column) >= 0 })...)
		}
	}
	return all
}

// checkUnshuffled refuses a read of the row loaded last for each key if sorting has hidden which that is
// for any key. The sort keeps equal rows in order, and a time of the load tells loads apart, so few reads
// are refused, and only of tables that are sorted by other columns than the key's.
func (t *table) checkUnshuffled(ctx context.Context, reader *tableread.Reader, tasks []tableread.Task, columns schema.Schema, key []string, loadedAt string) error {
	keyColumns := pick(columns, key)
	rank := withColumns(keyColumns, pick(columns, []string{loadedAt}))
	stretches := t.stretches(tasks, columns, rank)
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
		marks, err := keys.NewSortKeys(needed, s.moved)
		if err != nil {
			return err
		}
		for record, err := range reader.Read(ctx, s.tasks, needed) {
			if err != nil {
				return err
			}
			if err := c.add(ctx, record, number, s.lost, marks); err != nil {
				return err
			}
		}
	}
	err := findDoubt(ctx, sorter)
	if errors.Is(err, errDoubt) {
		return errs.Hint(errs.Config("table %s is or was sorted by other columns than the key, which hides which row of a key was loaded last", t.name),
			"Such a table needs the time of the load (Load.LoadedAt) and one row for a key in each load; or load it with Load.Strategy upsert. "+
				"`Source.Scan with Scan.AsOf` reads it as it was before a compaction.")
	}
	return err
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
