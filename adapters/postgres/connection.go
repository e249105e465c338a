package postgres

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

// allDigits makes the text of a float exact. It lasts for one transaction, as a pooler neither takes
// the setting at the start of a session nor keeps it with the client.
const allDigits = "SET LOCAL extra_float_digits = 3"

// moneyType is the name by which pgx knows a column of money: its oid.
const moneyType = "790"

// onlySets matches a statement whose effect would stay behind, on a connection that a pooler hands on.
var onlySets = regexp.MustCompile(`(?i)^\s*SET\s`)

type connector struct{ driver.Connector }

func (c connector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return connection{conn.(*stdlib.Conn)}, nil
}

// connection runs each query in a transaction. A query takes two round trips, and between transactions
// a pooler may give the server's connection to another client.
type connection struct{ *stdlib.Conn }

func (c connection) server() *pgconn.PgConn { return c.Conn.Conn().PgConn() }

func (c connection) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	if c.server().TxStatus() != 'I' {
		return c.Conn.QueryContext(ctx, query, args)
	}
	begun, err := c.server().Exec(ctx, "BEGIN; "+allDigits+"; SELECT scale(CAST(CAST(0 AS money) AS numeric))").ReadAll()
	if err != nil {
		return nil, err
	}
	scale, _ := strconv.Atoi(string(begun[len(begun)-1].Rows[0][0]))
	rows, err := c.Conn.QueryContext(ctx, query, args)
	if err == nil {
		return newResult(ctx, c.server(), rows.(*stdlib.Rows), scale, !onlySets.MatchString(query)), nil
	}
	if c.server().Exec(ctx, "ROLLBACK").Close() != nil || !needsNoTransaction(err) {
		return nil, err
	}
	// This mode takes one round trip.
	return c.Conn.QueryContext(ctx, query, append([]driver.NamedValue{{Value: pgx.QueryExecModeExec}}, args...))
}

// needsNoTransaction reports the error of a statement such as VACUUM, or of a procedure that commits.
func needsNoTransaction(err error) bool {
	server, ok := errors.AsType[*pgconn.PgError](err)
	return ok && (server.Code == "25001" || server.Code == "2D000")
}

// result is the rows of a query in a transaction of its own, which commits after the last of them.
type result struct {
	*stdlib.Rows
	end    func(statement string) error
	commit bool
	// money lists the columns of that type, which has moneyScale digits after the point.
	money      []int
	moneyScale int
	// zoned lists the columns whose text has times in the session's zone.
	zoned []int
}

func newResult(ctx context.Context, server *pgconn.PgConn, rows *stdlib.Rows, moneyScale int, commit bool) *result {
	r := &result{Rows: rows, commit: commit, moneyScale: moneyScale}
	r.end = func(statement string) error {
		if server.TxStatus() == 'I' {
			return nil
		}
		return server.Exec(ctx, statement).Close()
	}
	for i := range rows.Columns() {
		if rows.ColumnTypeDatabaseTypeName(i) == moneyType {
			r.money = append(r.money, i)
		}
		if slices.Contains(zonedTypes, rows.ColumnTypeDatabaseTypeName(i)) {
			r.zoned = append(r.zoned, i)
		}
	}
	return r
}

func (r *result) Next(dest []driver.Value) error {
	err := r.Rows.Next(dest)
	if errors.Is(err, io.EOF) && r.commit {
		if err := r.end("COMMIT"); err != nil {
			return err
		}
	}
	for _, i := range r.money {
		if text, ok := dest[i].(string); ok && err == nil {
			dest[i] = plainMoney(text, r.moneyScale)
		}
	}
	for _, i := range r.zoned {
		if text, ok := dest[i].(string); ok && err == nil {
			dest[i] = zonedTime.ReplaceAllStringFunc(text, inUTC)
		}
	}
	return err
}

func (r *result) Close() error {
	err := r.Rows.Close()
	_ = r.end("ROLLBACK") // the pool discards a connection that is still in a transaction
	return err
}

var notDigits = regexp.MustCompile(`\D`)

// plainMoney turns an amount as the server's locale spells it into a number.
func plainMoney(text string, scale int) string {
	number := notDigits.ReplaceAllString(text, "") + "e-" + strconv.Itoa(scale)
	if strings.ContainsAny(text, "-(") {
		number = "-" + number
	}
	amount, ok := new(big.Rat).SetString(number)
	if !ok {
		return text
	}
	return amount.FloatString(scale)
}
