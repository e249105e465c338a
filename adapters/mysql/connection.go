package mysql

import (
	"context"
	"database/sql/driver"
	"errors"
	"maps"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
)

// session is what lakeql's statements rely on, whatever the server's defaults are.
var session = map[string]string{
	"sql_mode":              "'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION'",
	"time_zone":             "'+00:00'",
	"autocommit":            "1",
	"completion_type":       "0",
	"foreign_key_checks":    "1",
	"unique_checks":         "1",
	"sql_auto_is_null":      "0",
	"sql_big_selects":       "1",
	"sql_safe_updates":      "0",
	"sql_select_limit":      "18446744073709551615",
	"sql_quote_show_create": "1",
	// MariaDB would give a subquery's answer for 'a' to 'A' too. MySQL skips the comment.
	"optimizer_switch":  "CONCAT('semijoin=on' /*M! , ',subquery_cache=off' */)",
	"net_write_timeout": "86400", // a slow reader of a result is no fault
}

// killTime bounds the attempt to end a cancelled statement.
const killTime = 5 * time.Second

// firstWarning asks about the statement before it. Preparing it would come between them.
const firstWarning = "SHOW WARNINGS LIMIT 1"

type connector struct{ driver.Connector }

func newConnector(address *mysql.Config) (driver.Connector, error) {
	address = address.Clone()
	address.Params = maps.Clone(session)
	address.ClientFoundRows = true // an UPDATE counts also the rows that it leaves the same
	address.MaxAllowedPacket = 0   // ask the server
	inner, err := mysql.NewConnector(address)
	return connector{inner}, err
}

func (c connector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	own := connection{withoutQuery: conn.(withoutQuery), connector: c}
	own.id, own.host, err = own.identity(ctx)
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return own, nil
}

// withoutQuery is the driver's connection but for QueryContext, so that database/sql prepares each query.
// Only a prepared one gets its rows in binary: as text, a FLOAT has just six digits.
type withoutQuery interface {
	driver.Conn
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.SessionResetter
	driver.Validator
}

type connection struct {
	withoutQuery
	connector connector
	// id is the session's number on the server that host names. One address may lead to several servers.
	id, host string
}

func (c connection) identity(ctx context.Context) (id, host string, err error) {
	rows, err := c.withoutQuery.(driver.QueryerContext).QueryContext(ctx, "SELECT CONCAT(CONNECTION_ID()), CONCAT(@@hostname, ':', @@port)", nil)
	if err != nil {
		return "", "", err
	}
	values := make([]driver.Value, 2)
	err = rows.Next(values)
	id, host = sqlload.Text(values[0]), sqlload.Text(values[1])
	return id, host, errors.Join(err, rows.Close())
}

// ExecContext ends the session on the server if ctx ends. The driver only hangs up, and the statement
// would run on, with its locks.
func (c connection) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	result, err := c.withoutQuery.ExecContext(ctx, query, args)
	if err != nil && ctx.Err() != nil {
		c.kill(context.WithoutCancel(ctx))
	}
	return result, err
}

// kill may fail: the session then ends with its statement.
func (c connection) kill(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, killTime)
	defer cancel()
	conn, err := c.connector.Connect(ctx)
	if err != nil {
		return
	}
	defer func() { _ = conn.Close() }()
	if other := conn.(connection); other.host == c.host {
		_, _ = other.withoutQuery.ExecContext(ctx, "KILL "+c.id, nil)
	}
}

func (c connection) PrepareContext(ctx context.Context, query string) (driver.Stmt, error) {
	const cannotBePrepared = 1295
	asText := unprepared{conn: c.withoutQuery.(driver.QueryerContext), query: query}
	if query == firstWarning {
		return asText, nil
	}
	statement, err := c.withoutQuery.PrepareContext(ctx, query)
	if server, ok := errors.AsType[*mysql.MySQLError](err); ok && server.Number == cannotBePrepared {
		return asText, nil
	}
	return statement, err
}

// unprepared is a query that goes as text.
type unprepared struct {
	driver.Stmt // database/sql calls none of the methods that this leaves to it
	conn        driver.QueryerContext
	query       string
}

func (unprepared) Close() error  { return nil }
func (unprepared) NumInput() int { return 0 }

func (u unprepared) QueryContext(ctx context.Context, _ []driver.NamedValue) (driver.Rows, error) {
	return u.conn.QueryContext(ctx, u.query, nil)
}
