package iceberg

import (
	"context"
	"iter"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	ice "github.com/apache/iceberg-go"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/manifest"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/tableread"
	"github.com/lakeqlgo/lakeql-go/internal/batch"
	"github.com/lakeqlgo/lakeql-go/internal/convert"
	"github.com/lakeqlgo/lakeql-go/internal/datafile"
	"github.com/lakeqlgo/lakeql-go/internal/errs"
	"github.com/lakeqlgo/lakeql-go/internal/render"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// rewrite gives each file of the census a run of its own. That keeps the order of all loads, and
// after a lost race only the files that came or gained deletes meanwhile are written.
func (a *alteration) rewrite(ctx context.Context, base *table, now *census) error {
	earlier := map[string]*run{}
	for _, r := range a.runs {
		earlier[r.tasks[0].Data.FilePath()] = r
	}
	a.runs = make([]*run, len(now.tasks))
	for i, task := range now.tasks {
		if a.runs[i] = earlier[task.Data.FilePath()]; a.runs[i] == nil || !a.runs[i].holds(now) {
			a.runs[i] = &run{tasks: []tableread.Task{task}, seen: now}
		}
	}
	columns := a.columns()
	if err := base.rewritable(columns); err != nil {
		return err
	}
	return writeRuns(ctx, a.reader, a.runs, func(ctx context.Context, r *run, config datafile.Config) ([]manifest.File, error) {
		config.Schema = columns
		batches := a.converted(ctx, base, r)
		if a.request.DryRun {
			return nil, tableread.Pump(ctx, batches, columns, 1, config.Memory, rows.Discard{})
		}
		return a.writeBeside(ctx, base, r.tasks[0].Data, ice.EntryContentData, config, batches)
	})
}

// converted yields a run's rows with the new names and types.
func (a *alteration) converted(ctx context.Context, base *table, r *run) iter.Seq2[arrow.RecordBatch, error] {
	// What is promoted is read with its new type at once.
	read, layout := slices.Clone(a.after), a.after.Arrow()
	for i := range read {
		if a.retyped[i] {
			read[i] = renamed(a.before[i], a.after[i])
		}
	}
	return batch.Produce(func(emit func(arrow.RecordBatch) error) error {
		for record, err := range a.reader.Read(ctx, r.tasks, read) {
			if err != nil {
				return err
			}
			values := slices.Clone(record.Columns())
			for i := range values {
				if !a.retyped[i] {
					continue
				}
				if values[i], err = retype(values[i], a.before[i], a.after[i].Type); err != nil {
					return errs.Hint(errs.Validation("cannot change %s: %w", base.name, err),
						"Nothing was changed. Choose a type that holds every value, or replace those rows first.")
				}
			}
			if err := emit(array.NewRecordBatch(layout, values, record.NumRows())); err != nil {
				return err
			}
		}
		return nil
	})
}

// retype converts a column, or says which value would change.
func retype(from arrow.Array, column schema.Field, to schema.Type) (arrow.Array, error) {
	// A declared type lets a time without a zone stand for UTC, which is what is asked for. It would
	// also take the text 007 for 7, which is a value changed.
	options := convert.Options{Name: column.Name, Declared: to.Kind == schema.Timestamptz || !holdsText(column)}
	var first *rows.Bad
	values, err := convert.Column(from, to, options, func(bad rows.Bad) {
		if first == nil {
			first = &bad
		}
	})
	switch {
	case err != nil:
		return nil, err
	case first != nil:
		return nil, errs.Validation("column %s: %s", errs.Quote(first.Column), first.Reason)
	}
	if lost := nulled(from, values); lost != nil {
		return nil, errs.Validation("column %s: %s would become null", errs.Quote(column.Name), errs.Quote(string(lost)))
	}
	return values, nil
}

func holdsText(field schema.Field) bool {
	return field.Type.Kind == schema.String || slices.ContainsFunc(field.Type.Fields, holdsText)
}

// nulled returns the text of a value, at any depth, that is null after its conversion, or nil. A load
// takes "NA" for a missing number, but here it is a value that the table holds.
func nulled(from, to arrow.Array) []byte {
	for row := range from.Len() {
		if from.IsValid(row) && to.IsNull(row) {
			return render.Text([]byte{}, from, row)
		}
	}
	switch from := from.(type) {
	case *array.Struct:
		if to, ok := to.(*array.Struct); ok {
			for i, field := range from.DataType().(*arrow.StructType).Fields() {
				j := slices.IndexFunc(to.DataType().(*arrow.StructType).Fields(), func(f arrow.Field) bool { return schema.SameName(f.Name, field.Name) })
				if lost := nulled(from.Field(i), to.Field(j)); lost != nil {
					return lost
				}
			}
		}
	case array.ListLike:
		if to, ok := to.(array.ListLike); ok && from.Len() > 0 {
			return nulled(elements(from), elements(to))
		}
	}
	return nil
}

func elements(lists array.ListLike) arrow.Array {
	start, _ := lists.ValueOffsets(0)
	_, end := lists.ValueOffsets(lists.Len() - 1)
	return array.NewSlice(lists.ListValues(), start, end)
}

// renamed returns before, with the names that its fields have in after.
func renamed(before, after schema.Field) schema.Field {
	before.Name, before.Type.Fields = after.Name, slices.Clone(before.Type.Fields)
	for i, part := range before.Type.Fields {
		if j := slices.IndexFunc(after.Type.Fields, func(f schema.Field) bool { return f.ID == part.ID }); j >= 0 {
			before.Type.Fields[i] = renamed(part, after.Type.Fields[j])
		}
	}
	return before
}

// lostField returns the name of a struct field, at any depth, that before has and after lacks.
func lostField(before, after schema.Field) string {
	if before.Type.Kind != after.Type.Kind {
		return ""
	}
	for _, part := range before.Type.Fields {
		i := after.Type.Fields.Index(part.Name)
		if i < 0 {
			return part.Name
		}
		if lost := lostField(part, after.Type.Fields[i]); lost != "" {
			return lost
		}
	}
	return ""
}
