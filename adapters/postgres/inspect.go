package postgres

import (
	"context"
	"fmt"

	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
	"github.com/lakeqlgo/lakeql-go/internal/sql/txload"
)

// inspectQuery has a row for each column, or one row if there is no table. It reads the catalog's
// tables, which a transaction sees afresh after waiting for its lock, as it may not see their cache.
// A domain counts as the type under it.
const inspectQuery = `SELECT
  ` + readOnly + `, l.oid IS NOT NULL, coalesce(has_table_privilege(l.oid, 'SELECT'), false),
  coalesce(c.oid::text, ''), coalesce(c.relkind::text, ''),
  EXISTS (SELECT FROM pg_catalog.pg_trigger WHERE tgrelid = c.oid),
  EXISTS (SELECT FROM pg_catalog.pg_constraint WHERE confrelid = c.oid AND confdeltype IN ('c', 'n', 'd')),
  coalesce(a.attname::text, ''), coalesce(format_type(a.atttypid, a.atttypmod), ''),
  coalesce(b.typname::text, ''), coalesce(CASE WHEN t.typtype = 'd' THEN t.typtypmod ELSE a.atttypmod END, -1),
  coalesce(a.attnotnull, false), coalesce(a.attgenerated <> '', false), coalesce(a.attidentity <> '', false),
  coalesce(CASE WHEN a.attidentity <> '' THEN format('nextval(%%L)', pg_get_serial_sequence(c.oid::regclass::text, a.attname))
    WHEN a.attnotnull THEN pg_get_expr(d.adbin, d.adrelid) END, '')
FROM (SELECT) AS one
LEFT JOIN pg_catalog.pg_namespace n ON n.nspname = %s
LEFT JOIN pg_catalog.pg_class l ON l.relnamespace = n.oid AND l.relname = '` + sqlload.LoadsTable + `'
LEFT JOIN pg_catalog.pg_class c ON c.relnamespace = n.oid AND c.relname = %s AND c.relkind IN ('r', 'p', 'f', 'v', 'm')
LEFT JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
LEFT JOIN pg_catalog.pg_attrdef d ON d.adrelid = c.oid AND d.adnum = a.attnum
LEFT JOIN pg_catalog.pg_type t ON t.oid = a.atttypid
LEFT JOIN pg_catalog.pg_type b ON b.oid = CASE WHEN t.typtype = 'd' THEN t.typbasetype ELSE t.oid END
ORDER BY a.attnum`

func (d dialect) Inspect(ctx context.Context, conn sqlload.Conn, name driver.Name) (shape txload.Shape, err error) {
	var (
		row            txload.Column
		kind, typeName string
		modifier       int
		identity       bool
		triggers       bool
	)
	err = sqlload.Each(ctx, conn, fmt.Sprintf(inspectQuery, d.Literal(name.Schema), d.Literal(name.Table)), func() error {
		if c := row; c.Name != "" {
			mapColumn(&c, typeName, modifier)
			c.Required = c.Required && c.Default == ""
			shape.Columns = append(shape.Columns, c)
		}
		if identity {
			shape.Overriding = "OVERRIDING SYSTEM VALUE "
		}
		return nil
	}, &shape.ReadOnly, &shape.HasLog, &shape.ReadsLog, &shape.ID, &kind, &triggers, &shape.Cascades,
		&row.Name, &row.Native, &typeName, &modifier, &row.Required, &row.Computed, &identity, &row.Default)
	// Foreign keys are triggers too.
	shape.View, shape.InPlace = kind == "v" || kind == "m", triggers
	if kind == "r" {
		shape.Position = "ctid" // rows are written in the input's order
	}
	return shape, err
}

func (d dialect) Size(ctx context.Context, conn sqlload.Conn, table driver.Name) (bytes int64, err error) {
	err = sqlload.One(ctx, conn, "SELECT pg_total_relation_size("+d.Literal(sqlOf.Name(table))+")", &bytes)
	return bytes, err
}
