package engine

import (
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/base/fold"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/engine/shaping"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/rows/mapping"
	"github.com/lakeqlgo/lakeql-go/internal/value/condition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// shape returns the input as the load's options and the table's remembered ones shape it. The columns
// in keep stay readable even if they are left out.
func (r request) shape(source rows.Source, table driver.State, keep []string) (rows.Source, error) {
	s := r.remembered(table).With(r.ownShaping())
	if s.Version > driver.ShapingVersion {
		return nil, errs.Hint(errs.Unsupported("a newer lakeql has stored how the inputs of %s are shaped", table.Name), "Upgrade lakeql.")
	}
	twins := mapping.Twins(r.kept(table), table.Checkpoint.Conventions.Twins)
	if !s.SnakeCase && len(s.Renames)+len(s.Units)+len(twins)+len(r.Select)+len(r.Exclude)+len(r.Set) == 0 && r.FileColumn == "" && r.Where == "" {
		return source, nil
	}
	config := shaping.Config{
		Rules: mapping.Rules{Select: r.Select, Exclude: r.Exclude, Renames: s.Renames, Units: s.Units, SnakeCase: s.SnakeCase, Twins: twins, Keep: keep},
		Set:   r.Set, FileColumn: r.FileColumn, Deletes: r.deletedWhen,
		Finish: func(input shaping.Input) error { return r.checkNamed(input, table) },
	}
	if err := r.checkShaping(table, keep); err != nil {
		return nil, err
	}
	if r.Where != "" {
		var err error
		config.Where, err = condition.Parse(r.Where)
		if err != nil {
			return nil, fmt.Errorf("in Load.Where: %w", err)
		}
	}
	return shaping.Source(source, config), nil
}

// remembered returns what the table's earlier loads have left for this one, or nil.
func (r request) remembered(table driver.State) *driver.Shaping {
	if r.ResetSchema {
		return nil
	}
	return table.Checkpoint.Shaping
}

func (r request) ownShaping() driver.Shaping {
	own := driver.Shaping{Renames: r.Renames, SnakeCase: r.SnakeCase, Units: r.Units}
	for name, t := range r.Types {
		if t.Kind == schema.String {
			own.Strings = append(own.Strings, name)
		}
	}
	return own
}

// shaping returns what the table is to remember, or nil if that stays as it is.
func (r request) shaping(table driver.State) *driver.Shaping {
	next := r.remembered(table).With(r.ownShaping())
	if next.Equal(table.Checkpoint.Shaping.With(driver.Shaping{})) {
		return nil
	}
	return &next
}

// shapeIdentity spells the options that the table does not remember, for a load's variant: those that make
// other records, and those that read the same records in another way.
func (r request) shapeIdentity() (selection, reading []string) {
	for name, text := range r.Set {
		selection = append(selection, fmt.Sprintf("set %q %q", fold.Name(name), text))
	}
	if where, err := condition.Parse(r.Where); err == nil && r.Where != "" {
		selection = append(selection, "where "+where.String())
	}
	for _, name := range r.Select {
		reading = append(reading, fmt.Sprintf("select %q", fold.Name(name)))
	}
	for _, name := range r.Exclude {
		reading = append(reading, fmt.Sprintf("exclude %q", fold.Name(name)))
	}
	if r.FileColumn != "" {
		reading = append(reading, fmt.Sprintf("file-column %q", fold.Name(r.FileColumn)))
	}
	return selection, reading
}

// withFileNames returns an input's selection with the names of its files, if the rows have those. It leaves
// their folders out, so that the place from which a load is run does not count.
func (r request) withFileNames(selection string, reader rows.Reader) string {
	files, ok := reader.(rows.FileReader)
	if !ok || r.FileColumn == "" {
		return selection
	}
	parts := []string{selection}
	for _, file := range files.Files() {
		parts = append(parts, path.Base(filepath.ToSlash(file.Location)))
	}
	return digestOf(parts...)
}

// spellings returns the ways to ask for the load's renames and units, of which the first is its own: since the
// table remembers them, a rerun may leave them out or repeat them.
func (r request) spellings(table driver.State) [][]string {
	known := r.remembered(table).With(driver.Shaping{})
	own, old := spell(r.ownShaping()), spell(known)
	fresh := slices.DeleteFunc(slices.Clone(own), func(part string) bool { return slices.Contains(old, part) })
	return [][]string{own, fresh, spell(known.With(r.ownShaping()))}
}

func spell(s driver.Shaping) (parts []string) {
	for from, to := range s.Renames {
		parts = append(parts, fmt.Sprintf("rename %q %q", fold.Name(from), fold.Name(to)))
	}
	for name, unit := range s.Units {
		parts = append(parts, fmt.Sprintf("unit %q %q", fold.Name(name), unit))
	}
	if s.SnakeCase {
		parts = append(parts, "snake-case")
	}
	return parts
}

// checkShaping refuses options that no input can satisfy.
func (r request) checkShaping(table driver.State, keep []string) error {
	added := slices.Sorted(maps.Keys(r.Set))
	if r.FileColumn != "" {
		added = append(added, r.FileColumn)
	}
	renamed := slices.Sorted(maps.Keys(r.Renames))
	names := slices.Concat(r.Select, r.Exclude, added, renamed, slices.Collect(maps.Values(r.Renames)), slices.Collect(maps.Keys(r.Units)))
	if slices.ContainsFunc(names, func(name string) bool { return strings.TrimSpace(name) == "" }) {
		return errs.Config("Load.Select, Load.Exclude, Load.Renames, Load.Set, Load.FileColumn and Load.Units need names that are not empty")
	}
	if name := repeated(added); name != "" {
		return errs.Config("Load.Set and Load.FileColumn fill column %s twice", errs.Quote(name))
	}
	if name := repeated(renamed); name != "" {
		return errs.Config("Load.Renames has column %s twice", errs.Quote(name))
	}
	omissions := mapping.New(mapping.Rules{Select: r.Select, Exclude: r.Exclude})
	for _, name := range keep {
		if !omissions.Loads(name) && r.kept(table).Index(name) >= 0 {
			return errs.Hint(errs.Config("column %s is left out, but %s has it and a condition needs it", errs.Quote(name), table.Name),
				"Load the column, or remove it with `Source.Alter %s with Alter.Drop %s`.", r.Table, errs.Quote(name))
		}
	}
	return r.checkUnits(table)
}

func repeated(names []string) string {
	for i, name := range names {
		if slices.ContainsFunc(names[:i], func(other string) bool { return fold.Same(other, name) }) {
			return name
		}
	}
	return ""
}

func (r request) checkUnits(table driver.State) error {
	known, err := r.known(table)
	if err != nil {
		return err
	}
	for name, unit := range r.Units {
		if strings.ContainsFunc(unit, unicode.IsDigit) || unit != strings.Trim(unit, " \t+-,()") || unit == "." {
			return errs.Config("Load.Units: %s is no unit, as %q and %q are", errs.Quote(unit), "$", "%")
		}
		if f := driver.FieldAt(known, name); f != nil && unit != "" && !isNumber(f.Type) {
			return errs.Hint(errs.Config("column %s is a %s, and only a number has a unit", errs.Quote(name), f.Type),
				"Load all the rows again with Load.Strategy full_load Load.ResetSchema, or into a new table.")
		}
	}
	return nil
}
