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
// A domain counts as the type under it. The tree is the table with its partitions and child tables.
// A rule of type 4 is on DELETE, and a trigger with the bits of 11 is BEFORE DELETE FOR EACH ROW.
// A collation is named only if it takes different texts for the same.
const inspectQuery = `WITH RECURSIVE
  found AS (
    SELECT n.oid AS namespace, n.nspname, l.oid AS log, c.oid, c.relname, c.relkind, c.relreplident, c.relowner
    FROM (SELECT) AS one
    LEFT JOIN pg_catalog.pg_namespace n ON n.nspname = %s
    LEFT JOIN pg_catalog.pg_class l ON l.relnamespace = n.oid AND l.relname = '` + sqlload.LoadsTable + `'
    LEFT JOIN pg_catalog.pg_class c ON c.relnamespace = n.oid AND c.relname = %s AND c.relkind IN ('r', 'p', 'f', 'v', 'm')),
  tree AS (SELECT oid FROM found UNION SELECT inhrelid FROM pg_catalog.pg_inherits JOIN tree ON inhparent = tree.oid),
  cascades AS (
    SELECT confrelid, conparentid FROM pg_catalog.pg_constraint
    WHERE confrelid IN (SELECT oid FROM tree) AND confdeltype IN ('c', 'n', 'd')),
  facts AS MATERIALIZED (SELECT c.*,
    EXISTS (SELECT FROM pg_catalog.pg_trigger WHERE tgrelid = ANY (ARRAY(SELECT oid FROM tree))) AS triggers,
    EXISTS (SELECT FROM pg_catalog.pg_rewrite WHERE ev_class = c.oid AND ev_type = '4')
      OR EXISTS (SELECT FROM pg_catalog.pg_trigger WHERE tgrelid = ANY (ARRAY(SELECT oid FROM tree)) AND tgtype & 11 = 11) AS spares,
    c.relkind = 'r' AND EXISTS (SELECT FROM tree WHERE oid <> c.oid) AS inherited,
    EXISTS (SELECT FROM cascades) AS cascades, ` + watchedQuery + ` AS watched, ` + hidesRowsQuery + ` AS hides,
    ` + publishedQuery + ` AS published, ` + unidentifiedQuery + ` AS unidentified
    FROM found AS c)
SELECT
  ` + readOnly + `, current_setting('timezone'), c.log IS NOT NULL, coalesce(has_table_privilege(c.log, 'SELECT'), false),
  coalesce(c.oid::text, ''), coalesce(c.relkind::text, ''), c.triggers OR c.inherited, c.spares, c.cascades, c.watched, c.hides, c.published, c.unidentified,
  coalesce(a.attname::text, ''), coalesce(format_type(a.atttypid, a.atttypmod), ''),
  coalesce(b.typname::text, ''), coalesce(CASE WHEN t.typtype = 'd' THEN t.typtypmod ELSE a.atttypmod END, -1),
  coalesce(a.attnotnull, false), coalesce(a.attgenerated <> '', false), coalesce(a.attidentity <> '', false), coalesce(a.attidentity = 'a', false),
  coalesce(CASE WHEN a.attnotnull THEN pg_get_expr(d.adbin, d.adrelid) END, ''), coalesce(b.typcategory::text, ''),
  coalesce((SELECT collnamespace::regnamespace || '.' || quote_ident(collname) FROM pg_catalog.pg_collation
    WHERE oid = a.attcollation AND NOT collisdeterministic), '')
FROM facts AS c
LEFT JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
LEFT JOIN pg_catalog.pg_attrdef d ON d.adrelid = c.oid AND d.adnum = a.attnum
LEFT JOIN pg_catalog.pg_type t ON t.oid = a.atttypid
LEFT JOIN pg_catalog.pg_type b ON b.oid = CASE WHEN t.typtype = 'd' THEN t.typbasetype ELSE t.oid END
ORDER BY a.attnum`

// watchedQuery lists the partitions that have a cascading foreign key of their own. To such a key, a row
// that an UPDATE moves to another partition is deleted.
const watchedQuery = `coalesce((SELECT string_agg(DISTINCT part.relid::oid::text, ',')
    FROM cascades, pg_partition_tree(confrelid) AS part WHERE conparentid = 0 AND confrelid <> c.oid AND c.relkind = 'p'), '')`

// hidesRowsQuery holds under row-level security, unless a policy lets this user do anything to every row.
const hidesRowsQuery = `coalesce(row_security_active(c.oid) AND NOT coalesce((
    SELECT bool_and(polpermissive) AND bool_or(polcmd = '*' AND pg_get_expr(polqual, polrelid) = 'true')
    FROM pg_catalog.pg_policy WHERE polrelid = c.oid AND EXISTS (
      SELECT FROM unnest(polroles) AS role WHERE CASE WHEN role = 0 THEN true ELSE pg_has_role(role, 'USAGE') END)), false), false)`

