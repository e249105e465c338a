package pglog

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/input/database"
	"github.com/lakeqlgo/lakeql-go/internal/input/pgread"
)

// table is a source's table, with the columns that the log has, and a Key if its rows have one there.
type table struct {
	pgread.Table
	OID       uint32
	Published bool
	// parts hold its rows. members has the names of what is published for it, by oid.
	parts   []uint32
	members map[uint32]string
	types   pgread.Types
	omitted []string
	// structure changes with all that can change rows without the log's saying how.
	structure string
	// refusal says why it must not be published.
	refusal error

	// position is the mirror's, and lsn is in it.
	position string
	lsn      pglogrepl.LSN
	reshaped bool
}

// key is the table's name in SQL and in the state.
func (t *table) key() string { return pgread.Quote(t.Name.Schema, t.Name.Table) }

func namesOf(tables []*table) (names []database.Name) {
	for _, t := range tables {
		names = append(names, t.Name)
	}
	return names
}

// Roots implements database.Publisher.
func (s Server) Roots(ctx context.Context) (names []database.Name, err error) {
	err = s.Reading(ctx, func(conn *pgx.Conn) error {
		names, err = listTables(ctx, conn)
		return err
	})
	return names, err
}

// DescribeLogged implements database.Publisher.
func (s Server) DescribeLogged(ctx context.Context, name database.Name) (relation *database.Relation, err error) {
	err = s.Reading(ctx, func(conn *pgx.Conn) error {
		found, err := survey(ctx, conn, "", []database.Name{name})
		if err != nil || len(found) == 0 {
			return cmp.Or(err, error(pgread.ErrChanged))
		}
		whole, err := found[0].measured(ctx, conn)
		relation = s.Relation(whole, found[0].types)
		return err
	})
	return relation, err
}

// measured returns the table with its present size.
func (t *table) measured(ctx context.Context, conn *pgx.Conn) (pgread.Table, error) {
	now, err := pgread.Inspect(ctx, conn, t.Name)
	whole := t.Table
	whole.Bytes, whole.Pages, whole.Lockable = now.Bytes, now.Pages, now.Lockable
	return whole, err
}

// listTables returns the users' tables. A partition counts as part of its root.
func listTables(ctx context.Context, conn *pgx.Conn) ([]database.Name, error) {
	return pgread.Collect[database.Name](ctx, conn, `SELECT nspname::text, relname::text FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
		WHERE relkind IN ('r', 'p') AND NOT relispartition AND relpersistence <> 't' AND c.oid >= 16384 AND nspname <> 'information_schema' ORDER BY 1, 2`)
}

// surveyQuery reads only catalogs, so it takes no lock, and under an exported snapshot sees that one's tables.
// A part is the table itself, or a partition that holds rows. Its identity is the columns by which the log
// names a row; with a full identity, the primary key.
//
// A partitioned table with no primary key is published part by part. A new partition gets no identity from it,
// and would have its updates fail from the start if the root were published.
const surveyQuery = `
WITH RECURSIVE root AS (
	SELECT c.oid, c.relkind, place, w.schema, w.name,
		relkind = 'r' OR EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisprimary AND indimmediate AND indisvalid) AS whole
	FROM unnest($1::text[], $2::text[]) WITH ORDINALITY AS w (schema, name, place)
	JOIN pg_namespace n ON nspname = w.schema JOIN pg_class c ON relnamespace = n.oid AND relname = w.name AND relkind IN ('r', 'p')
), tree (root, oid, attached) AS (
	SELECT oid, oid, '' FROM root
	UNION ALL SELECT root, inhrelid, attached || '/' || i.xmin::text
	FROM tree JOIN pg_inherits i ON inhparent = tree.oid JOIN pg_class c ON c.oid = inhrelid AND relispartition
), part AS (
	SELECT root, c.oid, attached, relname, relfilenode, relreplident, relpersistence = 'p' AND relkind = 'r' AS logged, ARRAY(
		SELECT attname::text FROM pg_index i, unnest(i.indkey[0:i.indnkeyatts - 1]) WITH ORDINALITY AS k (attnum, place), pg_attribute a
		WHERE indrelid = c.oid AND attrelid = c.oid AND a.attnum = k.attnum AND indimmediate AND indisvalid
			AND CASE relreplident WHEN 'i' THEN indisreplident WHEN 'n' THEN false ELSE indisprimary END ORDER BY k.place) AS identity,
		(SELECT oid FROM pg_constraint WHERE conrelid = c.oid AND contype = 'p' AND relreplident = 'f') AS unique_since
	FROM tree JOIN pg_class c USING (oid) WHERE relkind <> 'p'
), member AS (
	SELECT root, c.oid, format('%I.%I', nspname, relname) AS name, (SELECT r.oid || '/' || p.xmin::text
		FROM pg_publication_rel r JOIN pg_publication p ON p.oid = prpubid WHERE pubname = $3::text AND prrelid = c.oid) AS since
	FROM (SELECT oid, oid FROM root WHERE whole UNION ALL SELECT root, part.oid FROM part JOIN root ON root.oid = root AND NOT whole) AS m (root, oid)
	JOIN pg_class c USING (oid) JOIN pg_namespace n ON n.oid = relnamespace
)
SELECT root.oid, schema, name, relkind = 'p', NOT EXISTS (SELECT FROM member WHERE root = root.oid AND since IS NULL),
	coalesce((SELECT json_object_agg(oid, name) FROM member WHERE root = root.oid), '{}'), ARRAY(SELECT oid FROM part WHERE root = root.oid),
	coalesce((SELECT string_agg(since, ',' ORDER BY oid) FROM member WHERE root = root.oid), ''),
	coalesce((SELECT string_agg(concat_ws(' ', oid || attached, relfilenode, relreplident, identity, unique_since), ',' ORDER BY oid)
		FROM part WHERE root = root.oid), ''),
	coalesce((SELECT min(relname::text) FROM part WHERE root = root.oid AND relreplident <> 'f' AND identity = '{}'), ''),
	coalesce((SELECT min(relname::text) FROM part WHERE root = root.oid AND NOT logged), ''),
	EXISTS (SELECT FROM part WHERE root = root.oid AND relreplident = 'f'),
	coalesce((SELECT min(identity) FROM part WHERE root = root.oid
		HAVING min(identity) = max(identity) AND (relkind <> 'p' OR whole AND bool_and(relreplident <> 'i'))), '{}')
FROM root ORDER BY place`

