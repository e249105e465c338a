package values

import (
	"database/sql"
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeqlgo/lakeql-go/internal/input/records"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/value/convert"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// databaseKinds holds the names that mean one thing in every database. Integers are all long, and
// floats double: SQLite's INTEGER and REAL have 64 bits.
var databaseKinds = map[schema.Kind][]string{
	schema.Boolean:     {"BOOL", "BOOLEAN"},
	schema.Long:        {"TINYINT", "SMALLINT", "MEDIUMINT", "INT", "INTEGER", "BIGINT", "INT2", "INT4", "INT8"},
	schema.Double:      {"REAL", "FLOAT", "DOUBLE", "DOUBLE PRECISION", "FLOAT4", "FLOAT8"},
	schema.Decimal:     {"DECIMAL", "NUMERIC"},
	schema.Date:        {"DATE"},
	schema.Time:        {"TIME"},
	schema.Timestamp:   {"TIMESTAMP", "DATETIME", "DATETIME2", "SMALLDATETIME"},
	schema.Timestamptz: {"TIMESTAMPTZ", "TIMESTAMP WITH TIME ZONE", "DATETIMEOFFSET"},
	schema.UUID:        {"UUID", "UNIQUEIDENTIFIER"},
	schema.Binary:      {"BYTEA", "BLOB", "TINYBLOB", "MEDIUMBLOB", "LONGBLOB", "BINARY", "VARBINARY", "IMAGE"},
	schema.String: {"TEXT", "TINYTEXT", "MEDIUMTEXT", "LONGTEXT", "CHAR", "BPCHAR", "VARCHAR", "NCHAR", "NVARCHAR",
		"JSON", "JSONB", "XML", "ENUM", "MONEY", "SMALLMONEY"},
}

// SQL returns the source of a query's result.
func SQL(result *sql.Rows) rows.Source { return &onceSource{feed: &query{result: result}} }

type query struct {
	result  *sql.Rows
	columns []*sql.ColumnType
	once    records.Once
}

func (q *query) declare(root *column, notice func(string)) (open bool, err error) {
	if q.result == nil {
		return false, errors.New("the query's rows are nil")
	}
	if q.columns, err = q.result.ColumnTypes(); err != nil {
		return false, err
	}
	fields := make([]arrow.Field, len(q.columns))
	for i, column := range q.columns {
		fields[i].Name = column.Name()
	}
	for i, name := range convert.UniqueNames(fields, notice) {
		stated := databaseType(q.columns[i])
		if _, err := root.field(name, stated); err != nil {
			return false, err
		}
		open = open || stated.Kind == ""
	}
	return open, nil
}

// databaseType returns a column's type, or none if only its values can tell.
func databaseType(column *sql.ColumnType) schema.Type {
	name := strings.ToUpper(column.DatabaseTypeName())
	if before, rest, sized := strings.Cut(name, "("); sized {
		_, after, _ := strings.Cut(rest, ")")
		name = strings.TrimSpace(before) + after
	}
	for kind, names := range databaseKinds {
		if !slices.Contains(names, name) {
			continue
		}
		if kind != schema.Decimal {
			return schema.Type{Kind: kind}
		}
		if precision, scale, ok := column.DecimalSize(); ok && 0 < precision && precision <= 38 && 0 <= scale && scale <= precision {
			return schema.Type{Kind: kind, Precision: int(precision), Scale: int(scale)}
		} else if ok {
			return schema.Type{Kind: schema.String}
		}
	}
	return schema.Type{}
}

func (q *query) start(root *column) (*pass, error) {
	if err := q.once.Use(); err != nil {
		return nil, err
	}
	cells, targets := make([]any, len(q.columns)), make([]any, len(q.columns))
	for i := range cells {
		targets[i] = &cells[i]
	}
	return &pass{root: root, stop: func() {}, next: func() error {
		if !q.result.Next() {
			if err := q.result.Err(); err != nil {
				return feedError{err}
			}
			return io.EOF
		}
		if err := q.result.Scan(targets...); err != nil {
			return feedError{err}
		}
		for i, field := range root.fields {
			if err := field.add(reflect.ValueOf(meaning(cells[i], field.stated.Kind, q.columns[i]))); err != nil {
				return field.place(err)
			}
		}
		root.endRecord()
		return nil
	}}, nil
}

// meaning returns what a driver's value stands for in a column of a kind. Drivers have one type for
// all times, and many send any value as bytes of text.
func meaning(value any, kind schema.Kind, column *sql.ColumnType) any {
	switch v := value.(type) {
	case []byte:
		switch {
		case kind == schema.UUID && len(v) == 16 && column.DatabaseTypeName() == "UNIQUEIDENTIFIER":
			// SQL Server sends the first three groups with their lowest byte first.
			slices.Reverse(v[:4])
			slices.Reverse(v[4:6])
			slices.Reverse(v[6:8])
		case kind != "" && kind != schema.Binary && (kind != schema.UUID || len(v) != 16):
			return string(v)
		}
	case time.Time:
		_, offset := v.Zone()
		switch {
		case kind == schema.Date:
			return sqlDate(v)
		case kind == schema.Time:
			return sqlTime(v)
		case kind == schema.Timestamp && (offset == 0 || v.Location() == time.Local):
			return sqlTimestamp(v)
		}
	}
	return value
}
