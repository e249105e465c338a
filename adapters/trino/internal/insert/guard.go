package insert

import (
	"context"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/dialect"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/datafile"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
)

// guard counts the rows on their way, and looks at their partitions, as Trino would not.
type guard struct {
	// hive holds the places of Hive's partition columns.
	hive      []int
	partition func(arrow.RecordBatch) ([]arrow.Array, error)
	limit     int

	rows atomic.Int64
	mu   sync.Mutex
	seen map[string]bool
}

func newGuard(plan driver.Plan) *guard {
	g := &guard{limit: plan.MaxPartitions, seen: map[string]bool{}}
	for _, change := range plan.Changes {
		for _, name := range change.Table.(*Table).redefine(change).Properties.Texts("partitioned_by") {
			if i := plan.Columns.Index(name); i >= 0 {
				g.hive = append(g.hive, i)
			}
		}
	}
	if first := plan.Changes[0]; first.Add && g.limit > 0 {
		g.partition = datafile.BySpec(first.Partitioning, plan.Columns)
	}
	return g
}

func (g *guard) check(record arrow.RecordBatch) error {
	g.rows.Add(record.NumRows())
	for _, i := range g.hive {
		if err := dialect.CheckHivePartition(record.ColumnName(i), record.Column(i)); err != nil {
			return err
		}
	}
	if g.partition == nil {
		return nil
	}
	values, err := g.partition(record)
	if err != nil {
		return err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	var key []byte
	for row := range int(record.NumRows()) {
		key = key[:0]
		for _, column := range values {
			if start := len(key); column.IsValid(row) {
				key = dialect.AppendText(key, column, row)
				key = strconv.AppendInt(append(key, ':'), int64(len(key)-start), 10)
			}
			key = append(key, '/')
		}
		if g.seen[string(key)] = true; len(g.seen) > g.limit {
			return errs.Hint(errs.Validation("the input has more than %d partitions", g.limit), "Partition more coarsely, or raise Load.MaxPartitions.")
		}
	}
	return nil
}

type guarded struct {
	rows.Worker
	guard *guard
}

func (w guarded) Write(ctx context.Context, batch rows.Batch) error {
	if err := w.guard.check(batch.Record); err != nil {
		return err
	}
	return w.Worker.Write(ctx, batch)
}
