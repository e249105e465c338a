package hive

import (
	"context"
	"net/url"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/client"
	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/dialect"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
)

// atOnce is how many uploads, or calls to register a partition, run side by side.
const atOnce = 4

// partitionColumns is empty for folders that are not registered.
func partitionColumns(levels []level) []string {
	var columns []string
	for _, l := range levels {
		if l.column != "" {
			columns = append(columns, l.column)
		}
	}
	return columns
}

// synchronisable reports whether Trino can find the folders by itself, as each has its column's name.
func synchronisable(levels []level) bool {
	return len(levels) > 0 && !slices.ContainsFunc(levels, func(l level) bool { return l.Name != l.column })
}

func syncPartitions(table driver.Name) string {
	return dialect.Procedure(table, "sync_partition_metadata", "'ADD'")
}

func registerPartition(table driver.Name, columns, values []string, location string) string {
	return dialect.Procedure(table, "register_partition", dialect.Array(columns), dialect.Array(values), dialect.SQL.Literal(location))
}

// register makes the folders of a change's files partitions of table. It is safe to repeat.
func (d *Path) register(ctx context.Context, table driver.Name, levels []level, in *intent) error {
	columns := partitionColumns(levels)
	if len(columns) == 0 || len(in.Files) == 0 || in.Files[0] == emptyMarker {
		return nil
	}
	if synchronisable(levels) {
		return d.Ensure(ctx, syncPartitions(table))
	}
	known := map[string]bool{}
	if in.Next == "" {
		if err := d.readPartitions(ctx, dialect.System(table, "partitions"), columns, known); err != nil {
			return err
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for _, file := range in.Files {
		values := valuesOf(path.Dir(file))
		if key := dialect.Array(values); !known[key] {
			known[key] = true
			group.Go(func() error {
				return explainRegister(d.Ensure(ctx, registerPartition(table, columns, values, objstore.Join(asURL(in.Folder), path.Dir(file)))))
			})
		}
	}
	return group.Wait()
}

func explainRegister(err error) error {
	switch {
	case client.Named(err, "ALREADY_EXISTS"):
		return nil
	case client.Named(err, "PERMISSION_DENIED") && strings.Contains(err.Error(), "disabled"):
		return errs.Hint(errs.Unsupported("%s", errs.Typed(err).Message),
			"A folder that has a field's name needs hive.allow-register-partition-procedure=true in the catalog's properties.")
	}
	return err
}

// checkPlaces refuses an append to a partition that is registered at a folder outside the table's,
// where no reader would find the new files.
func (to *target) checkPlaces(ctx context.Context, in *intent) error {
	columns := partitionColumns(to.layout)
	if len(columns) == 0 || in.Next != "" || to.journal.Own {
		return nil
	}
	elsewhere, err := to.partitionsElsewhere(ctx, columns)
	if err != nil {
		return err
	}
	for _, file := range in.Files {
		if elsewhere[dialect.Array(valuesOf(path.Dir(file)))] {
			return errs.Hint(errs.Unsupported("partition %s of %s has its files outside %s", errs.Quote(path.Dir(file)), to.state.Name, in.Folder),
				"Move them there, and register the partition again.")
		}
	}
	return nil
}

// partitionsElsewhere returns the values of those that have rows outside the table's folder.
func (t *Table) partitionsElsewhere(ctx context.Context, columns []string) (map[string]bool, error) {
	_, folder, _ := strings.Cut(asURL(t.folder), "://")
	elsewhere := map[string]bool{}
	from := dialect.SQL.Name(t.backing) + ` WHERE strpos("$path", ` + dialect.SQL.Literal(folder+"/") + ") = 0"
	return elsewhere, t.dest.readPartitions(ctx, from, columns, elsewhere)
}

func (d *Path) readPartitions(ctx context.Context, from string, columns []string, known map[string]bool) error {
	values, dest := make([]string, len(columns)), make([]any, len(columns))
	for i := range dest {
		dest[i] = &values[i]
	}
	query := "SELECT DISTINCT " + sqlload.List(columns, func(column string) string {
		return "coalesce(CAST(" + dialect.SQL.Quote(column) + " AS varchar), '" + dialect.HiveNull + "')"
	}) + " FROM " + from
	return sqlload.Each(ctx, d.Client, query, func() error {
		known[dialect.Array(values)] = true
		return nil
	}, dest...)
}

func valuesOf(folder string) []string {
	values := strings.Split(folder, "/")
	for i, part := range values {
		_, escaped, _ := strings.Cut(part, "=")
		values[i], _ = url.PathUnescape(escaped) // appendEscaped made it
	}
	return values
}

// asURL spells a location as Trino takes it.
func asURL(location string) string {
	if objstore.IsLocal(location) {
		return "file://" + objstore.Canonical(location)
	}
	return location
}
