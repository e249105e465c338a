package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/input/database"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

const (
	mirrorVersion = 1
	mirrorWriter  = "replicate"
)

// mirrorMark is the position that a mirror commits. Its JSON is a stored format.
type mirrorMark struct {
	Version int          `json:"version"`
	From    string       `json:"from"`
	Shape   lakeql.Shape `json:"shape,omitzero"`
	// Log is the source's own.
	Log string `json:"log"`
}

func (m mirrorMark) String() string {
	text, _ := json.Marshal(m) // strings, and types that are text
	return string(text)
}

// markOf returns a table's mark, whose Version is 0 if it has none.
func markOf(table driver.State) (mark mirrorMark, err error) {
	stored := table.Checkpoint.Positions[mirrorWriter]
	if stored != "" && (json.Unmarshal([]byte(stored), &mark) != nil || mark.Version != mirrorVersion) {
		return mark, errs.Hint(errs.Unsupported("%s was mirrored by a newer lakeql", table.Name), "Upgrade lakeql.")
	}
	return mark, nil
}

// pattern stands for some tables.
type pattern struct {
	text          string
	schema, table *regexp.Regexp
}

func (p pattern) matches(name database.Name) bool {
	return p.schema.MatchString(name.Schema) && p.table.MatchString(name.Table) && !strings.HasPrefix(name.Table, driver.Reserved)
}

func (e Engine) patterns(ctx context.Context, texts []string) (patterns []pattern, err error) {
	compile := func(part string) *regexp.Regexp {
		return regexp.MustCompile("(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(part), `\*`, ".*") + "$")
	}
	for _, text := range texts {
		name, err := driver.ParseName(strings.TrimSpace(text))
		if err != nil {
			return nil, err
		}
		if name.Schema == "" {
			probe, err := e.Driver.Resolve(ctx, driver.Name{Table: probeTable})
			if err != nil {
				return nil, err
			}
			name.Schema = probe.Schema
		}
		patterns = append(patterns, pattern{text, compile(name.Schema), compile(name.Table)})
	}
	return patterns, nil
}

// probeTable is the name of a table that nobody has.
const probeTable = "lakeql_probe_of_a_schema"

// location says where a schema's tables are, with no secret.
func (e Engine) location(ctx context.Context, schema string) (string, error) {
	name, err := e.Driver.Resolve(ctx, driver.Name{Schema: schema, Table: probeTable})
	if err != nil {
		return "", err
	}
	table, err := e.Driver.Open(ctx, name)
	if err != nil {
		return "", err
	}
	return table.State().Location + " " + name.String(), nil
}

// mirrors pairs the tables of one source with their mirrors in another.
type mirrors struct {
	to     Engine
	schema string
	tables []pattern
	// shaped has the keys of shapes, names before patterns.
	shaped []pattern
	shapes map[string]lakeql.Shape
}

func newMirrors(ctx context.Context, from, to Engine, tables []string, schema string, shapes map[string]lakeql.Shape) (*mirrors, error) {
	if len(tables) == 0 {
		return nil, errs.Config("name the tables with Replicate.Tables, such as 'public.*'")
	}
	keys := slices.SortedFunc(maps.Keys(shapes), func(a, b string) int {
		return cmp.Or(strings.Count(a, "*")-strings.Count(b, "*"), len(b)-len(a), strings.Compare(a, b))
	})
	all, err := from.patterns(ctx, slices.Concat(tables, keys))
	if err != nil {
		return nil, err
	}
	return &mirrors{to: to, schema: schema, tables: all[:len(tables)], shaped: all[len(tables):], shapes: shapes}, nil
}

// choose returns the tables that the patterns name, and the patterns that name none.
func (m *mirrors) choose(ctx context.Context, all []database.Name) (chosen []database.Name, idle []string, err error) {
	taken := map[driver.Name]database.Name{}
	for _, name := range all {
		if !slices.ContainsFunc(m.tables, func(p pattern) bool { return p.matches(name) }) {
			continue
		}
		mirror, err := m.name(ctx, name)
		if err != nil {
			return nil, nil, err
		}
		if other, ok := taken[mirror]; ok {
			return nil, nil, errs.Hint(errs.Config("%s and %s would both be mirrored as %s", other, name, mirror), "Mirror them into two schemas, with a run for each.")
		}
		taken[mirror], chosen = name, append(chosen, name)
	}
	for _, p := range m.tables {
		if !slices.ContainsFunc(chosen, p.matches) {
			idle = append(idle, p.text)
		}
	}
	return chosen, idle, nil
}

// checkShapes refuses a shape that no table gets, as a column that was to be left out would be loaded.
func (m *mirrors) checkShapes(chosen []database.Name) error {
	for _, p := range m.shaped {
		if !slices.ContainsFunc(chosen, p.matches) {
			return errs.Config("a shape is given for %s, which is not among the tables", errs.Quote(p.text))
		}
	}
	return nil
}

func noMatch(patterns []string) error {
	return errs.New(lakeql.ErrNotFound, "the source has no table that matches %s", errs.Quote(patterns[0]))
}

func (m *mirrors) name(ctx context.Context, table database.Name) (driver.Name, error) {
	return m.to.Driver.Resolve(ctx, driver.Name{Schema: m.schema, Table: table.Table})
}

// open returns a table's mirror as loads see it, its mark, and the shape that it is to have.
func (m *mirrors) open(ctx context.Context, table database.Name) (mirror driver.Table, mark mirrorMark, shape lakeql.Shape, err error) {
	name, err := m.name(ctx, table)
	if err != nil {
		return nil, mark, shape, err
	}
	mirror, err = m.to.Driver.Open(ctx, name)
	if err != nil {
		return nil, mark, shape, err
	}
	mark, err = markOf(mirror.State())
	shape = mark.Shape
	if i := slices.IndexFunc(m.shaped, func(p pattern) bool { return p.matches(table) }); i >= 0 {
		shape = m.shapes[m.shaped[i].text]
	}
	return mirror, mark, shape, err
}

// shapedLoad returns a load of a mirror.
func shapedLoad(name driver.Name, s lakeql.Shape, memory int64) lakeql.Load {
	return lakeql.Load{
		Table: name.String(), Memory: memory, Select: s.Select, Exclude: s.Exclude, Renames: s.Renames, SnakeCase: s.SnakeCase,
		Set: s.Set, Units: s.Units, Types: s.Types, PartitionBy: s.PartitionBy, SortBy: s.SortBy, TableProperties: s.TableProperties,
	}
}
