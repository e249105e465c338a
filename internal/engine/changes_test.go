package engine_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// logged is one row of a log of changes.
type logged struct {
	id                    int64
	text                  string
	deletes, keeps, moved bool
}

// changeLog is a source, and its reader, such as a database's log is.
type changeLog struct {
	batches  [][]logged
	position string
	// opened, if set, is told where the table left off.
	opened func(position string)
}

func (c *changeLog) Stat(context.Context) (rows.Stat, error) {
	return rows.Stat{Bytes: -1, Values: true, Key: []string{"id"}}, nil
}

func (c *changeLog) Open(_ context.Context, options rows.Options) (rows.Reader, error) {
	if c.opened != nil {
		c.opened(options.Position)
	}
	return c, nil
}

func (*changeLog) Columns() schema.Schema {
	return schema.Schema{{Name: "id", Type: schema.Type{Kind: schema.Long}}, {Name: "text", Type: schema.Type{Kind: schema.String}}}
}

func (*changeLog) Absent(schema.Schema) []rows.Absence      { return nil }
func (c *changeLog) Digest(context.Context) (string, error) { return c.position, nil }
func (*changeLog) Conventions() rows.Conventions            { return rows.Conventions{} }
func (*changeLog) Close() error                             { return nil }
func (*changeLog) HasDeletes() bool                         { return true }
func (c *changeLog) Position() string                       { return c.position }

func (c *changeLog) Read(ctx context.Context, target schema.Schema, sink rows.Sink) error {
	worker, builder := sink.Worker(), array.NewRecordBuilder(memory.DefaultAllocator, target.Arrow())
	for chunk, changes := range c.batches {
		batch := rows.Batch{Chunk: chunk, Lacks: []rows.Lack{{Path: []string{"text"}}}}
		for _, change := range changes {
			builder.Field(0).(*array.Int64Builder).Append(change.id)
			if change.keeps || change.deletes {
				builder.Field(1).AppendNull()
			} else {
				builder.Field(1).(*array.StringBuilder).Append(change.text)
			}
			if i := target.Index(rows.DeleteColumn.Name); i >= 0 {
				builder.Field(i).(*array.BooleanBuilder).Append(change.deletes)
			}
			batch.Lacks[0].Rows, batch.Moved = append(batch.Lacks[0].Rows, change.keeps), append(batch.Moved, change.moved)
		}
		batch.Record = builder.NewRecordBatch()
		if err := worker.Write(ctx, batch); err != nil {
			return err
		}
		if err := worker.EndChunk(ctx, chunk); err != nil {
			return err
		}
	}
	return nil
}

func sortedRows(rows []string) []string { return slices.Sorted(slices.Values(rows)) }

// randomChanges changes a table of so many keys, and returns the log of that.
func randomChanges(random *rand.Rand, table map[int64]string, keys int64, count int) (changes []logged) {
	for range count {
		id, other := random.Int64N(keys), random.Int64N(keys)
		old, exists := table[id]
		_, taken := table[other]
		switch choice := random.IntN(5); {
		case exists && choice == 0:
			delete(table, id)
			changes = append(changes, logged{id: id, deletes: true})
		case exists && choice == 1:
			changes = append(changes, logged{id: id, keeps: true})
		case exists && choice == 2 && !taken:
			delete(table, id)
			table[other] = old
			changes = append(changes, logged{id: id, deletes: true}, logged{id: other, keeps: true, moved: true})
		default:
			table[id] = strings.Repeat(strconv.Itoa(random.Int()), 3)
			changes = append(changes, logged{id: id, text: table[id]})
		}
	}
	return changes
}

func TestALogOfChangesEndsAsItsSource(t *testing.T) {
	// The larger log does not fit in the least memory, and is dealt into buckets.
	for _, size := range []int{10, 15_000} {
		l, random, table := newLake(t), rand.New(rand.NewPCG(uint64(size), 0)), map[int64]string{}
		for round := range 3 {
			log := &changeLog{position: strconv.Itoa(round)}
			for range 4 {
				log.batches = append(log.batches, randomChanges(random, table, int64(2*size), size))
			}
			_, err := l.try(lakeql.Load{Strategy: lakeql.Upsert, Writer: "log", Memory: 64 << 20}, rows.InputOf(log))
			require.NoError(t, err)
			var want []string
			for id := range maps.Keys(table) {
				want = append(want, fmt.Sprintf(`{"id":%d,"text":%q}`, id, table[id]))
			}
			require.True(t, slices.Equal(sortedRows(want), sortedRows(l.rows("t"))), "size %d, round %d", size, round)
		}
	}
}

func TestAPositionCommitsWithItsRows(t *testing.T) {
	for _, strategy := range []lakeql.Strategy{lakeql.Append, lakeql.FullLoad, lakeql.FullLoadAppend, lakeql.Upsert} {
		t.Run(string(strategy), func(t *testing.T) {
			l := newLake(t)
			load := lakeql.Load{Strategy: strategy, Writer: "log", AllowEmpty: true}
			run := func(log *changeLog, want string) (lakeql.Result, error) {
				result, err := l.try(load, rows.InputOf(log))
				position, positionErr := l.Position(t.Context(), "t", "log")
				require.NoError(t, positionErr)
				require.Equal(t, want, position)
				return result, err
			}
			oneRow := [][]logged{{{id: 1, text: "a"}}}
			for _, log := range []*changeLog{{position: "1"}, {position: "2", batches: oneRow}, {position: "3"}} {
				result, err := run(log, log.position)
				require.NoError(t, err)
				require.Equal(t, lakeql.Committed, result.Status)
			}
			_, err := l.Rollback(t.Context(), "t", lakeql.Rollback{})
			require.NoError(t, err)

			// Of two runs from one position, the later finds that the table has gone on.
			_, err = run(&changeLog{position: "5", batches: oneRow, opened: func(position string) {
				require.Equal(t, "2", position)
				_, err := run(&changeLog{position: "4", batches: oneRow}, "4")
				require.NoError(t, err)
			}}, "4")
			require.ErrorIs(t, err, lakeql.ErrConflict)
			if strategy == lakeql.Append || strategy == lakeql.Upsert {
				result, err := run(&changeLog{position: "4"}, "4")
				require.NoError(t, err)
				require.Equal(t, lakeql.NothingToDo, result.Status)
			}
		})
	}
}
