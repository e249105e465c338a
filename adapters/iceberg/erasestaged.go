package iceberg

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	ice "github.com/apache/iceberg-go"
	itable "github.com/apache/iceberg-go/table"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/manifest"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/object"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/tableread"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/datafile"
	"github.com/lakeqlgo/lakeql-go/internal/datafile/parquet"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// stagedErasure takes rows out of a table's staged loads, by staging copies of them.
type stagedErasure struct {
	drafts
	planned  *table
	deletion driver.Deletion
	reader   *tableread.Reader
	// loads has those that were searched, by the value of their property.
	loads map[string]*erasedLoad
}

// erasedLoad is a staged load, and its rows that are to go from each of its parts.
type erasedLoad struct {
	*stagedLoad
	rows []tableread.Positions
	// count is that of the first part.
	count int64
	// name is that of the copy's record once it is written. Written are its new files, and obsolete those that
	// they replace.
	name              string
	written, obsolete []string
}

func newStagedErasure(t *table, deletion driver.Deletion) *stagedErasure {
	return &stagedErasure{drafts: drafts{store: t.lake.store}, planned: t, deletion: deletion,
		reader: t.lake.newReader(0, deletion.Memory/2), loads: map[string]*erasedLoad{}}
}

// affected returns base's staged loads that have rows to erase.
func (x *stagedErasure) affected(ctx context.Context, base *table) (loads []*erasedLoad, err error) {
	all, err := base.allStaged(ctx)
	if err != nil {
		return nil, err
	}
	for _, s := range all {
		if s.begun {
			return nil, errs.Hint(errs.New(lakeql.ErrConflict, "the load %s of table %s is half published", errs.Quote(s.CommitRecord.ID), base.name),
				"Publish it again to finish it, or discard it if it was rolled back.")
		}
		if x.loads[s.value] == nil {
			load, err := x.search(ctx, s)
			if err != nil {
				return nil, err
			}
			x.loads[s.value] = load
		}
		if x.loads[s.value].count > 0 {
			loads = append(loads, x.loads[s.value])
		}
	}
	return loads, nil
}

func (x *stagedErasure) search(ctx context.Context, s *stagedLoad) (*erasedLoad, error) {
	load, first := &erasedLoad{stagedLoad: s}, s.Parts[0]
	inFirst := asWritten(x.planned.state.Schema, first.columns, first.oldIDs())
	if err := x.checkColumns(s, inFirst); err != nil {
		return nil, err
	}
	for _, part := range s.Parts {
		where, err := x.deletion.Where.Bind(renumbered(inFirst, first.columns, part.columns))
		if err != nil {
			return nil, err
		}
		// A staged delete has only keys. Its other columns are not null, but unknown.
		if !part.Add && slices.ContainsFunc(where.Columns(), func(column schema.Field) bool { return indexOfID(part.columns, column.ID) < 0 }) {
			return load, nil
		}
		files, err := part.files(ctx, x.planned.manifests)
		if err != nil {
			return nil, err
		}
		rows, err := x.reader.Meeting(ctx, files, where)
		if err != nil {
			return nil, err
		}
		load.rows = append(load.rows, rows)
	}
	for _, rows := range load.rows[0] {
		load.count += int64(rows.GetCardinality())
	}
	return load, nil
}

// checkColumns refuses a load that may have a column of the condition in a form which the table has given up.
func (x *stagedErasure) checkColumns(s *stagedLoad, asStaged schema.Schema) error {
	where, err := x.deletion.Where.Bind(asStaged)
	if err != nil {
		return err
	}
	first := s.Parts[0]
	old := slices.DeleteFunc(slices.Clone(first.columns), func(f schema.Field) bool { return f.ID > first.oldIDs() })
	if hasOthers(where.Columns(), first.columns) && hasOthers(old, asStaged) {
		return errs.Hint(errs.Config("the columns of table %s have changed since the load %s was staged, so its rows cannot be searched", x.planned.name, errs.Quote(s.CommitRecord.ID)),
			"Discard that load, and erase again.")
	}
	return nil
}

// hasOthers reports whether fields has one, at any depth, whose id known lacks.
func hasOthers(fields, known schema.Schema) bool {
	return slices.ContainsFunc(fields, func(f schema.Field) bool {
		at := indexOfID(known, f.ID)
		return at < 0 || hasOthers(f.Type.Fields, known[at].Type.Fields)
	})
}

func indexOfID(fields schema.Schema, id int) int {
	return slices.IndexFunc(fields, func(f schema.Field) bool { return f.ID == id })
}

// renumbered gives the fields of view that have an id of from the id of their namesake in to.
func renumbered(view, from, to schema.Schema) schema.Schema {
	view = slices.Clone(view)
	for i, field := range view {
		at := indexOfID(from, field.ID)
		if at < 0 || to.Index(from[at].Name) < 0 {
			continue
		}
		namesake := to[to.Index(from[at].Name)]
		view[i].ID, view[i].Type.Fields = namesake.ID, renumbered(field.Type.Fields, from[at].Type.Fields, namesake.Type.Fields)
	}
	return view
}

func (x *stagedErasure) count(ctx context.Context, base *table) (rows int64, err error) {
	loads, err := x.affected(ctx, base)
	for _, load := range loads {
		rows += load.count
	}
	return rows, err
}

