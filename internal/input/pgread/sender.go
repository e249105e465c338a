package pgread

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/input/database"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// ErrChanged means that a table's definition is no longer the one that was read.
var ErrChanged = &lakeql.Error{Kind: lakeql.ErrConflict, Message: "the source's columns changed during the load", Hint: "Run the load again."}

// sender takes one connection's rows into chunks. A plain SELECT costs the server less than a binary COPY,
// as each column can come in the form that is quicker for it.
type sender struct {
	ctx     context.Context
	conn    *pgconn.PgConn
	query   string
	formats []int16
	queue   *database.Queue
	chunk   database.Chunk
	// zoned means that the server would print a column in a time zone other than UTC.
	zoned bool
}

// newSender checks that the columns still have their types. That locks the tables, so they keep them.
func newSender(ctx context.Context, conn *pgx.Conn, from string, attributes []Attribute, types Types, fetch database.Fetch, queue *database.Queue) (*sender, error) {
	var names []string
	var formats []int16
	var expected []uint32
	zoned := false
	for _, column := range fetch.Columns {
		format := int16(pgx.BinaryFormatCode)
		if column.Binary == nil {
			format = pgx.TextFormatCode
		}
		oid := attributes[slices.IndexFunc(attributes, func(a Attribute) bool { return a.Name == column.Name })].Type
		for types.byOID[oid].Base != 0 {
			oid = types.byOID[oid].Base
		}
		zoned = zoned || column.Binary == nil && types.zoned(oid)
		names, formats, expected = append(names, Quote(column.Name)), append(formats, format), append(expected, oid)
	}
	query := "SELECT " + strings.Join(names, ", ") + " FROM " + from
	now, err := conn.PgConn().Prepare(ctx, "", query, nil)
	if err != nil {
		return nil, err
	}
	if !slices.EqualFunc(now.Fields, expected, func(field pgconn.FieldDescription, oid uint32) bool { return field.DataTypeOID == oid }) {
		return nil, ErrChanged
	}
	zoned = zoned && !IsUTC(conn.PgConn().ParameterStatus("TimeZone"))
	return &sender{ctx: ctx, conn: conn.PgConn(), query: query, formats: formats, queue: queue, zoned: zoned}, nil
}

func (s *sender) send(where string) (err error) {
	query := s.query + " WHERE " + where
	if s.zoned { // the count has all rows computed in the database's zone, before the first is printed in UTC
		query = "WITH lakeql_rows AS MATERIALIZED (" + query + `) SELECT * FROM lakeql_rows
			WHERE (SELECT pg_catalog.set_config('timezone', 'UTC', count(*) >= 0) FROM lakeql_rows) IS NOT NULL`
	}
	result := s.conn.ExecParams(s.ctx, query, nil, nil, nil, s.formats)
	for err == nil && result.NextRow() {
		s.chunk.AppendCells(result.Values())
		err = s.queue.EndRow(s.ctx, &s.chunk)
	}
	_, closing := result.Close()
	if Code(closing) == "25006" {
		return errs.Config("the query would change the database, and an input only reads")
	}
	return cmp.Or(err, closing)
}

func (s *sender) flush() error { return s.queue.Put(s.ctx, s.chunk) }
