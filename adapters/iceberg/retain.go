package iceberg

import (
	"context"
	"encoding/binary"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/manifest"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/tableread"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// deleteOlder removes the rows that are older than the result's Cutoff. A row without a time stays.
func (l *Lake) deleteOlder(ctx context.Context, t *table, maintain lakeql.Maintain, result *lakeql.MaintainResult) error {
	r := l.newRemover(0, maintain.Memory/2)
	r.dryRun = maintain.DryRun
	r.find = func(ctx context.Context, base *table, files []manifest.File) (tableread.Positions, error) {
		column, err := base.state.TimeColumn(maintain.TimeColumn)
		if err != nil {
			return nil, err
		}
		return olderRows(ctx, r.reader, files, column, result.Cutoff)
	}
	if _, err := t.state.TimeColumn(maintain.TimeColumn); err != nil {
		return err
	}
	var deleted int64
	err := l.revise(ctx, t, &r.drafts, func(ctx context.Context, base *table) (*edit, error) {
		change, err := r.plan(ctx, base)
		if err != nil {
			return nil, err
		}
		if deleted = change.rowsDeleted; deleted == 0 || maintain.DryRun {
			return nil, nil
		}
		change.operation = "maintain"
		return change, nil
	})
	if err == nil {
		result.RowsDeleted += deleted
	}
	return err
}

// olderRows returns the rows from before cutoff. It reads only the files whose bounds lie on both
// sides of it. A date is older once the whole of its day is, in UTC.
func olderRows(ctx context.Context, reader *tableread.Reader, files []manifest.File, column schema.Field, cutoff time.Time) (tableread.Positions, error) {
	limit := cutoff.UnixMicro()
	older := func(values arrow.Array, row int) bool {
		return values.IsValid(row) && int64(values.(*array.Timestamp).Value(row)) < limit
	}
	if column.Type.Kind == schema.Date {
		limit = cutoff.UTC().Truncate(24*time.Hour).Unix() / (24 * 60 * 60)
		older = func(values arrow.Array, row int) bool {
			return values.IsValid(row) && int64(values.(*array.Date32).Value(row)) < limit
		}
	}
	var whole, mixed []manifest.File
	for _, file := range files {
		lower, hasLower := timeBound(file.LowerBoundValues()[column.ID])
		upper, hasUpper := timeBound(file.UpperBoundValues()[column.ID])
		nulls, counted := file.NullValueCounts()[column.ID]
		switch {
		case hasLower && lower >= limit, file.Count() == 0:
		case hasUpper && upper < limit && counted && nulls == 0:
			whole = append(whole, file)
		default:
			mixed = append(mixed, file)
		}
	}
	found, err := reader.Where(ctx, mixed, column, older)
	for _, file := range whole {
		all := roaring64.New()
		all.AddRange(0, uint64(file.Count()))
		found[file.FilePath()] = all
	}
	return found, err
}

func timeBound(bound []byte) (value int64, known bool) {
	switch len(bound) {
	case 4:
		return int64(int32(binary.LittleEndian.Uint32(bound))), true
	case 8:
		return int64(binary.LittleEndian.Uint64(bound)), true
	}
	return 0, false
}