// properties writes the copies, and returns the table properties that put them in the loads' places.
func (x *stagedErasure) properties(ctx context.Context, base *table) (map[string]string, error) {
	loads, err := x.affected(ctx, base)
	if err != nil {
		return nil, err
	}
	properties := map[string]string{}
	for _, load := range loads {
		if load.name == "" {
			if err := x.copy(ctx, base, load); err != nil {
				return nil, err
			}
		}
		properties[stagedKey(load.CommitRecord.ID)] = load.name
	}
	return properties, nil
}

func (x *stagedErasure) copy(ctx context.Context, base *table, load *erasedLoad) error {
	record, out := *load.stagedLoad, object.Batch{}
	record.Parts = slices.Clone(record.Parts)
	record.CommitRecord.Rows = max(record.CommitRecord.Rows-load.count, 0)
	load.obsolete = []string{load.location}
	for i, part := range load.Parts {
		files, err := x.copyPart(ctx, load, i)
		if err != nil {
			return err
		}
		copied := &record.Parts[i]
		copied.Manifest, copied.Bytes = "", sizeOf(files)
		load.obsolete = append(load.obsolete, part.Manifest)
		if len(files) == 0 {
			continue
		}
		copied.Manifest = objstore.Join(base.stagedFolder(), base.mark().NewName()+".avro")
		out[copied.Manifest], _, err = manifest.Encode(stagedShape{base.meta, part}, 0, copied.Manifest, manifest.Entries{Added: files})
		if err != nil {
			return err
		}
	}
	name := base.mark().NewName() + ".json"
	data, err := json.Marshal(record)
	if err != nil {
		return err
	}
	out[objstore.Join(base.stagedFolder(), name)] = data
	for location := range out {
		load.written = append(load.written, location)
	}
	if err := base.lake.put(ctx, out); err != nil {
		return err
	}
	load.name = name
	return nil
}

// copyPart returns the files of one of a load's parts, with copies in the places of those that lose rows.
func (x *stagedErasure) copyPart(ctx context.Context, load *erasedLoad, index int) (kept []manifest.File, err error) {
	part := load.Parts[index]
	files, err := part.files(ctx, x.planned.manifests)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		task := tableread.Task{Data: file, Without: load.rows[index][file.FilePath()]}
		if task.Without == nil {
			kept = append(kept, file)
			continue
		}
		folder := file.FilePath()[:strings.LastIndexAny(file.FilePath(), `/\`)]
		config := datafile.Config{Schema: part.columns, Workers: x.reader.Workers, Memory: x.reader.Memory, Locations: func([]any) []string {
			return []string{objstore.Join(folder, object.TableMark(part.Table).NewName()+".parquet")}
		}}
		config.Format = x.formatOf(load.Parts[0].columns, part.columns)
		written, err := x.write(ctx, config, x.reader.Read(ctx, []tableread.Task{task}, part.columns))
		if err != nil {
			return nil, err
		}
		load.obsolete = append(load.obsolete, file.FilePath())
		for _, w := range written {
			load.written = append(load.written, w.Locations...)
			copied, err := manifest.NewFile(part.Spec, ice.EntryContentData, file.Partition(), w.Locations[0], w)
			if err != nil {
				return nil, err
			}
			kept = append(kept, copied)
		}
	}
	return kept, nil
}

// formatOf returns the format that the table asks for the files of a load's first part, under the ids of any part.
// It has no sort order, so the publish sorts them.
func (x *stagedErasure) formatOf(first, columns schema.Schema) datafile.Format {
	format := x.planned.fileFormat(ice.EntryContentData, first)
	carried := datafile.Format{Compression: format.Compression, Metrics: map[int]datafile.Metrics{}, Blooms: map[int]parquet.Bloom{}}
	var carry func(from, to schema.Schema)
	carry = func(from, to schema.Schema) {
		for i := range from {
			carried.Metrics[to[i].ID], carried.Blooms[to[i].ID] = format.Metrics[from[i].ID], format.Blooms[from[i].ID]
			carry(from[i].Type.Fields, to[i].Type.Fields)
		}
	}
	carry(first, renumbered(first, first, columns))
	return carried
}

// stagedShape is a table's metadata with the columns and the partitioning of a staged load's files.
type stagedShape struct {
	itable.Metadata
	part stagedPart
}

func (s stagedShape) CurrentSchema() *ice.Schema               { return s.part.Schema }
func (s stagedShape) PartitionSpecByID(int) *ice.PartitionSpec { return &s.part.Spec }

// replaced returns the files of the loads whose copies an edit has staged.
func (x *stagedErasure) replaced(e *edit) (files []string) {
	for _, load := range x.loads {
		if load.stagedBy(e) {
			files = append(files, load.obsolete...)
		}
	}
	return files
}

func (l *erasedLoad) stagedBy(e *edit) bool {
	return l.name != "" && valueOf(e).set[stagedKey(l.CommitRecord.ID)] == l.name
}

// close removes the copies that the edit which has landed, if any, does not have.
func (x *stagedErasure) close(ctx context.Context, landed *edit) {
	for _, load := range x.loads {
		if !load.stagedBy(landed) {
			x.planned.lake.tidy(ctx, load.written)
		}
	}
}
