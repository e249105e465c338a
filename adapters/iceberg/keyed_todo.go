package iceberg

import (
	"context"
	"errors"
	"iter"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/manifest"
	"github.com/lakeqlgo/lakeql-go/internal/load"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

type matcher struct{}

func newMatcher(*Lake, load.Plan, load.Change) *matcher { return nil }
func (*matcher) match(context.Context, *table) (add, remove []manifest.File, n int64, err error) {
	return nil, nil, 0, errors.ErrUnsupported
}
func (*matcher) close(context.Context, bool) error { return nil }
func (*Lake) Scan(context.Context, string, lakeql.Scan) (array.RecordReader, error) {
	return nil, errors.ErrUnsupported
}
func (*Lake) Alter(context.Context, string, lakeql.Alter) (lakeql.Report, error) {
	return lakeql.Report{}, errors.ErrUnsupported
}
func (*Lake) countRows(context.Context, *table, []manifest.File) (int64, error) {
	return 0, errors.ErrUnsupported
}
func (*Lake) readFiles(context.Context, *table, []manifest.File, schema.Schema) iter.Seq2[arrow.RecordBatch, error] {
	return func(yield func(arrow.RecordBatch, error) bool) { yield(nil, errors.ErrUnsupported) }
}
func (*Lake) deleteOlder(context.Context, *table, lakeql.Maintain, *lakeql.MaintainResult) error {
	return errors.ErrUnsupported
}
func (*Lake) compact(context.Context, *table, lakeql.Maintain, *lakeql.MaintainResult) error {
	return errors.ErrUnsupported
}
