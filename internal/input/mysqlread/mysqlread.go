// Package mysqlread reads the tables and queries of a MySQL or MariaDB server.
package mysqlread

import (
	"context"
	"database/sql"
	"encoding/hex"
	"strconv"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/input/database"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Server is a server. It holds no connection between calls.
type Server struct {
	Config *mysql.Config
	// Classify gives the server's own errors their kind, and returns nil for others.
	Classify func(error) error
}

// session makes a connection unable to write, patient while a load is busy, and unlimited in its rows and lists.
var session = []string{
	"SET SESSION TRANSACTION READ ONLY",
	"SET SESSION time_zone = '+00:00', net_write_timeout = 86400, sql_select_limit = 18446744073709551615, group_concat_max_len = 1073741824",
}

func quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

var dialect = database.Dialect{
	Quote:   quote,
	ByBytes: func(expression string) string { return "CAST(CONVERT(" + expression + " USING utf8mb4) AS BINARY)" },
	Constant: func(text string, t schema.Type) string {
		switch t.Kind {
		case schema.String:
			return "X'" + hex.EncodeToString([]byte(text)) + "'"
		case schema.Timestamp, schema.Timestamptz:
			return "TIMESTAMP '" + strings.NewReplacer("T", " ", "Z", "").Replace(text) + "'"
		case schema.Date, schema.Time:
			return string(t.Kind) + " '" + text + "'"
		}
		return "(" + text + ")"
	},
}

func (s Server) reading(ctx context.Context, do func(*sql.Conn) error) (err error) {
	defer func() {
		if typed := s.Classify(err); err != nil && typed != nil {
			err = typed
		}
	}()
	config := s.Config.Clone()
	config.ParseTime, config.InterpolateParams, config.MultiStatements, config.Params = false, false, false, nil
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return err
	}
	db := sql.OpenDB(connector)
	defer db.Close()
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	for _, statement := range session {
		if _, err := conn.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return do(conn)
}

// DescribeTable implements database.Server.
func (s Server) DescribeTable(ctx context.Context, name database.Name) (*database.Relation, error) {
	const columns = `SELECT column_name, data_type, column_type LIKE '%unsigned%', coalesce(numeric_precision, 0), coalesce(numeric_scale, 0),
			coalesce(character_set_name, 'utf8mb4') = 'utf8mb4'
		FROM information_schema.columns WHERE table_schema = ? AND table_name = ? ORDER BY ordinal_position`
	const key = `SELECT column_name FROM information_schema.statistics
		WHERE table_schema = ? AND table_name = ? AND index_name = 'PRIMARY' ORDER BY seq_in_index`
	relation := &database.Relation{Name: name.String(), Bytes: -1, Dialect: dialect}
	err := s.reading(ctx, func(conn *sql.Conn) error {
		var a attribute
		err := each(ctx, conn, columns, name, func() { relation.Columns = append(relation.Columns, a.column()) },
			&a.name, &a.kind, &a.unsigned, &a.precision, &a.scale, &a.isUTF8)
		if err != nil {
			return err
		}
		return each(ctx, conn, key, name, func() { relation.Key = append(relation.Key, a.name) }, &a.name)
	})
	if err == nil && len(relation.Columns) == 0 {
		err = errs.New(lakeql.ErrNotFound, "the server has no table %s that this user may read", name)
	}
	relation.Fetch = func(ctx context.Context, fetch database.Fetch, queue *database.Queue) error {
		names := []string{}
		for _, column := range fetch.Columns {
			names = append(names, quote(column.Name))
		}
		if len(names) == 0 {
			names = append(names, "1")
		}
		return s.send(ctx, "SELECT "+strings.Join(names, ", ")+" FROM "+quote(name.Schema)+"."+quote(name.Table), fetch, queue)
	}
	return relation, err
}

// each runs a query about a table, and calls got once each row is in the cells.
func each(ctx context.Context, conn *sql.Conn, query string, name database.Name, got func(), cells ...any) error {
	result, err := conn.QueryContext(ctx, query, name.Schema, name.Table)
	if err != nil {
		return err
	}
	defer result.Close()
	for result.Next() {
		if err := result.Scan(cells...); err != nil {
			return err
		}
		got()
	}
	return result.Err()
}

// DescribeQuery implements database.Server.
func (s Server) DescribeQuery(ctx context.Context, query string) (*database.Relation, error) {
	relation := &database.Relation{Name: "query", Bytes: -1, Whole: true, Dialect: dialect}
	wrapped := "SELECT * FROM (\n" + query + "\n) AS query_"
	err := s.reading(ctx, func(conn *sql.Conn) error {
		result, err := conn.QueryContext(ctx, wrapped+" LIMIT 0")
		if err != nil {
			return err
		}
		defer result.Close()
		types, err := result.ColumnTypes()
		for _, t := range types {
			relation.Columns = append(relation.Columns, resultAttribute(t).column())
		}
		return err
	})
	relation.Fetch = func(ctx context.Context, fetch database.Fetch, queue *database.Queue) error {
		if fetch.Where == "" {
			return s.send(ctx, query, fetch, queue) // a subquery may lose its order
		}
		return s.send(ctx, wrapped, fetch, queue)
	}
	return relation, err
}

// send prepares its statement, since only then does the server send every digit of a FLOAT.
func (s Server) send(ctx context.Context, query string, fetch database.Fetch, queue *database.Queue) error {
	if fetch.Where != "" {
		query += " WHERE " + fetch.Where
	}
	return s.reading(ctx, func(conn *sql.Conn) error {
		statement, err := conn.PrepareContext(ctx, query)
		if err != nil {
			return err
		}
		defer statement.Close()
		result, err := statement.QueryContext(ctx)
		if err != nil {
			return err
		}
		defer result.Close()
		cells := make([]cell, max(len(fetch.Columns), 1))
		into := make([]any, len(cells))
		for i := range cells {
			into[i] = &cells[i]
		}
		chunk := queue.Empty()
		for result.Next() {
			if err := result.Scan(into...); err != nil {
				return err
			}
			for i := range fetch.Columns {
				chunk.AppendCell(cells[i].text)
			}
			if err := queue.EndRow(ctx, &chunk); err != nil {
				return err
			}
		}
		if err := result.Err(); err != nil {
			return err
		}
		if err := refuseCuts(ctx, conn); err != nil {
			return err
		}
		return queue.Put(ctx, chunk)
	})
}

// refuseCuts fails if the last statement cut a value, or gave null for one that was too long.
func refuseCuts(ctx context.Context, conn *sql.Conn) error {
	limits := map[int]string{1260: "group_concat_max_len", 1301: "max_allowed_packet"}
	result, err := conn.QueryContext(ctx, "SHOW WARNINGS")
	if err != nil {
		return err
	}
	defer result.Close()
	for result.Next() {
		var level, message string
		var code int
		if err := result.Scan(&level, &code, &message); err != nil {
			return err
		}
		if limit := limits[code]; limit != "" {
			return errs.Hint(errs.Validation("MySQL did not give a value whole: %s", message), "Raise the server's %s, or select less.", limit)
		}
	}
	return result.Err()
}

// cell is a value as text, which is nil for null.
type cell struct{ text, room []byte }

// Scan implements sql.Scanner.
func (c *cell) Scan(value any) error {
	if c.room == nil {
		c.room = make([]byte, 0, 32)
	}
	switch value := value.(type) {
	case nil:
		c.text = nil
		return nil
	case []byte:
		c.room = append(c.room[:0], value...)
	case int64:
		c.room = strconv.AppendInt(c.room[:0], value, 10)
	case uint64:
		c.room = strconv.AppendUint(c.room[:0], value, 10)
	case float32:
		c.room = strconv.AppendFloat(c.room[:0], float64(value), 'g', -1, 32)
	case float64:
		c.room = strconv.AppendFloat(c.room[:0], value, 'g', -1, 64)
	default:
		return errs.Unsupported("the MySQL driver gave a value of type %T", value)
	}
	c.text = c.room
	return nil
}
