package conformance

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// MySQL returns the target for a MySQL source. Its rows are read through db, in which double quotes are for names.
func MySQL(source Source, schema string, db *sql.DB) Target {
	read := SQLReader(db, "")
	return Target{Source: backticks{source}, Schema: schema, Read: func(ctx context.Context, schema, table string) ([]Row, error) {
		rows, err := read(ctx, schema, table)
		return rows, missing(err)
	}}
}

// backticks respells the suite's queries for MySQL.
type backticks struct{ Source }

func (b backticks) Query(ctx context.Context, sql string) (array.RecordReader, error) {
	reader, err := b.Source.Query(ctx, strings.ReplaceAll(sql, `"`, "`"))
	return reader, missing(err)
}

// missing says as the other servers do that there is no such table.
func missing(err error) error {
	if err != nil && (strings.Contains(err.Error(), "doesn't exist") || strings.Contains(err.Error(), "Unknown database")) {
		return errors.Join(lakeql.ErrNotFound, fmt.Errorf("it does not exist: %w", err))
	}
	return err
}
