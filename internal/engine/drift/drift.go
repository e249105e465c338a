// Package drift finds the types that a table needs for an input whose own have changed: wider ones for the
// values that do not fit, and real ones for the columns that have had only nulls.
package drift

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/engine/shaping"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/value/convert"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// ErrMisfit ends a Read of a watched input that had values for which Types now has wider types.
var ErrMisfit = errors.New("some values need other types")

// Config is what a load says about its input.
type Config struct {
	// Declared names the columns whose types the user has stated, and Key those that are never to gain fractions.
	Declared, Key []string
	// Order names a column whose values are compared, and which so never becomes a string.
	Order string
	// Strings names the columns that are strings by an earlier load's choice.
	Strings []string
	// Repeatable means that the input can be read again. Otherwise its own types decide, and not its values.
	Repeatable bool
	Memory     int64
}

// Drift follows one open input against one version of a table. Its paths spell out the elements of lists
// and the values of maps.
type Drift struct {
	Config
	table driver.Table
	// blank holds the paths of the string fields that may have had only nulls, and vacant what is known of that.
	blank  []string
	vacant map[string]vacancy
	// ladders are those of the fields that have had a misfit.
	ladders map[string]*ladder

	mu      sync.Mutex
	misfits map[string][]schema.Type
	stopped bool
}

// New looks at the table's first rows.
func New(ctx context.Context, table driver.Table, config Config) (*Drift, error) {
	d := &Drift{Config: config, table: table, vacant: map[string]vacancy{}, ladders: map[string]*ladder{}, misfits: map[string][]schema.Type{}}
	return d, d.findBlanks(ctx)
}

// Known returns the known columns with no type for the fields that may have had only nulls, so that the input
// infers theirs.
func (d *Drift) Known(known schema.Schema) schema.Schema {
	if !d.Repeatable {
		return known
	}
	known = known.Clone()
	for _, path := range d.blank {
		driver.FieldAt(known, path).Type = schema.Type{}
	}
	return known
}

// Watch returns an input that stops sending rows at the first misfit which a wider type would hold. It then
// reads on for the others, and ends with ErrMisfit.
func (d *Drift) Watch(source rows.Source) rows.Source {
	return shaping.Source(source, shaping.Config{Watch: d.note, Finish: func(shaping.Input) error {
		if len(d.misfits) > 0 {
			return ErrMisfit
		}
		return nil
	}})
}

// Stop makes further misfits bad rows.
func (d *Drift) Stop() { d.stopped = true }

func (d *Drift) note(batch rows.Batch) (fits bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for i, bad := range batch.Bad {
		batch.Bad[i].Wider = nil
		if bad.Wider != nil && d.Repeatable && !d.stopped {
			d.need(bad.Wider.Name, bad.Wider.Type)
		}
	}
	return len(d.misfits) == 0
}

func (d *Drift) need(path string, wider schema.Type) {
	f := driver.FieldAt(d.table.State().Schema, path)
	if f == nil || wider.Kind == schema.String && !d.mayBeText(path, f.Type) {
		return
	}
	if f.Type.Kind != schema.String && !slices.ContainsFunc(d.misfits[path], wider.Equal) {
		d.misfits[path] = append(d.misfits[path], wider)
	}
}

// Types returns the fields that are to change, by what is known of the input so far.
func (d *Drift) Types(ctx context.Context, reader rows.Reader) (map[string]schema.Type, error) {
	columns := reader.Columns()
	if typed, ok := reader.(rows.TypedReader); ok && !d.Repeatable {
		columns = typed.Own()
		d.compare(columns)
	}
	types, err := d.firstTypes(ctx, columns)
	if err != nil {
		return nil, err
	}
	for path, needs := range d.misfits {
		if err := d.climb(ctx, path, needs); err != nil {
			return nil, err
		}
	}
	clear(d.misfits)
	for path, ladder := range d.ladders {
		types[path] = ladder.current
	}
	for _, outer := range slices.Collect(maps.Keys(types)) {
		maps.DeleteFunc(types, func(path string, _ schema.Type) bool { return d.within(path, outer) })
	}
	return types, nil
}

// within reports whether a path leads to a part of the table's field at outer.
func (d *Drift) within(path, outer string) bool {
	return slices.ContainsFunc(leaves(d.table.State().Schema), func(l leaf) bool {
		at := slices.Index(l.way, outer)
		return at >= 0 && slices.Contains(l.way[at+1:], path)
	})
}

// compare notes the fields whose type in the input may have values that the table's does not hold. Text is
// read as the table's type, and is also the type of a field that has had only nulls.
func (d *Drift) compare(own schema.Schema) {
	table := d.table.State().Schema
	for _, l := range leaves(table) {
		for _, path := range l.way {
			have, f := driver.FieldAt(table, path).Type, driver.FieldAt(own, path)
			switch {
			case f == nil || f.Type.Kind == schema.String || named(d.Declared, l.way[0]):
			case f.Type.Kind == have.Kind && have.Nested(), convert.Widens(f.Type, have), takes(have, f.Type):
			default:
				d.need(path, f.Type)
			}
		}
	}
}

// leaf is a field that is not nested. Way has its column's name, and then the path of each field down to it.
type leaf struct {
	schema.Type
	way []string
}

func (l leaf) path() string { return l.way[len(l.way)-1] }

func leaves(fields schema.Schema, way ...string) (all []leaf) {
	for _, f := range fields {
		path := f.Name
		if len(way) > 0 {
			path = way[len(way)-1] + "." + f.Name
		}
		here := append(slices.Clip(way), path)
		if f.Type.Nested() {
			all = append(all, leaves(f.Type.Fields, here...)...)
		} else {
			all = append(all, leaf{f.Type, here})
		}
	}
	return all
}

func named(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return schema.SameName(other, name) })
}
