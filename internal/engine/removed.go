package engine

import (
	"context"
	"errors"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/engine/merge"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/rows/keys"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// partitionSet is the sink of a dry run that replaces partitions. It keeps the partitions of the rows.
type partitionSet struct {
	rows.Discard
	spec partition.Spec
	set  *keys.Set
	// sources are the columns that the partitions are computed from, and columns those of the batches.
	sources, columns schema.Schema
}

func newPartitionSet(change driver.Change, memory int64) *partitionSet {
	p := &partitionSet{spec: change.Partitioning, columns: change.Schema, set: keys.NewSet(make(schema.Schema, len(change.Partitioning)), memory)}
	for _, field := range p.spec {
		if p.sources.Index(field.Column) < 0 {
			p.sources = append(p.sources, p.columns[p.columns.Index(field.Column)])
		}
	}
	return p
}

func (p *partitionSet) Worker() rows.Worker { return p }

func (p *partitionSet) Write(_ context.Context, batch rows.Batch) error {
	values, err := p.values(p.columns, batch.Record)
	if err != nil {
		return err
	}
	return p.set.Add(values)
}

func (p *partitionSet) values(columns schema.Schema, record arrow.RecordBatch) ([]arrow.Array, error) {
	values := make([]arrow.Array, len(p.spec))
	for i, field := range p.spec {
		var err error
		values[i], err = field.Apply(record.Column(columns.Index(field.Column)))
		if err != nil {
			return nil, err
		}
	}
	return values, nil
}

// wouldRemove counts, for a dry run, the rows that a change takes out of its table.
func (l *loader) wouldRemove(ctx context.Context, s *writeStage, change driver.Change) (int64, error) {
	if !change.Table.State().Exists || change.Remove == driver.RemoveNothing {
		return 0, nil
	}
	if change.Remove == driver.RemoveAll {
		return change.Table.Rows(ctx)
	}
	read := merge.Reading{Memory: l.Memory / inputShare}
	if p := s.partitions; p != nil {
		read.Columns = p.sources
		return countIn(ctx, change.Table, read, p.set, func(record arrow.RecordBatch) ([]arrow.Array, error) { return p.values(p.sources, record) })
	}
	read.Columns, read.Key, read.Keys = keys.LocateAll(change.Schema, change.Key).Only(change.Schema), change.Key, s.plan.Keys
	key := keys.LocateAll(read.Columns, change.Key)
	return countIn(ctx, change.Table, read, s.plan.Keys, func(record arrow.RecordBatch) ([]arrow.Array, error) { return key.Values(record.Columns()), nil })
}

// countIn counts the rows of a table whose values are in a set.
func countIn(ctx context.Context, table driver.Table, read merge.Reading, set *keys.Set, valuesOf func(arrow.RecordBatch) ([]arrow.Array, error)) (_ int64, err error) {
	probe := set.NewProbe()
	defer func() { err = errors.Join(err, probe.Close()) }()
	var first uint64
	err = read.From(ctx, table, func(record arrow.RecordBatch) error {
		values, err := valuesOf(record)
		if err != nil {
			return err
		}
		err = probe.Add(values, first)
		first += uint64(record.NumRows())
		return err
	})
	if err != nil {
		return 0, err
	}
	hits, err := probe.Hits(ctx)
	return int64(hits.GetCardinality()), err
}
