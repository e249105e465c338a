package input

import (
	"database/sql"
	"iter"

	"github.com/lakeqlgo/lakeql-go/internal/input/values"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// Slice returns records as rows. A record is a struct, a pointer to one, or a map with string keys.
// They must not change until the load ends.
//
// A struct's exported fields are its columns, with those of an embedded struct in its place. A tag
// gives another name, leaves a field out, makes its zero value null, or states its type:
//
//	ID    int64     `lakeql:"id"`
//	Note  string    `lakeql:"-"`
//	Sent  time.Time `lakeql:"sent,omitzero"`
//	Price string    `lakeql:"price,type=decimal(12,2)"`
//
// A field tagged `json:"-"` is left out too, unless it has a lakeql tag.
//
// Nil is null. A [time.Time] is a timestamptz, cut to microseconds. A value that implements
// [database/sql/driver.Valuer] or [encoding.TextMarshaler] is loaded as what that method returns.
// Where a Go type does not tell a column's type, as in a map[string]any, all the records do.
func Slice[T any](records []T) lakeql.Input { return rows.InputOf(values.Slice(records)) }

// Seq returns an iterator's records, as [Slice] describes them, for one load. Each is copied before
// the next is asked for. Types that only values can tell come from the first 10,000 or so, and a
// later record that needs another fails the load: state such types in [lakeql.Load.Types].
func Seq[T any](records iter.Seq[T]) lakeql.Input {
	return Seq2(func(yield func(T, error) bool) {
		for record := range records {
			if !yield(record, nil) {
				return
			}
		}
	})
}

// Seq2 is [Seq] for an iterator that can fail. Its first error fails the load, whose error wraps it.
func Seq2[T any](records iter.Seq2[T, error]) lakeql.Input { return rows.InputOf(values.Seq(records)) }

// SQL returns a query's rows, for one load. The caller still closes them. Column types are those that
// the driver reports, with every integer as long and every float as double. The others are inferred
// as in [Seq].
func SQL(result *sql.Rows) lakeql.Input { return rows.InputOf(values.SQL(result)) }
