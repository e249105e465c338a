package txload

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/lakeqlgo/lakeql-go/internal/load"
	"github.com/lakeqlgo/lakeql-go/internal/sqlload"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// Maintain drops the abandoned pending tables of a table's schema, removes rows that are past their
// retention, and has the server reclaim their space.
func (s *Source) Maintain(ctx context.Context, table string, maintain lakeql.Maintain) (result lakeql.MaintainResult, err error) {
	defer s.public(&err)
	return load.Maintain(maintain, func(result *lakeql.MaintainResult) error { return s.maintain(ctx, table, maintain, result) })
}

func (s *Source) maintain(ctx context.Context, given string, maintain lakeql.Maintain, result *lakeql.MaintainResult) error {
	if err := load.NoEngine(maintain.Engine); err != nil {
		return err
	}
	load.NoteNoSnapshots(maintain, result)
	name, err := load.Resolve(s.dest, given)
	if err != nil {
		return err
	}
	// A first load that died has left a pending table, and no table.
	tables, missing := s.lookup(ctx, given)
	if missing != nil && !errors.Is(missing, lakeql.ErrNotFound) {
		return missing
	}
	result.Tables = []string{}
	aging := slices.DeleteFunc(slices.Clone(tables), func(t *table) bool { return !load.Ages(name, t.name) })
	if maintain.DeleteOlderThan > 0 && len(aging) > 0 {
		if err := s.dest.expire(ctx, aging, maintain, result); err != nil {
			return err
		}
	}
	if err := s.engine().DropAbandoned(ctx, name, maintain, result); err != nil || result.PendingDropped == 0 && missing != nil {
		return cmp.Or(err, missing)
	}
	for _, t := range tables {
		result.Tables = append(result.Tables, t.name.String())
		for _, statement := range s.dest.Dialect.Compact(t.name) {
			if err := s.engine().Upkeep(ctx, statement, maintain, result); err != nil {
				return err
			}
		}
	}
	return nil
}

// expire removes the rows that are older than maintain allows, from all tables in one transaction.
func (d *destination) expire(ctx context.Context, tables []*table, maintain lakeql.Maintain, result *lakeql.MaintainResult) error {
	old, counts := map[load.Name]string{}, map[load.Name]int64{}
	for _, t := range tables {
		from, err := d.sql.OlderThan(t.relation(), maintain.TimeColumn, result.Cutoff)
		if err == nil && maintain.DryRun {
			counts[t.name], err = t.log.Count(ctx, from)
		}
		if err != nil {
			return err
		}
		old[t.name] = "DELETE FROM " + from
		result.SQL = append(result.SQL, old[t.name])
	}
	if !maintain.DryRun {
		err := d.change(ctx, tables, func(t *table) (err error) {
			counts[t.name], err = t.log.Conn.Exec(ctx, sqlload.Statement{SQL: old[t.name]})
			return err
		})
		if err != nil {
			return err
		}
	}
	for _, count := range counts {
		result.RowsDeleted += count
	}
	return nil
}