type surveyRow struct {
	OID                    uint32
	Schema, Name           string
	Partitioned, Published bool
	Members                map[uint32]string
	PartOIDs               []uint32
	Membership, Parts      string
	NoIdentity, Unlogged   string
	FullIdentity           bool
	Key                    []string
}

type columnRow struct {
	Table      uint32
	Number     int
	Name       string
	Type       uint32
	Modifier   int32
	Dimensions int
	Generated  string
	Logged     bool
}

func (c columnRow) attribute() pgread.Attribute {
	return pgread.Attribute{Name: c.Name, Type: c.Type, Modifier: c.Modifier, Dimensions: c.Dimensions}
}

// survey describes those of the named tables that exist, in their order.
func survey(ctx context.Context, conn *pgx.Conn, publication string, names []database.Name) ([]*table, error) {
	const columnsQuery = `SELECT attrelid, attnum, attname::text, atttypid, atttypmod, attndims, attgenerated::text,
			attgenerated = '' OR attgenerated = 's' AND current_setting('server_version_num')::int >= $2::int
		FROM pg_attribute WHERE attrelid = ANY ($1::oid[]) AND attnum > 0 AND NOT attisdropped ORDER BY attrelid, attnum`
	var schemas, plain []string
	for _, name := range names {
		schemas, plain = append(schemas, name.Schema), append(plain, name.Table)
	}
	found, err := pgread.Collect[surveyRow](ctx, conn, surveyQuery, schemas, plain, publication)
	if err != nil {
		return nil, err
	}
	var oids []uint32
	for _, row := range found {
		oids = append(oids, row.OID)
	}
	columns, err := pgread.Collect[columnRow](ctx, conn, columnsQuery, oids, generatedVersion)
	if err != nil {
		return nil, err
	}
	var attributes []pgread.Attribute
	byTable := map[uint32][]columnRow{}
	for _, column := range columns {
		attributes = append(attributes, column.attribute())
		byTable[column.Table] = append(byTable[column.Table], column)
	}
	types, err := pgread.LoadTypes(ctx, conn, attributes)
	var tables []*table
	for _, row := range found {
		tables = append(tables, row.table(byTable[row.OID], types))
	}
	return tables, err
}

func (row surveyRow) table(columns []columnRow, types pgread.Types) *table {
	t := &table{OID: row.OID, Published: row.Published, parts: row.PartOIDs, members: row.Members, types: types}
	t.Name, t.Key, t.Only = database.Name{Schema: row.Schema, Table: row.Name}, row.Key, !row.Partitioned
	hash := sha256.New()
	_, _ = fmt.Fprintf(hash, "%d %q %q %q\n", row.OID, row.Membership, row.Parts, row.Key)
	for _, c := range columns {
		_, _ = fmt.Fprintf(hash, "%d %q %d %d %q %q\n", c.Number, c.Name, c.Type, c.Modifier, c.Generated, types.Makeup(c.Type))
		if c.Logged {
			t.Attributes = append(t.Attributes, c.attribute())
		} else {
			t.omitted = append(t.omitted, c.Name)
		}
	}
	t.structure = hex.EncodeToString(hash.Sum(nil)[:16])
	if slices.ContainsFunc(t.Key, func(name string) bool { return slices.Contains(t.omitted, name) }) {
		t.Key = nil
	}
	virtual := slices.ContainsFunc(columns, func(c columnRow) bool { return c.Generated == "v" })
	const leaveOut = "or leave it out of Replicate.Tables."
	switch {
	case row.Unlogged != "":
		t.refusal = errs.Hint(errs.Unsupported("%s cannot be mirrored, as changes to %s are not in the log", t.Name, row.Unlogged), "Make it LOGGED, "+leaveOut)
	case row.NoIdentity != "":
		t.refusal = errs.Hint(errs.Unsupported("%s is not mirrored, as %s has no replica identity, and publishing it would make its updates fail", t.Name, row.NoIdentity),
			"Give it a primary key or REPLICA IDENTITY FULL, "+leaveOut)
	case row.FullIdentity && virtual:
		t.refusal = errs.Hint(errs.Unsupported("%s is not mirrored, as its replica identity has a virtual column, and publishing it would make its updates fail", t.Name),
			"Give it a primary key and REPLICA IDENTITY DEFAULT, "+leaveOut)
	case len(t.Attributes) == 0:
		t.refusal = errs.Hint(errs.Unsupported("%s is not mirrored, as it has no columns", t.Name), "Give it one, "+leaveOut)
	}
	return t
}
