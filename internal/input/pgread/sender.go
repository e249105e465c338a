package pgread

import (
	"context"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/input/database"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// copyHeaderBytes precede the first row of a binary COPY.
const copyHeaderBytes = 19

// ErrChanged means that a table's definition is no longer the one that was read.
var ErrChanged = &lakeql.Error{Kind: lakeql.ErrConflict, Message: "the source's columns changed during the load", Hint: "Run the load again."}

// sender takes one connection's rows into chunks. In a binary COPY their cells are as a chunk has them.
type sender struct {
	ctx   context.Context
	conn  *pgconn.PgConn
	query string
	queue *database.Queue
	chunk database.Chunk
	// skip is how many bytes of the next message are no row.
	skip int
}

// newSender checks that the columns still have their types. That locks the tables, so they keep them.
func newSender(ctx context.Context, conn *pgx.Conn, from string, attributes []Attribute, types Types, fetch database.Fetch, queue *database.Queue) (*sender, error) {
	var names, values []string
	var expected []uint32
	for _, column := range fetch.Columns {
		name, value := Quote(column.Name), Quote(column.Name)
		if column.Binary == nil { // a cast to text would spell some types otherwise than the log does
			value = "CASE WHEN pg_catalog.num_nulls(" + name + ") = 0 THEN pg_catalog.format('%s', " + name + ") END"
		}
		oid := attributes[slices.IndexFunc(attributes, func(a Attribute) bool { return a.Name == column.Name })].Type
		for types.byOID[oid].Base != 0 {
			oid = types.byOID[oid].Base
		}
		names, values, expected = append(names, name), append(values, value), append(expected, oid)
	}
	now, err := conn.PgConn().Prepare(ctx, "", "SELECT "+strings.Join(names, ", ")+" FROM "+from, nil)
	if err != nil {
		return nil, err
	}
	if !slices.EqualFunc(now.Fields, expected, func(field pgconn.FieldDescription, oid uint32) bool { return field.DataTypeOID == oid }) {
		return nil, ErrChanged
	}
	return &sender{ctx: ctx, conn: conn.PgConn(), query: "SELECT " + strings.Join(values, ", ") + " FROM " + from, queue: queue}, nil
}

func (s *sender) send(where string) error {
	s.skip = copyHeaderBytes
	_, err := s.conn.CopyTo(s.ctx, s, "COPY ("+s.query+" WHERE "+where+") TO STDOUT (FORMAT binary)")
	if Code(err) == "25006" {
		return errs.Config("the query would change the database, and an input only reads")
	}
	return err
}

// Write takes one message: a row after the number of its cells, or the number -1 at the end.
func (s *sender) Write(message []byte) (int, error) {
	row := message[s.skip:]
	s.skip = 0
	if int16(big.Uint16(row)) < 0 {
		return len(message), nil
	}
	s.chunk.Data = append(s.chunk.Data, row[2:]...)
	return len(message), s.queue.EndRow(s.ctx, &s.chunk)
}

func (s *sender) flush() error { return s.queue.Put(s.ctx, s.chunk) }
