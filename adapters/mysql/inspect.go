package mysql

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
	"github.com/lakeqlgo/lakeql-go/internal/sql/txload"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// These queries take a schema and a table. MariaDB reads its whole catalog unless a WHERE names both.
const (
	named = " WHERE TABLE_SCHEMA = %[1]s AND TABLE_NAME = %[2]s"

	existsQuery = "SELECT " + readOnly + `,
  EXISTS (SELECT 1 FROM information_schema.TABLES WHERE TABLE_SCHEMA = %[1]s AND TABLE_NAME = '` + sqlload.LoadsTable + `'),
  COALESCE((SELECT TABLE_TYPE FROM information_schema.TABLES` + named + `), '')`

	tableQuery = `SELECT COALESCE(ENGINE, ''), COALESCE(UNIX_TIMESTAMP(CREATE_TIME), 0),
  EXISTS (SELECT 1 FROM information_schema.ENGINES AS e WHERE e.ENGINE = t.ENGINE AND TRANSACTIONS = 'YES'),
  EXISTS (SELECT 1 FROM information_schema.TRIGGERS WHERE EVENT_OBJECT_SCHEMA = %[1]s AND EVENT_OBJECT_TABLE = %[2]s)
FROM information_schema.TABLES AS t` + named

	columnsQuery = `SELECT COLUMN_NAME, IS_NULLABLE = 'NO', EXTRA, DATA_TYPE, COLUMN_TYPE, COALESCE(CHARACTER_SET_NAME, ''), COALESCE(COLLATION_NAME, ''),
  COALESCE(CHARACTER_MAXIMUM_LENGTH, 0), COALESCE(CHARACTER_OCTET_LENGTH, 0), COALESCE(NUMERIC_PRECISION, 0), COALESCE(DATETIME_PRECISION, NUMERIC_SCALE, -1)
FROM information_schema.COLUMNS` + named + " ORDER BY ORDINAL_POSITION"

	referrersQuery = `SELECT DELETE_RULE FROM information_schema.REFERENTIAL_CONSTRAINTS
WHERE UNIQUE_CONSTRAINT_SCHEMA = %[1]s AND REFERENCED_TABLE_NAME = %[2]s`
)

// inspection reads the definition of one table.
type inspection struct {
	dialect
	conn  sqlload.Conn
	name  driver.Name
	shape txload.Shape
	// marked means that lakeql has made or altered the table.
	marked bool
}

func (in *inspection) query(text string) string {
	return fmt.Sprintf(text, in.Literal(in.name.Schema), in.Literal(in.name.Table))
}

func (d dialect) Inspect(ctx context.Context, conn sqlload.Conn, name driver.Name) (txload.Shape, error) {
	if err := d.learn(ctx, conn); err != nil {
		return txload.Shape{}, err
	}
	in := &inspection{dialect: d, conn: conn, name: name}
	var kind string
	err := sqlload.One(ctx, conn, in.query(existsQuery), &in.shape.ReadOnly, &in.shape.HasLog, &kind)
	in.shape.ReadsLog = in.shape.HasLog
	if err != nil || kind == "" {
		return in.shape, err
	}
	missing := in.shape
	if strings.HasSuffix(kind, "VIEW") {
		in.shape.ID, in.shape.View = "view", true
	} else {
		err = in.table(ctx)
	}
	const denied, noSuchTable = 1142, 1146
	switch server, ok := errors.AsType[*mysql.MySQLError](err); {
	case ok && server.Number == noSuchTable:
		return missing, nil // it was dropped just now
	case ok && server.Number == denied && in.shape.Definition == "": // rights on some columns are enough to read those
		in.shape.ID, in.shape.Unsafe = "unread", errs.Hint(err, "To change the table, the user needs rights on all of it.")
	case err != nil:
		return in.shape, err
	}
	err = in.columns(ctx)
	return in.shape, err
}

