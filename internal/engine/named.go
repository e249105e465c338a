package engine

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/base/fold"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/engine/shaping"
	"github.com/lakeqlgo/lakeql-go/internal/rows/mapping"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// checkNamed looks for slips of the pen: options that name a column which the input turned out not to have.
// Where columns may come and go, that is only a notice.
func (r request) checkNamed(input shaping.Input, table driver.State) error {
	lacks := func(path string) bool { return !input.Mapping.Met(path) && driver.FieldAt(input.Columns, path) == nil }
	lacksBoth := func(from string) bool {
		to := r.Renames[from]
		return !input.Mapping.Renamed(from) && lacks(to) && lacks(from[:strings.LastIndexByte(from, '.')+1]+to)
	}
	for _, option := range []struct {
		name    string
		paths   []string
		missing func(path string) bool
	}{
		{"Load.Renames", slices.Sorted(maps.Keys(r.Renames)), lacksBoth},
		{"Load.Select", r.Select, lacks}, {"Load.Exclude", r.Exclude, lacks}, {"Load.Units", slices.Sorted(maps.Keys(r.Units)), lacks},
	} {
		for _, path := range option.paths {
			if input.Mapping == nil || !option.missing(path) {
				continue
			}
			if err := r.reportMissing(option.name, path, input, table); err != nil {
				return err
			}
		}
	}
	for name, before := range r.remembered(table).With(driver.Shaping{}).Units {
		for other, now := range r.Units {
			if fold.Same(other, name) && now != "" && now != before {
				input.Notice(fmt.Sprintf("earlier loads read column %s with the unit %s; their numbers are not converted", errs.Quote(name), errs.Quote(before)))
			}
		}
	}
	return nil
}

func (r request) reportMissing(option, path string, input shaping.Input, table driver.State) error {
	missing := fmt.Sprintf("%s names column %s, which the input does not have", option, errs.Quote(path))
	if meant := meantBy(path, input); meant != "" {
		return errs.Hint(errs.Config("%s", missing), "The load has %s. The options go by the new names.", errs.Quote(meant))
	}
	if len(r.kept(table)) == 0 && !r.Evolve && r.Writer == "" {
		return errs.Hint(errs.Config("%s", missing), "Check its spelling. The load has %s.", errs.Columns(input.Columns.Names()))
	}
	input.Notice(missing)
	return nil
}

// meantBy returns the loaded field of which path is the old name or another spelling, or "".
func meantBy(path string, input shaping.Input) string {
	bare := func(name string) string { return fold.Name(strings.ReplaceAll(mapping.Snake(name), "_", "")) }
	renamed := input.Mapping.Name(path)
	for _, other := range pathsOf(schema.Type{Kind: schema.Struct, Fields: input.Columns}, "") {
		if bare(other) == bare(path) || fold.Same(other, renamed) {
			return other
		}
	}
	return ""
}

// pathsOf returns the paths of the struct fields within a type.
func pathsOf(t schema.Type, prefix string) (paths []string) {
	for _, f := range t.Fields {
		if t.Kind == schema.Struct {
			paths = append(append(paths, prefix+f.Name), pathsOf(f.Type, prefix+f.Name+".")...)
		} else {
			paths = append(paths, pathsOf(f.Type, prefix)...)
		}
	}
	return paths
}

func isNumber(t schema.Type) bool {
	return slices.Contains([]schema.Kind{schema.Int, schema.Long, schema.Float, schema.Double, schema.Decimal}, t.Kind)
}
