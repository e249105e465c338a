package catalog

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"strings"
	"sync"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// metastore is a catalog that keeps the location of a table's metadata among the parameters of a Hive
// table: Glue, or a Hive Metastore.
type metastore struct {
	metastoreClient
	store storage.Store
	// newest holds each table's last Version. A metadata file never changes, so it is parsed once.
	newest sync.Map
}

// metastoreClient is what differs between them. Its other methods are those of Catalog.
type metastoreClient interface {
	// parameters returns those of a table, or nil if there is none.
	parameters(ctx context.Context, name driver.Name) (map[string]string, error)
	// point makes next the table's version if that is still base, which has no Location for a new
	// table. Its errors are those of Catalog.Commit.
	point(ctx context.Context, name driver.Name, base, next Version) error
	Drop(ctx context.Context, name driver.Name) error
	Namespaces(ctx context.Context) ([]string, error)
	Tables(ctx context.Context, namespace string) ([]string, error)
}

const (
	typeParameter     = "table_type"
	locationParameter = "metadata_location"
	previousParameter = "previous_metadata_location"
	// A Hive Metastore before 2.3 holds no longer value, and neither kind a longer key or comment.
	longestParameter = 4000
	longestLabel     = 255
)

func (m *metastore) Exact() bool                                { return true }
func (m *metastore) Close() error                               { return nil }
func (m *metastore) Expect(context.Context, driver.Name) error  { return nil }
func (m *metastore) Pointers(context.Context) ([]string, error) { return nil, nil }

func isIceberg(parameters map[string]string) bool {
	return strings.EqualFold(parameters[typeParameter], "iceberg") && parameters[locationParameter] != ""
}

func (m *metastore) Load(ctx context.Context, name driver.Name) (Version, error) {
	for last := ""; ; {
		parameters, err := m.parameters(ctx, name)
		if err != nil || parameters == nil {
			return Version{}, err
		}
		if !isIceberg(parameters) {
			return Version{}, errs.Hint(errs.Unsupported("%s is in the catalog, but is no Iceberg table", name), "Use a Trino source, or name another table.")
		}
		location := parameters[locationParameter]
		if known, ok := m.newest.Load(name); ok && known.(Version).Location == location {
			return known.(Version), nil
		}
		metadata, err := ReadMetadata(ctx, m.store, location)
		if err == nil {
			m.newest.Store(name, Version{metadata, location})
			return Version{metadata, location}, nil
		}
		// Fast writers may have trimmed the file since its location was read.
		if !errors.Is(err, fs.ErrNotExist) || location == last {
			return Version{}, fmt.Errorf("table %s: %w", name, err)
		}
		last = location
	}
}

func (m *metastore) Commit(ctx context.Context, swap *Swap) (Version, error) {
	next, err := writeMetadata(ctx, m.store, swap)
	if err != nil {
		return Version{}, err
	}
	if err := m.point(ctx, swap.Name, swap.Base, next); err != nil {
		return Version{}, err
	}
	m.newest.Store(swap.Name, next)
	return next, nil
}

func (m *metastore) Register(ctx context.Context, name driver.Name, version Version) error {
	return m.point(ctx, name, Version{}, version)
}

// staleParameters describe one version. Other engines set them, and would take old values for present ones.
var staleParameters = []string{"current-schema", "current-snapshot-id", "current-snapshot-summary", "current-snapshot-timestamp-ms",
	"default-partition-spec", "snapshot-count", "numFiles", "numRows", "totalSize", previousParameter}

// nextParameters returns the parameters that a table has at version next. They mirror its properties,
// but for lakeql's own, which only lakeql reads, and the journal among them is large.
func nextParameters(present map[string]string, base, next Version) map[string]string {
	parameters := map[string]string{}
	maps.Copy(parameters, present)
	if base.Location != "" {
		for key := range base.Metadata.Properties() {
			delete(parameters, key)
		}
	}
	for key, value := range next.Metadata.Properties() {
		if len(key) <= longestLabel && len(value) <= longestParameter {
			parameters[key] = value
		}
	}
	maps.DeleteFunc(parameters, func(key, _ string) bool { return strings.HasPrefix(key, "lakeql.") })
	for _, key := range staleParameters {
		delete(parameters, key)
	}
	parameters[typeParameter], parameters[locationParameter] = "ICEBERG", next.Location
	if base.Location != "" {
		parameters[previousParameter] = base.Location
	}
	return parameters
}

// sameColumns reports whether a commit leaves the columns as they are.
func sameColumns(base Version, next table.Metadata) bool {
	return base.Location != "" && base.Metadata.CurrentSchema().ID == next.CurrentSchema().ID
}

// label returns as much of a comment as a metastore holds.
func label(comment string) string {
	return strings.ToValidUTF8(comment[:min(len(comment), longestLabel)], "")
}

// hiveType spells a type for the metastore's own list of columns, which no reader of the table relies on.
func hiveType(t ice.Type) string {
	switch t := t.(type) {
	case ice.BooleanType, ice.Int32Type, ice.Float32Type, ice.Float64Type, ice.DateType:
		return t.String()
	case ice.Int64Type:
		return "bigint"
	case ice.TimestampType, ice.TimestampTzType:
		return "timestamp"
	case ice.BinaryType, ice.FixedType:
		return "binary"
	case ice.DecimalType:
		return fmt.Sprintf("decimal(%d,%d)", t.Precision(), t.Scale())
	case *ice.ListType:
		return "array<" + hiveType(t.Element) + ">"
	case *ice.MapType:
		return "map<" + hiveType(t.KeyType) + "," + hiveType(t.ValueType) + ">"
	case *ice.StructType:
		fields := make([]string, len(t.FieldList))
		for i, f := range t.FieldList {
			fields[i] = f.Name + ":" + hiveType(f.Type)
		}
		return "struct<" + strings.Join(fields, ",") + ">"
	}
	return "string"
}
