package iceberg

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"unicode"

	"github.com/zeebo/xxh3"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/manifest"
	"github.com/lakeqlgo/lakeql-go/internal/errs"
	"github.com/lakeqlgo/lakeql-go/internal/load"
	"github.com/lakeqlgo/lakeql-go/internal/stores"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// maxName is the length of a name, in bytes, that every catalog holds.
const maxName = 255

// destination is a lake as a load sees it.
type destination struct{ lake *Lake }

func (destination) Path() lakeql.Path {
	return lakeql.Path{
		WriteStrategy: lakeql.WriteStorage,
		Strategies:    load.Strategies(),
		Atomic:        true, AtomicSchemaChange: true, ConcurrentWriters: true, Stage: true,
		Limits: []string{"full_load_append commits TABLE_all and then TABLE_latest: between the two, TABLE_latest still has the load before."},
	}
}

// Resolve lower-cases names, as Trino cannot query any others.
func (d destination) Resolve(name load.Name) (load.Name, error) {
	name = load.Name{Schema: strings.ToLower(cmp.Or(name.Schema, d.lake.config.Schema)), Table: strings.ToLower(name.Table)}
	for _, part := range []string{name.Schema, name.Table} {
		if part == "." || part == ".." || len(part) > maxName || strings.TrimSpace(part) == "" ||
			strings.ContainsFunc(part, func(r rune) bool { return r == '/' || unicode.IsControl(r) }) {
			return name, errs.Hint(errs.Config("%s cannot name a table or a schema in an Iceberg catalog", errs.Quote(part)),
				"Choose a name of at most %d bytes, with no slash.", maxName)
		}
	}
	if strings.Contains(name.Schema, ".") {
		return name, errs.Config("the name of the schema %s has a dot, which Iceberg catalogs take as nesting", errs.Quote(name.Schema))
	}
	return name, nil
}

func (d destination) Open(ctx context.Context, name load.Name, _ schema.Schema) (load.Table, error) {
	t, err := d.lake.open(ctx, name, manifest.NewReader(d.lake.store))
	if err != nil {
		return nil, err
	}
	pointers, err := d.lake.catalog.Pointers(ctx)
	if err != nil {
		return nil, err
	}
	if t.meta == nil {
		t, err = t.housed(ctx, pointers)
		if err != nil {
			return nil, err
		}
	}
	t.state.OwnFolders = t.lakeFolders(pointers)
	return t, nil
}

// finder is a destination that opens tables for other commands than a load.
type finder struct{ destination }

func (f finder) Open(ctx context.Context, name load.Name, _ schema.Schema) (load.Table, error) {
	t, err := f.lake.open(ctx, name, manifest.NewReader(f.lake.store))
	if err != nil {
		return nil, err
	}
	return t, nil
}

func (d destination) Explain(_ context.Context, plan load.Plan) ([]string, error) {
	_, err := d.lake.newWrite(plan)
	return nil, err
}

func (d destination) Begin(ctx context.Context, plan load.Plan) (load.Write, error) {
	w, err := d.lake.newWrite(plan)
	if err != nil {
		return nil, err
	}
	if first := w.parts[0].planned; first.meta == nil {
		if err := d.lake.catalog.Expect(ctx, first.name); err != nil {
			return nil, err
		}
	}
	w.start(ctx)
	return w, nil
}

// lookup opens what a TABLE argument means: that table, or else TABLE_all and TABLE_latest.
func (l *Lake) lookup(ctx context.Context, name string) ([]*table, error) {
	found, err := load.Lookup(ctx, finder{destination{l}}, name)
	tables := make([]*table, len(found))
	for i, t := range found {
		tables[i] = t.(*table)
	}
	return tables, err
}

// locationOf returns the usual folder of a new table.
func (l *Lake) locationOf(name load.Name) string {
	location := stores.Join(l.config.Location, folderName(name.Schema), folderName(name.Table))
	// Other readers parse a file: URL, and would cut one with these characters short.
	if strings.HasPrefix(location, "/") && !strings.ContainsAny(location, "?#") {
		return "file://" + location
	}
	return location
}

// folderName spells a name in characters that mean nothing to a file system or in a URL. Different
// names stay different.
func folderName(name string) string {
	const longest = 100
	var folder []byte
	for _, c := range []byte(name) {
		if 'a' <= c && c <= 'z' || '0' <= c && c <= '9' || c == '_' || c == '-' {
			folder = append(folder, c)
		} else {
			folder = fmt.Appendf(folder, "~%02x", c)
		}
	}
	if len(folder) > longest {
		folder = fmt.Appendf(folder[:longest], "~%016x", xxh3.HashString(name))
	}
	return string(folder)
}
