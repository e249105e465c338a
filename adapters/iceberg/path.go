package iceberg

import (
	"context"
	"fmt"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/manifest"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// storagePath is the one way to a lake's tables.
type storagePath struct{ lake *warehouse }

func (storagePath) Promises() driver.Promises {
	return driver.Promises{WriteStrategy: lakeql.WriteStorage, Selective: true, Atomic: true, AtomicSchemaChange: true, ConcurrentWriters: true, Stage: true,
		Properties: true}
}

func (l *warehouse) Routes(context.Context, string) (driver.Routes, error) {
	return driver.Routes{Paths: []driver.Path{storagePath{l}}}, nil
}

func (l *warehouse) Open(ctx context.Context, name driver.Name) (driver.Table, error) {
	t, err := l.open(ctx, name, manifest.NewReader(l.store))
	if err != nil {
		return nil, err
	}
	return t, nil
}

func (d storagePath) Open(ctx context.Context, name driver.Name, _ driver.Hints) (driver.Table, error) {
	name, err := d.lake.Resolve(ctx, name) // it may have grown since, or be a Trino source's
	if err != nil {
		return nil, err
	}
	t, err := d.lake.open(ctx, name, manifest.NewReader(d.lake.store))
	if err != nil {
		return nil, err
	}
	pointers, err := d.lake.catalog.Pointers(ctx)
	if err != nil {
		return nil, err
	}
	t, err = t.place(ctx, pointers)
	if err != nil {
		return nil, err
	}
	t.state.OwnFolders = t.lakeFolders(pointers)
	return t, nil
}

func (d storagePath) Explain(_ context.Context, plan driver.Plan) ([]string, error) {
	_, err := d.lake.newWrite(plan)
	noteDetours(plan)
	return nil, err
}

func (d storagePath) Write(ctx context.Context, plan driver.Plan) (driver.Write, error) {
	w, err := d.lake.newWrite(plan)
	if err != nil {
		return nil, err
	}
	noteDetours(plan)
	for i, p := range w.parts {
		if p.planned.meta != nil {
			continue
		}
		w.parts[i], err = p.announce(ctx)
		if err != nil {
			return nil, err
		}
	}
	w.start(ctx)
	return w, nil
}

// locationOf returns the usual folder of a new table.
func (l *warehouse) locationOf(name driver.Name) string {
	location := objstore.Join(l.config.Location, folderName(name.Schema), folderName(name.Table))
	// A Hive Metastore opens the folder itself, and many know S3 only as s3a.
	if key, onS3 := strings.CutPrefix(location, "s3://"); onS3 && strings.HasPrefix(strings.ToLower(l.address), "thrift:") {
		return strings.ToLower(l.scheme) + "://" + key
	}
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
