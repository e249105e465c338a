package records

import (
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/base/fold"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
)

// Units has the unit of each field that counts a duration, by its folded path. A table keeps only
// the counts, so all files and all loads must have the same units.
type Units struct {
	mu    sync.Mutex
	units map[string]unit
}

type unit struct{ name, file string }

// Note takes in a file's [Durations], and refuses those that differ from an earlier file's or load's.
func (d *Units) Note(file string, units map[string]string, options rows.Options) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	remembered, _ := url.ParseQuery(options.Conventions.Durations) // what does not parse counts as not set
	for _, path := range slices.Sorted(maps.Keys(units)) {
		key := fold.Name(path)
		earlier, ok := d.units[key]
		column, _, _ := strings.Cut(path, ".")
		if !ok && options.Table != "" && max(options.Known.Index(column), options.Known.Index(path)) >= 0 {
			earlier = unit{remembered.Get(key), "the table's earlier loads"}
		}
		if earlier.name != "" && earlier.name != units[path] {
			return errs.Hint(errs.Validation("%s: column %s counts its durations in %s, and %s in %s", file, errs.Quote(path), units[path], earlier.file, earlier.name),
				"A table keeps only the counts. Write the input again with durations in %s, or load it into another table.", earlier.name)
		}
		if d.units == nil {
			d.units = map[string]unit{}
		}
		if !ok {
			d.units[key] = unit{units[path], file}
		}
	}
	return nil
}

// With is [rows.Conventions.Durations] for a table that remembers these, or "" if the input has none.
func (d *Units) With(remembered string) string {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.units) == 0 {
		return ""
	}
	all, _ := url.ParseQuery(remembered) // what does not parse counts as not set
	for key, unit := range d.units {
		all.Set(key, unit.name)
	}
	return all.Encode()
}
