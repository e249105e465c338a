package catalog

import (
	"cmp"
	"context"
	"strings"

	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/client"
	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/dialect"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
)

// The kinds of table that get more than plain SQL. Each is also the name of Trino's connector for it.
const (
	Iceberg = "iceberg"
	Hive    = "hive"
)

// Precision is the session property that says how many digits of a Hive timestamp Trino shows.
const Precision = "timestamp_precision"

// sessionProperties are those that lakeql sets, each with the kind of table that needs it.
var sessionProperties = []struct{ kind, name, value string }{
	{Iceberg, "collect_extended_statistics_on_write", "false"}, // statistics would be a second commit for every statement
	{Hive, Precision, "MICROSECONDS"},                          // the default would round to milliseconds
}

// New returns the catalog of this name. It asks for the connector if that is not given. The properties
// are for new tables.
func New(ctx context.Context, conn client.Client, name, connector string, properties dialect.Properties) (Catalog, error) {
	if connector == "" {
		query := "SELECT connector_name FROM system.metadata.catalogs WHERE catalog_name = " + dialect.SQL.Literal(name)
		if err := sqlload.One(ctx, conn, query, &connector); err != nil {
			return Catalog{}, err
		}
	}
	if connector == "" {
		return Catalog{}, errs.Hint(errs.Config("Trino at %s has no catalog %s", conn.URL(), errs.Quote(name)),
			"`lakeql query 'SHOW CATALOGS'` shows those that exist.")
	}
	c := Catalog{Client: conn, Name: name, Connector: connector, Kind: connector, Properties: properties}
	var offered map[string]string
	if connector != Iceberg && connector != Hive {
		var err error
		if c.Kind, err = c.kindOfNewTables(ctx); err != nil {
			return c, err
		}
		if offered, err = c.Session(ctx); err != nil {
			return c, err
		}
	}
	for _, p := range sessionProperties {
		if p.kind == connector || offered[p.name] != "" {
			c.Client = c.WithSession(name+"."+p.name, p.value)
		}
	}
	return c, nil
}

// kindOfNewTables goes by the properties that a table can have. A connector for several kinds has "type".
func (c Catalog) kindOfNewTables(ctx context.Context) (string, error) {
	defaults := dialect.Properties{}
	var name, value string
	query := "SELECT property_name, coalesce(default_value, '') FROM system.metadata.table_properties WHERE catalog_name = " + dialect.SQL.Literal(c.Name)
	err := sqlload.Each(ctx, c.Client, query, func() error {
		defaults[name] = dialect.SQL.Literal(value)
		return nil
	}, &name, &value)
	switch kind := cmp.Or(c.Properties.Text("type"), defaults.Text("type")); {
	case kind != "":
		return strings.ToLower(kind), err
	case defaults["format_version"] != "":
		return Iceberg, err
	case defaults["external_location"] != "":
		return Hive, err
	}
	return c.Connector, err
}

// kindOf goes by a table's own properties, as one catalog can hold tables of several kinds.
func (c Catalog) kindOf(table dialect.Definition) string {
	switch properties := table.Properties; {
	case c.Connector == Iceberg:
		return Iceberg
	case properties.Text("type") != "":
		return strings.ToLower(properties.Text("type"))
	case properties["format_version"] != "":
		return Iceberg
	case properties["format"] != "" && (c.Kind == Hive || c.Kind == Iceberg):
		return Hive
	case c.Kind == Hive, c.Kind == Iceberg:
		return "other"
	}
	return c.Kind
}

// Session returns the catalog's session properties, with the values that they have for this client.
func (c Catalog) Session(ctx context.Context) (map[string]string, error) {
	values := map[string]string{}
	var name, value string
	var rest [3]any
	err := sqlload.Each(ctx, c.Client, "SHOW SESSION LIKE "+dialect.SQL.Literal(c.Name+".%"), func() error {
		if property, ok := strings.CutPrefix(name, c.Name+"."); ok {
			values[property] = value
		}
		return nil
	}, &name, &value, &rest[0], &rest[1], &rest[2])
	return values, err
}
