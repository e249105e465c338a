package tableread

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	ice "github.com/apache/iceberg-go"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/manifest"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/rows/keys"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// PositionColumns are those of a position delete file, with the ids that the specification reserves.
var PositionColumns = schema.Schema{
	{Name: "file_path", Type: schema.Type{Kind: schema.String}, Required: true, ID: 2147483546},
	{Name: "pos", Type: schema.Type{Kind: schema.Long}, Required: true, ID: 2147483545},
}

// Positions holds some rows of data files, by the files' paths. No bitmap in it is empty.
type Positions map[string]*roaring64.Bitmap

func (p Positions) of(path string) *roaring64.Bitmap {
	if p[path] == nil {
		p[strings.Clone(path)] = roaring64.New()
	}
	return p[path]
}

// Deleted returns the positions of the task's deleted rows. The caller may change the bitmap.
func (r *Reader) Deleted(ctx context.Context, task Task) (*roaring64.Bitmap, error) {
	deleted, byColumns := roaring64.New(), map[string][]manifest.File{}
	if task.Without != nil {
		deleted.Or(task.Without)
	}
	for _, file := range task.Deletes {
		if file.ContentType() == ice.EntryContentEqDeletes {
			ids := fmt.Sprint(file.EqualityFieldIDs())
			byColumns[ids] = append(byColumns[ids], file)
			continue
		}
		named, err := r.Named(ctx, file)
		if err != nil {
			return nil, err
		}
		if positions := named[task.Data.FilePath()]; positions != nil {
			deleted.Or(positions)
		}
	}
	for _, files := range byColumns {
		positions, err := r.equal(ctx, task.Data, files)
		if err != nil {
			return nil, err
		}
		deleted.Or(positions)
	}
	return deleted, nil
}

// AllDeleted is Deleted for many tasks at once.
func (r *Reader) AllDeleted(ctx context.Context, tasks []Task) ([]*roaring64.Bitmap, error) {
	if err := r.readDeletes(ctx, tasks); err != nil {
		return nil, err
	}
	deleted := make([]*roaring64.Bitmap, len(tasks))
	for i, task := range tasks {
		var err error
		if deleted[i], err = r.Deleted(ctx, task); err != nil {
			return nil, err
		}
	}
	return deleted, nil
}

// readDeletes reads the tasks' position delete files side by side: many tasks would each wait for the same ones.
func (r *Reader) readDeletes(ctx context.Context, tasks []Task) error {
	files := slices.DeleteFunc(DeletesOf(tasks), func(file manifest.File) bool {
		_, known := r.positions.Load(file.FilePath())
		return known || file.ContentType() != ice.EntryContentPosDeletes
	})
	// One file's failure must not cancel the others, as whoever waits for those would get the wrong error.
	return r.eachFile(ctx, files, func(_ context.Context, _ int, file manifest.File) error {
		_, err := r.Named(ctx, file)
		return err
	})
}

// Named returns the rows that a position delete file names. The caller must not change them.
func (r *Reader) Named(ctx context.Context, file manifest.File) (Positions, error) {
	once, known := r.positions.Load(file.FilePath())
	if !known {
		once, _ = r.positions.LoadOrStore(file.FilePath(), sync.OnceValues(func() (Positions, error) { return r.readPositions(ctx, file) }))
	}
	named, err := once.(func() (Positions, error))()
	if err != nil {
		r.positions.Delete(file.FilePath())
	}
	return named, err
}

func (r *Reader) readPositions(ctx context.Context, entry manifest.File) (Positions, error) {
	file, err := r.open(ctx, entry, PositionColumns)
	if err != nil {
		return nil, err
	}
	defer file.close()
	named := Positions{}
	return named, file.read(ctx, func(record arrow.RecordBatch, _ uint64) error {
		paths, positions := record.Column(0).(*array.String), record.Column(1).(*array.Int64)
		if paths.NullN()+positions.NullN() > 0 {
			return fmt.Errorf("the delete file %s lacks a path or a position", file.path)
		}
		var current *roaring64.Bitmap
		for row, position := range positions.Values() {
			if row == 0 || paths.Value(row) != paths.Value(row-1) {
				current = named.of(paths.Value(row))
			}
			current.Add(uint64(position))
		}
		return nil
	})
}

// equal returns the rows of data that equality delete files on the same columns remove.
func (r *Reader) equal(ctx context.Context, data manifest.File, files []manifest.File) (_ *roaring64.Bitmap, err error) {
	key, err := r.keyOf(files[0].EqualityFieldIDs())
	if err != nil {
		return nil, fmt.Errorf("the delete file %s: %w", files[0].FilePath(), err)
	}
	set := keys.NewSet(key.leaves(), r.Memory/4)
	defer func() { err = errors.Join(err, set.Close()) }()
	tasks := make([]Task, len(files))
	for i, file := range files {
		tasks[i].Data = file
	}
	for record, err := range r.Read(ctx, tasks, schema.Schema(key)) {
		if err == nil {
			err = set.Add(key.values(record))
		}
		if err != nil {
			return nil, err
		}
	}
	found, err := r.Match(ctx, []manifest.File{data}, schema.Schema(key), set)
	return found.of(data.FilePath()), err
}

func (r *Reader) keyOf(ids []int) (keyColumns, error) {
	if len(ids) == 0 {
		return nil, errors.New("it names no column")
	}
	key := make(keyColumns, len(ids))
	for i, id := range ids {
		if !slices.ContainsFunc(r.Schemas, func(columns schema.Schema) (found bool) {
			key[i], found = pathTo(columns, id)
			return found
		}) {
			return nil, errs.Unsupported("it compares field %d, which is no plain column of the table", id)
		}
	}
	return key, nil
}

// pathTo returns the column that holds a field, cut down to the structs on the way to it.
func pathTo(fields schema.Schema, id int) (schema.Field, bool) {
	for _, field := range fields {
		if field.ID == id {
			return field, !field.Type.Nested()
		}
		if field.Type.Kind != schema.Struct {
			continue
		}
		if inner, found := pathTo(field.Type.Fields, id); found {
			field.Type.Fields = schema.Schema{inner}
			return field, true
		}
	}
	return schema.Field{}, false
}

// keyColumns are the columns of a key. One that is a struct stands for its only leaf.
type keyColumns schema.Schema

func (k keyColumns) leaves() schema.Schema {
	leaves := slices.Clone(schema.Schema(k))
	for i := range leaves {
		for leaves[i].Type.Kind == schema.Struct {
			leaves[i] = leaves[i].Type.Fields[0]
		}
	}
	return leaves
}

func (k keyColumns) values(record arrow.RecordBatch) []arrow.Array {
	values := slices.Clone(record.Columns())
	for i := range values {
		for values[i].DataType().ID() == arrow.STRUCT {
			values[i] = values[i].(*array.Struct).Field(0)
		}
	}
	return values
}
