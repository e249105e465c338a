package catalog

import (
	"context"
	"regexp"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/dialect"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/rows/batch"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// Selection is what SELECT shows of a table that is to be written anew from it.
type Selection struct {
	Table driver.Name
	Rows  int64
	// Aside is the name under which the old table can stay.
	Aside driver.Name
}

// NeedsConsent is the error for a rewrite from SELECT that the user has not asked for.
func NeedsConsent(table driver.Name, obstacle string) error {
	return errs.Hint(errs.Unsupported("Trino cannot %s of %s in place", obstacle, table),
		"Use Alter.Rewrite to write the table anew from what SELECT shows of it. The old one is kept.")
}

const seeAll = "Run it as a user who sees the whole table."

// Select prepares a rewrite of a table, whose rows from holds. It refuses if SELECT is seen not to show them
// as they are stored: there are at least so many.
func (c Catalog) Select(ctx context.Context, table, from driver.Name, definition dialect.Definition, atLeast int64) (*Selection, error) {
	count, err := c.Server().Count(ctx, dialect.SQL.Name(from))
	if err != nil {
		return nil, err
	}
	if count < atLeast {
		return nil, errs.Hint(errs.New(lakeql.ErrAuth, "SELECT shows %d of the %d rows of %s, and a rewrite would lose the others", count, atLeast, table), seeAll)
	}
	ruled, err := c.ruled(ctx, "*", table)
	if err != nil {
		return nil, err
	}
	if ruled {
		return nil, errs.Hint(errs.New(lakeql.ErrAuth, "SELECT shows %s through a row filter or a column mask, and a rewrite would store only that", table), seeAll)
	}
	if err := c.checkPartitions(ctx, from, definition.Properties.Texts("partitioned_by")); err != nil {
		return nil, err
	}
	aside := table
	aside.Table += strings.ReplaceAll(time.Now().UTC().Format("_before_20060102150405.000"), ".", "_")
	return &Selection{Table: table, Rows: count, Aside: aside}, nil
}

// checkPartitions notices a row filter on the partition columns of a Hive table, which leaves no trace in a plan.
func (c Catalog) checkPartitions(ctx context.Context, table driver.Name, columns []string) error {
	if len(columns) == 0 {
		return nil
	}
	distinct := "SELECT DISTINCT " + sqlload.List(columns, dialect.SQL.Quote) + " FROM "
	unseen, err := c.Server().Count(ctx, "("+distinct+dialect.System(table, "partitions")+" EXCEPT "+distinct+dialect.SQL.Name(table)+")")
	if err != nil || unseen == 0 {
		return err
	}
	return errs.Hint(errs.New(lakeql.ErrAuth, "SELECT shows no row in %d of the partitions of %s, and a rewrite would lose any that are hidden", unseen, table),
		seeAll+" If those partitions are empty, unregister them.")
}

// Check makes a reader of the table's rows fail at its end unless it has given them all.
func (s *Selection) Check(reader array.RecordReader) array.RecordReader {
	return batch.Reader(reader.Schema(), func(yield func(arrow.RecordBatch, error) bool) {
		defer reader.Release()
		var count int64
		for reader.Next() {
			count += reader.RecordBatch().NumRows()
			if !yield(reader.RecordBatch(), nil) {
				return
			}
		}
		switch {
		case reader.Err() != nil:
			yield(nil, reader.Err())
		case count != s.Rows:
			yield(nil, errs.Hint(errs.New(lakeql.ErrConflict, "%s had %d rows, but %d were read from it", s.Table, s.Rows, count),
				"Nothing was changed. Run it again while nothing else writes to the table."))
		}
	})
}

// Filtered reports whether a row filter hides rows of an Iceberg or Hive table from this user.
func (c Catalog) Filtered(ctx context.Context, table driver.Name) (bool, error) {
	return c.ruled(ctx, `"$path"`, table)
}

// RefuseFiltered is for a DELETE, which would pass over the hidden rows.
func (c Catalog) RefuseFiltered(ctx context.Context, table driver.Name) error {
	filtered, err := c.Filtered(ctx, table)
	if err != nil || !filtered {
		return err
	}
	return errs.Hint(errs.New(lakeql.ErrAuth, "a row filter hides rows of %s, which would not be removed", table), seeAll)
}

var computing = regexp.MustCompile(`"name"\s*:\s*"(Scan)?(Filter|Project|Values)|constraint on \[`)

// ruled reports whether access rules come between a table's columns and this user. Trino shows those only
// in a query's plan, which without them is a bare scan.
func (c Catalog) ruled(ctx context.Context, columns string, table driver.Name) (bool, error) {
	var plan string
	err := sqlload.One(ctx, c.Client, "EXPLAIN (FORMAT JSON) SELECT "+columns+" FROM "+dialect.SQL.Name(table), &plan)
	return computing.MatchString(plan), err
}
