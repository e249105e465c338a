package iceberg

import (
	"context"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/journal"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
)

// Last goes by the snapshots, which also show other engines' changes, and by the journal once they
// have expired.
func (t *table) Last(ctx context.Context) (ids []string, err error) {
	if t.meta == nil {
		return nil, nil
	}
	line, err := t.Lineage(ctx)
	if err != nil {
		return nil, err
	}
	for _, s := range line.Ancestors(line.Current) {
		if s.SameRows || s.Operation == "alter" {
			continue
		}
		for _, load := range s.Loads {
			ids = append(ids, load.ID)
		}
		return ids, nil
	}
	entry, err := readLatest(ctx, t, func(t *table) (*journal.Entry, error) { return t.journal.Newest(ctx) })
	if entry == nil {
		return nil, t.named(err)
	}
	return []string{entry.ID}, nil
}

func (t *table) KeySetter(ctx context.Context) (*driver.CommitRecord, error) {
	entry, err := readLatest(ctx, t, func(t *table) (*journal.Entry, error) { return t.journal.KeySetter(ctx) })
	if entry == nil {
		return nil, t.named(err)
	}
	return &entry.CommitRecord, nil
}
