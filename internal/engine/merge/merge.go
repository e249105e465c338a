// Package merge works out what a keyed load does when that depends on more than the order of its rows:
// some of them delete, lack cells or are late, or the table keeps every version. The result is always a
// plain change for the driver: remove the rows with these keys, and add these rows.
//
// The input is marked on its way to the spool. A Round then reads the table's old rows for its keys, and
// folds old and new rows key by key, in buckets that fit in memory.
package merge

import (
	"slices"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/rows/keys"
	"github.com/lakeqlgo/lakeql-go/internal/value/condition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// The columns of a table that keeps every version.
const (
	ValidFrom = "_valid_from"
	ValidTo   = "_valid_to"
)

// Config says how rows combine. Its names are those of Columns.
type Config struct {
	// Columns are the table's after the load.
	Columns schema.Schema
	Key     []string
	// NewestBy, if set, orders the rows of a key before their place in the input does.
	NewestBy string
	// Partial makes the cells in rows.Batch.Lacks keep their values.
	Partial bool
	// Omitted are the columns that every row lacks, as the load leaves them out.
	Omitted []rows.Lack
	// Defaults has an array of one value for each column that gets that when there is none to keep.
	Defaults map[string]arrow.Array
	// Changes means that the input fills rows.DeleteColumn. DeletedWhen, if set, marks rows too.
	Changes     bool
	DeletedWhen *condition.Bound
	// History is nil unless the table keeps every version.
	History *History

	Workers int
	Memory  int64
	// ReadMemory is for the driver to read the old rows with. By then the input is read, and nothing is being written.
	ReadMemory int64
}

// History is how a table keeps every version.
type History struct {
	// CloseMissing ends the version of each key that the input lacks.
	CloseMissing bool
	// Stamped are the places of the columns that have the time of the load in a new version.
	Stamped []int
}

// After rows.DeleteColumn, a spooled row has a bit for each cell that it lacks, and the key that it had
// before it moved. Either may be empty.
var marks = schema.Schema{
	rows.DeleteColumn,
	{Name: "_lakeql_lacks", Type: schema.Type{Kind: schema.Binary}},
	{Name: "_lakeql_former", Type: schema.Type{Kind: schema.Binary}},
}

// The places of the marks, after those of the columns.
const (
	deleteMark = iota
	lacksMark
	formerMark
)

// IsMark reports whether a spooled column is none of the table's.
func IsMark(name string) bool {
	return slices.ContainsFunc(marks, func(f schema.Field) bool { return f.Name == name })
}

// Merge is the rules of one load, and what it has learned of its input.
type Merge struct {
	Config
	key keys.Paths
	// order has the path of NewestBy, or none.
	order keys.Paths
	// cells has those of the columns, and all has their fields too.
	cells, all []*cell

	deletes atomic.Bool
	moves   moves
}

// New returns the Merge of one reading of an input.
func New(config Config) *Merge {
	m := &Merge{Config: config, key: keys.LocateAll(config.Columns, config.Key)}
	if config.NewestBy != "" {
		m.order = keys.LocateAll(config.Columns, []string{config.NewestBy})
	}
	m.cells = m.newCells(nil, config.Columns)
	return m
}

// Spooled returns the columns that go through the checks and into the spool.
func (m *Merge) Spooled() schema.Schema { return slices.Concat(m.Columns, marks) }

// Lacked reports whether a row that does not delete has lacked a column.
func (m *Merge) Lacked(column string) bool { return m.cells[m.Columns.Index(column)].lacked.Load() }

// keeps reports whether any cell is to keep its value.
func (m *Merge) keeps() bool { return m.Partial && slices.ContainsFunc(m.cells, (*cell).incomplete) }

// decisive returns the paths that even a row which deletes must have.
func (m *Merge) decisive() keys.Paths { return slices.Concat(m.key, m.order) }

func (m *Merge) holdsDecisive(column string) bool {
	return slices.ContainsFunc(m.decisive(), func(p keys.Path) bool { return p.Names[0] == column })
}
