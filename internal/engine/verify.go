package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/engine/tally"
	"github.com/lakeqlgo/lakeql-go/internal/input/database"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/value/render"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

const (
	mostDifferences = 100
	// longestLabel is how much of a row without a key is shown.
	longestLabel = 80
)

// Verify compares tables of another source with their mirrors.
func (e Engine) Verify(ctx context.Context, from Engine, options lakeql.Verify) (comparisons []lakeql.Comparison, err error) {
	m, err := newMirrors(ctx, from, e, options.Tables, options.Schema, options.Shapes)
	if err != nil {
		return nil, err
	}
	all, err := from.roots(ctx)
	if err != nil {
		return nil, err
	}
	chosen, idle, err := m.choose(ctx, all)
	if len(idle) > 0 {
		return nil, noMatch(idle)
	}
	if err := cmp.Or(err, m.checkShapes(chosen)); err != nil {
		return nil, err
	}
	for _, table := range chosen {
		comparison, err := m.compare(ctx, from, table, options.Memory)
		if err != nil {
			return comparisons, err
		}
		comparison.Equal = len(comparison.Differences) == 0
		comparisons = append(comparisons, comparison)
	}
	return comparisons, nil
}

// roots returns the tables that are no part of another.
func (e Engine) roots(ctx context.Context) (names []database.Name, err error) {
	if publisher, ok := e.Driver.(database.Publisher); ok {
		return publisher.Roots(ctx)
	}
	tables, err := e.Driver.Tables(ctx, "")
	for _, name := range tables {
		names = append(names, database.Name{Schema: name.Schema, Table: name.Table})
	}
	slices.SortFunc(names, func(a, b database.Name) int { return cmp.Compare(a.String(), b.String()) })
	return names, err
}

// compare reads a table as a load into its mirror would, so that both have the same names and types.
func (m *mirrors) compare(ctx context.Context, from Engine, table database.Name, memory int64) (lakeql.Comparison, error) {
	c := lakeql.Comparison{From: table.String(), Differences: []lakeql.Difference{}}
	mirror, mark, shape, err := m.open(ctx, table)
	if err != nil {
		return c, err
	}
	state := mirror.State()
	c.Table = state.Name.String()
	if !state.Exists {
		c.Differences = append(c.Differences, lakeql.Difference{Kind: "missing_table", Key: c.Table})
		return c, nil
	}
	r, err := newRequest(shapedLoad(state.Name, shape, memory))
	if err != nil {
		return c, err
	}
	source, err := from.mirrored(ctx, table, mark.Version > 0)
	if err == nil {
		source, err = r.shape(source, state, nil)
	}
	if err != nil {
		return c, err
	}
	stat, err := source.Stat(ctx)
	if err != nil {
		return c, err
	}
	options := readerOptions(r.workers, r.Memory/inputShare)
	options.Known, options.Declared = state.Schema, r.declared().Names()
	reader, err := source.Open(ctx, options)
	if err != nil {
		return c, err
	}
	defer closeInput(reader)
	var columns schema.Schema
	for _, column := range reader.Columns() {
		if at := state.Schema.Index(column.Name); at >= 0 {
			columns = append(columns, state.Schema[at])
		} else {
			c.Differences = append(c.Differences, lakeql.Difference{Kind: "missing_column", Key: column.Name})
		}
	}
	if len(columns) == 0 {
		return c, nil
	}
	return c, compareRows(ctx, reader, mirror, labeller{columns, stat.Key}, r.Memory, &c)
}

// mirrored returns the rows that a table's mirror should have.
func (e Engine) mirrored(ctx context.Context, table database.Name, byLog bool) (rows.Source, error) {
	if publisher, ok := e.Driver.(database.Publisher); ok && byLog {
		return publisher.DescribeLogged(ctx, table)
	}
	o := origin{engine: e, from: lakeql.From{Table: driver.Name{Schema: table.Schema, Table: table.Table}.String()}}
	return o.describe(ctx)
}

func compareRows(ctx context.Context, source rows.Reader, mirror driver.Table, l labeller, memory int64, c *lakeql.Comparison) error {
	t := tally.New(memory / spoolShare)
	defer t.Close()
	if err := source.Read(ctx, l.columns, visit(func(b rows.Batch) error { return l.add(t, tally.Left, b.Record, b.Bad) })); err != nil {
		return err
	}
	c.Rows = t.Rows()
	result, err := mirror.Read(ctx, driver.Read{Columns: l.columns.Names(), Memory: memory / inputShare})
	if err != nil {
		return err
	}
	defer result.Release()
	for result.Next() {
		if err := l.add(t, tally.Right, result.RecordBatch(), nil); err != nil {
			return err
		}
	}
	if err := result.Err(); err != nil {
		return err
	}
	err = t.Differences(ctx, func(label string, left, right int64) {
		kind, count := "changed", &c.Changed
		if left > right {
			kind, count = "missing", &c.Missing
		} else if left < right {
			kind, count = "extra", &c.Extra
		}
		*count++
		if len(c.Differences) < mostDifferences {
			c.Differences = append(c.Differences, lakeql.Difference{Kind: kind, Key: label})
		}
	})
	slices.SortStableFunc(c.Differences, func(a, b lakeql.Difference) int { return cmp.Or(len(a.Key)-len(b.Key), cmp.Compare(a.Key, b.Key)) })
	return err
}

// labeller names rows by their key, or else by their first values.
type labeller struct {
	columns schema.Schema
	key     []string
}

func (l labeller) add(t *tally.Tally, side tally.Side, record arrow.RecordBatch, bad []rows.Bad) error {
	var places []int
	for _, name := range l.key {
		places = append(places, l.columns.Index(name))
	}
	keyed := len(places) > 0 && !slices.Contains(places, -1)
	unfit := map[int]bool{}
	for _, b := range bad {
		unfit[b.Row] = true
	}
	hasher := rowHasher{columns: record.Columns()}
	var entries tally.Entries
	var label []byte
	for row := range int(record.NumRows()) {
		hash := hasher.hash(row)
		if unfit[row] { // it has a value that the mirror cannot have
			hash.Lo++
		}
		if !keyed {
			entries.Add(hasher.text[:min(len(hasher.text)-1, longestLabel)], hash, hash)
			continue
		}
		label = label[:0]
		for _, place := range places {
			label = append(render.JSON(append(append(label, l.columns[place].Name...), '='), record.Column(place), row), ", "...)
		}
		entries.AddKeyed(label[:len(label)-2], hash)
	}
	return t.Add(side, &entries)
}
