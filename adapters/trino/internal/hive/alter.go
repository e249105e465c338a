package hive

import (
	"context"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/google/uuid"

	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/catalog"
	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/dialect"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/input/parquetfile"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/rows/batch"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// rewrite is what a table knows that is being written anew, from its files or else from selection.
type rewrite struct {
	files     []string
	selection *catalog.Selection
	next      dialect.Definition
	// levels are the folders of a table whose partitioning is only in its definition.
	levels []level
}

// ForRewrite implements driver.RewriteChooser. Parquet columns go by their names, so ALTER TABLE would
// turn a renamed one into nulls.
func (t *Table) ForRewrite(ctx context.Context, alteration driver.Alteration) (driver.Table, error) {
	name := t.state.Name
	if len(alteration.Properties) > 0 {
		return nil, errs.Unsupported("%s is no Iceberg table, so its properties cannot be set", name)
	}
	a, err := dialect.NewAlter(t.state, alteration)
	if err != nil {
		return nil, err
	}
	if err := t.definition.Restatable(name, true); err != nil {
		return nil, err
	}
	whole := *t
	whole.rewrite = &rewrite{next: a.Definition(t.definition, dialect.HiveColumn)}
	for _, l := range t.levels {
		if column, ok := a.Column(l.Source); ok && l.real && alteration.PartitionBy == nil {
			whole.rewrite.levels = append(whole.rewrite.levels, level{Name: column.Name, Source: column.Name})
		}
	}
	files, own, err := t.ownFiles(ctx)
	switch {
	case err != nil:
		return nil, err
	case own:
		whole.rewrite.files = files
		return &whole, nil
	case !alteration.Rewrite:
		return nil, catalog.NeedsConsent(name, "change the columns")
	}
	if err := t.definition.Writable(name, dialect.Narrow); err != nil {
		return nil, err
	}
	whole.rewrite.selection, err = t.dest.Select(ctx, name, t.backing, t.definition, 0)
	return &whole, err
}

// ownFiles lists the table's files, if lakeql made the table and it has no others. Of another's table,
// only Trino knows which files count and how they are read.
func (t *Table) ownFiles(ctx context.Context) (files []string, own bool, err error) {
	if !t.journal.Own {
		return nil, false, nil
	}
	files, err = t.filesIn(ctx, t.folder)
	if err != nil {
		return nil, false, err
	}
	files = slices.DeleteFunc(files, hidden)
	if slices.ContainsFunc(files, func(file string) bool { return uuid.Validate(strings.TrimSuffix(path.Base(file), ".parquet")) != nil }) {
		return nil, false, nil
	}
	if len(partitionColumns(t.levels)) == 0 {
		return files, true, nil
	}
	elsewhere, err := t.partitionsElsewhere(ctx, partitionColumns(t.levels))
	return files, len(elsewhere) == 0, err
}

// hidden reports whether Trino passes over a file.
func hidden(location string) bool {
	return strings.HasSuffix(location, "/") || strings.ContainsAny(path.Base(location)[:1], "_.")
}

var errEnough = errors.New("the reader was released")

// readFiles gives the rows as they are stored, whatever Trino's access rules show of them.
func (t *Table) readFiles(ctx context.Context, read driver.Read) array.RecordReader {
	columns := t.state.Schema
	if len(read.Columns) > 0 {
		columns = nil
		for _, name := range read.Columns {
			columns = append(columns, t.state.Schema[t.state.Schema.Index(name)])
		}
	}
	return batch.Reader(columns.Arrow(), func(yield func(arrow.RecordBatch, error) bool) {
		for _, location := range t.rewrite.files {
			err := t.readFile(ctx, location, columns, read.Memory, func(b rows.Batch) error {
				if len(b.Bad) > 0 {
					return errs.New(lakeql.ErrValidation, "%s: column %s: %s", location, errs.Quote(b.Bad[0].Column), b.Bad[0].Reason)
				}
				if !yield(b.Record, nil) {
					return errEnough
				}
				return nil
			})
			if err != nil && !errors.Is(err, errEnough) {
				yield(nil, err)
			}
			if err != nil {
				return
			}
		}
	})
}

func (t *Table) readFile(ctx context.Context, location string, columns schema.Schema, memory int64, emit func(rows.Batch) error) error {
	object, err := t.dest.Store.Open(ctx, location)
	if err != nil {
		return err
	}
	defer func() { _ = object.Close() }() // it was only read
	file, err := parquetfile.Open(ctx, location, object, rows.Options{
		Known: columns, Declared: columns.Names(), Workers: 1, Memory: memory, Notice: func(string) {}, Progress: func(int64) {},
	})
	if err != nil {
		return err
	}
	decoder := file.Decoders(columns)()
	for chunk := 0; ; chunk++ {
		err := decoder.Take(ctx, chunk)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := decoder.Decode(ctx, emit); err != nil {
			return err
		}
	}
}
