package iceberg

import (
	"context"
	"encoding/binary"
	"slices"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/manifest"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/tableread"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// deleteOlder removes the rows that are older than the cutoff.
func (t *table) deleteOlder(_ context.Context, upkeep driver.Upkeep) (driver.Update, error) {
	column := t.state.Schema[t.state.Schema.Index(upkeep.TimeColumn)]
	r := t.lake.newRemover(0, upkeep.Memory/2)
	r.find = func(ctx context.Context, base *table, files []manifest.File) (tableread.Positions, error) {
		if !slices.ContainsFunc(base.state.Schema, func(f schema.Field) bool { return f.ID == column.ID }) {
			return nil, errs.New(lakeql.ErrConflict, "column %s of %s was replaced meanwhile", errs.Quote(column.Name), t.name)
		}
		return olderRows(ctx, r.reader, files, column, upkeep.Cutoff)
	}
	return r.update(t, "maintain"), nil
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