// publishedQuery holds if every table of the schema is published. pg_publication_namespace came with version 15.
const publishedQuery = `(EXISTS (SELECT FROM pg_catalog.pg_publication WHERE puballtables) OR EXISTS (
    SELECT FROM pg_catalog.pg_depend WHERE refclassid = 'pg_catalog.pg_namespace'::regclass AND refobjid = c.namespace
    AND classid = to_regclass('pg_catalog.pg_publication_namespace')))`

// unidentifiedQuery holds for a table of this user whose deletes are published, and that has nothing
// by which a subscriber could find the rows.
const unidentifiedQuery = `CASE WHEN c.relkind = 'r' AND c.relreplident = 'd' AND pg_has_role(c.relowner, 'USAGE')
      AND EXISTS (SELECT FROM pg_catalog.pg_publication)
      AND NOT EXISTS (SELECT FROM pg_catalog.pg_index WHERE indrelid = c.oid AND indisprimary)
    THEN EXISTS (SELECT FROM pg_catalog.pg_publication WHERE (pubdelete OR pubupdate)
      AND c.oid IN (SELECT relid FROM pg_get_publication_tables(pubname::text)))
    ELSE false END`

func (d dialect) Inspect(ctx context.Context, conn sqlload.Conn, name driver.Name) (shape txload.Shape, err error) {
	var (
		row                                                txload.Column
		kind, typeName, watched, category, collation, zone string
		modifier                                           int
		unidentified                                       bool
	)
	canCompare, filled := true, false
	err = sqlload.Each(ctx, conn, fmt.Sprintf(inspectQuery, d.Literal(name.Schema), d.Literal(name.Table)), func() error {
		c := row
		if c.Name == "" {
			return nil
		}
		mapColumn(&c, typeName, modifier)
		mapComparison(&c, category, collation)
		mapZone(&c, typeName, category, zone)
		if c.Numbered {
			shape.Overriding = "OVERRIDING SYSTEM VALUE "
		}
		if c.Numbered || c.Default != "" {
			c.Required, filled = false, filled || !c.Computed
		}
		_, plain := kindsByName[typeName]
		canCompare = canCompare && (plain || typeName == "numeric" || typeName == "jsonb")
		shape.Columns = append(shape.Columns, c)
		return nil
	}, &shape.ReadOnly, &zone, &shape.HasLog, &shape.ReadsLog, &shape.ID, &kind,
		&shape.InPlace, &shape.Spares, &shape.Cascades, &watched, &shape.HidesRows, &shape.Published, &unidentified,
		&row.Name, &row.Native, &typeName, &modifier, &row.Required, &row.Computed, &row.Numbered, &row.Fixed, &row.Default, &category, &collation)
	// Foreign keys are triggers too. A row that was deleted and inserted would be filled anew, or would
	// leave its child table.
	shape.View, shape.InPlace = kind == "v" || kind == "m", shape.InPlace || shape.Spares || filled
	if kind == "r" {
		shape.Position = "ctid" // rows are written in the input's order
	}
	if watched != "" {
		shape.Watch = d.watch(name, watched)
	}
	if unidentified && canCompare { // a subscriber stops at a column that has no =
		shape.BeforeRemoval = []string{"ALTER TABLE " + sqlOf.Name(name) + " REPLICA IDENTITY FULL"}
	}
	return shape, err
}

// watch returns a statement that notes how many rows the transaction has deleted from some partitions, and
// one that fails if there are more by then, or if the server does not count them.
func (d dialect) watch(name driver.Name, partitions string) []string {
	deleted := "(SELECT sum(pg_stat_get_xact_tuples_deleted(part))::text FROM unnest(CAST('{" + partitions + "}' AS oid[])) AS part)"
	message := "the load would take rows out of a partition of " + name.String() + ", and so change other tables, whose foreign keys act on delete"
	return []string{
		"DO " + d.Literal("BEGIN PERFORM set_config('lakeql.deleted', "+deleted+", true); END"),
		"DO " + d.Literal("BEGIN IF current_setting('lakeql.deleted') <> "+deleted+" OR current_setting('track_counts') = 'off' THEN "+
			"RAISE SQLSTATE '27000' USING MESSAGE = "+d.Literal(message)+"; END IF; END"),
	}
}

func (d dialect) Size(ctx context.Context, conn sqlload.Conn, table driver.Name) (bytes int64, err error) {
	err = sqlload.One(ctx, conn, "SELECT pg_total_relation_size("+d.Literal(sqlOf.Name(table))+")", &bytes)
	return bytes, err
}
