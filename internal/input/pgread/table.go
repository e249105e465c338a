package pgread

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/input/database"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Table is a table or a view to read.
type Table struct {
	Name       database.Name
	Attributes []Attribute
	Key        []string
	Bytes      int64
	// Pages is the size of its largest part, or 0 if it cannot be read in ranges.
	Pages int64
	// Lockable means that the role may lock it.
	Lockable bool
	// Only leaves out the tables that inherit from it.
	Only bool
	// Snapshot, if set, is an exported one to read all rows under, and Check is called once it is locked.
	Snapshot string
	Check    func(context.Context, *pgx.Conn) error
}

// Quote spells a name in SQL.
func Quote(parts ...string) string { return pgx.Identifier(parts).Sanitize() }

var dialect = database.Dialect{
	Quote:   func(name string) string { return Quote(name) },
	ByBytes: func(expression string) string { return "pg_catalog.convert_to(" + expression + ", 'UTF8')" },
	Constant: func(text string, t schema.Type) string {
		switch t.Kind {
		case schema.String:
			// Unlike a function's result, a literal has no collation that could clash with the column's.
			escaped := []byte("E'")
			for _, c := range []byte(text) {
				escaped = fmt.Appendf(escaped, `\x%02x`, c)
			}
			return string(escaped) + "'"
		case schema.Boolean, schema.Int, schema.Long, schema.Decimal:
			return "(" + text + ")"
		}
		return string(t.Kind) + " '" + text + "'"
	},
}

// DescribeTable implements database.Server.
func (s Server) DescribeTable(ctx context.Context, name database.Name) (relation *database.Relation, err error) {
	err = s.Reading(ctx, func(conn *pgx.Conn) error {
		table, err := Inspect(ctx, conn, name)
		if err != nil {
			return err
		}
		types, err := LoadTypes(ctx, conn, table.Attributes)
		relation = s.Relation(table, types)
		return err
	})
	return relation, err
}

// Relation returns the rows of a table.
func (s Server) Relation(table Table, types Types) *database.Relation {
	relation := &database.Relation{Name: table.Name.String(), Key: table.Key, Bytes: table.Bytes, Dialect: dialect}
	for _, attribute := range table.Attributes {
		relation.Columns = append(relation.Columns, types.Column(attribute))
	}
	relation.Fetch = func(ctx context.Context, fetch database.Fetch, queue *database.Queue) error {
		return s.fetchTable(ctx, table, types, fetch, queue)
	}
	return relation
}

// Inspect reads a table's definition and size.
func Inspect(ctx context.Context, conn *pgx.Conn, name database.Name) (Table, error) {
	const about = `WITH RECURSIVE root AS (SELECT c.oid, c.relkind FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
			WHERE nspname = $1::text AND relname = $2::text AND relkind IN ('r', 'p', 'v', 'm', 'f')),
		tree (oid) AS (SELECT oid FROM root UNION SELECT inhrelid FROM pg_inherits JOIN tree ON inhparent = tree.oid),
		parts AS (SELECT sum(pg_relation_size(oid))::bigint AS bytes, max(pg_relation_size(oid)) AS largest,
			bool_and(relkind IN ('r', 'p', 'm')) AS stored FROM tree JOIN pg_class USING (oid))
		SELECT oid, CASE WHEN stored THEN coalesce(bytes, 0) ELSE -1 END, relkind IN ('r', 'p', 'v') AND has_table_privilege(oid, 'SELECT'),
			CASE WHEN stored AND has_table_privilege(oid, 'SELECT') AND current_setting('server_version_num')::int >= 140000
				THEN coalesce(largest, 0) / current_setting('block_size')::int ELSE 0 END,
			ARRAY(SELECT attname::text FROM pg_index i, unnest(i.indkey[0:i.indnkeyatts - 1]) WITH ORDINALITY AS k (attnum, place)
				JOIN pg_attribute a ON a.attnum = k.attnum WHERE i.indrelid = root.oid AND i.indisprimary AND a.attrelid = root.oid ORDER BY place)
		FROM root, parts`
	table := Table{Name: name}
	var oid uint32
	err := conn.QueryRow(ctx, about, name.Schema, name.Table).Scan(&oid, &table.Bytes, &table.Lockable, &table.Pages, &table.Key)
	if errors.Is(err, pgx.ErrNoRows) {
		return table, errs.New(lakeql.ErrNotFound, "database %s has no table %s", conn.Config().Database, name)
	}
	if err != nil {
		return table, err
	}
	table.Attributes, err = Collect[Attribute](ctx, conn,
		"SELECT attname::text, atttypid, atttypmod, attndims FROM pg_attribute WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped ORDER BY attnum", oid)
	return table, err
}

// DescribeQuery implements database.Server. It does not run the query.
func (s Server) DescribeQuery(ctx context.Context, sql string) (*database.Relation, error) {
	var attributes []Attribute
	var types Types
	subquery := "(\n" + sql + "\n) AS query"
	err := s.Reading(ctx, func(conn *pgx.Conn) error {
		statement, err := conn.PgConn().Prepare(ctx, "", sql, nil)
		if err != nil {
			return err
		}
		if _, err := conn.PgConn().Prepare(ctx, "", "SELECT FROM "+subquery, nil); Code(err) != "" || len(statement.Fields) == 0 {
			return errs.Config("From.Query must be one SELECT that has columns, and changes nothing")
		}
		for _, field := range statement.Fields {
			attributes = append(attributes, Attribute{Name: field.Name, Type: field.DataTypeOID, Modifier: field.TypeModifier})
		}
		types, err = LoadTypes(ctx, conn, attributes)
		return err
	})
	relation := &database.Relation{Name: "query", Bytes: -1, Dialect: dialect}
	for _, attribute := range attributes {
		relation.Columns = append(relation.Columns, types.Column(attribute))
	}
	relation.Fetch = func(ctx context.Context, fetch database.Fetch, queue *database.Queue) error {
		return s.Reading(ctx, func(conn *pgx.Conn) error {
			if _, err := conn.Exec(ctx, Spelling(true)); err != nil {
				return err
			}
			sender, err := newSender(ctx, conn, subquery, attributes, types, fetch, queue)
			if err != nil {
				return err
			}
			if err := sender.send(cmp.Or(fetch.Where, "true")); err != nil {
				return err
			}
			return sender.flush()
		})
	}
	return relation, err
}