func (in *inspection) table(ctx context.Context) error {
	shape := &in.shape
	if err := sqlload.One(ctx, in.conn, "SHOW CREATE TABLE "+sqlOf.Name(in.name), new(string), &shape.Definition); err != nil {
		return err
	}
	var (
		engine                 string
		created                int64
		transactions, triggers bool
	)
	if err := sqlload.One(ctx, in.conn, in.query(tableQuery), &engine, &created, &transactions, &triggers); err != nil {
		return err
	}
	if !transactions {
		shape.Unsafe = errs.Hint(errs.Unsupported("a change to %s that fails could not be undone: its engine is %s", in.name, engine),
			"Give the table a storage engine that has transactions.")
	}
	referred, err := in.referrers(ctx)
	if err != nil {
		return err
	}
	if triggers || referred || strings.Contains(shape.Definition, "` FOREIGN KEY (") {
		shape.LostInRebuild = "its triggers or foreign keys"
	}
	mark := markLine.FindStringSubmatch(shape.Definition)
	in.marked = mark != nil
	// The catalog shows triggers, and the foreign keys of other tables, only to users with rights on them.
	unique := strings.Contains(shape.Definition, "\n  UNIQUE KEY ") || strings.Contains(shape.Definition, "\n  PRIMARY KEY ")
	shape.InPlace, shape.Position = !in.marked || unique || shape.LostInRebuild != "", sqlload.ScanOrder
	if in.marked {
		shape.ID = mark[2]
		return nil
	}
	shape.ID, err = in.unmarkedID(ctx, created)
	return err
}

// referrers finds the foreign keys that refer to the table. There are none unless it has an index.
func (in *inspection) referrers(ctx context.Context) (found bool, err error) {
	if !strings.Contains(in.shape.Definition, " KEY ") {
		return false, nil
	}
	var rule string
	err = sqlload.Each(ctx, in.conn, in.query(referrersQuery), func() error {
		found = true
		in.shape.Cascades = in.shape.Cascades || rule != "RESTRICT" && rule != "NO ACTION"
		return nil
	}, &rule)
	return found, err
}

// unmarkedID returns the id of somebody else's table, for which the server has none. Its time of creation
// moves with each ALTER, so it is a new table only if it is also empty.
func (in *inspection) unmarkedID(ctx context.Context, created int64) (string, error) {
	id := "unmarked " + rand.Text()
	if !in.shape.HasLog {
		return id, nil
	}
	query := fmt.Sprintf("SELECT table_id FROM %s WHERE table_name = %s AND kind = 'state' AND table_id LIKE 'unmarked %%' "+
		"AND (UNIX_TIMESTAMP(written_at) > %d OR EXISTS (SELECT 1 FROM %s)) ORDER BY row_id DESC LIMIT 1",
		sqlOf.Name(sqlload.LoadsName(in.name)), in.Literal(in.name.Table), created, sqlOf.Name(in.name))
	err := sqlload.One(ctx, in.conn, query, &id)
	return id, err
}

func (in *inspection) columns(ctx context.Context) error {
	var (
		field  schema.Field
		extra  string
		native columnType
	)
	return sqlload.Each(ctx, in.conn, in.query(columnsQuery), func() error {
		numbered := strings.Contains(extra, "auto_increment")
		if numbered && strings.Contains(extra, "INVISIBLE") { // the key that a server which needs one has added
			in.shape.Position = in.Quote(field.Name)
			return nil
		}
		c := txload.Column{Column: sqlload.Column{Field: field}}
		native.apply(&c)
		if in.marked {
			c.Irregular = nil
		}
		c.Computed = strings.Contains(extra, "VIRTUAL") || strings.Contains(extra, "STORED")
		if c.Required {
			c.Default = in.filler(c, numbered)
		}
		if c.Default != "" {
			c.Required, in.shape.InPlace = false, true
		}
		if strings.Contains(extra, "INVISIBLE") { // which a batch would pass over
			in.shape.InPlace = true
		}
		in.shape.Columns = append(in.shape.Columns, c)
		return nil
	}, &field.Name, &field.Required, &extra, &native.name, &native.full, &native.charset, &native.collation,
		&native.length, &native.bytes, &native.precision, &native.scale)
}

// filler returns the txload.Column.Default of a column. The default of a number is cast, since the
// catalog quotes it, and COALESCE would then turn the input's value into text.
func (in *inspection) filler(c txload.Column, numbered bool) string {
	if numbered {
		return "NULL" // for which the server takes the next number
	}
	value := defaultOf(in.shape.Definition, c.Name)
	switch c.Type.Kind {
	case schema.Boolean, schema.Int, schema.Long, schema.Float, schema.Double, schema.Decimal:
		if value != "" {
			return in.Cast(value, c.Type, c.Type)
		}
	}
	return value
}

func (d dialect) Size(ctx context.Context, conn sqlload.Conn, table driver.Name) (bytes int64, err error) {
	query := "SELECT COALESCE(DATA_LENGTH + INDEX_LENGTH, 0) FROM information_schema.TABLES" + named
	err = sqlload.One(ctx, conn, fmt.Sprintf(query, d.Literal(table.Schema), d.Literal(table.Table)), &bytes)
	return bytes, err
}
