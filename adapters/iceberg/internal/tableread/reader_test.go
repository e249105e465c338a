package tableread

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	ice "github.com/apache/iceberg-go"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/manifest"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/internal/rows/keys"
	"github.com/lakeqlgo/lakeql-go/internal/value/convert"
	"github.com/lakeqlgo/lakeql-go/internal/value/render"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// The files of these tests come from arrow-go's writer, as another engine's would.

var (
	longs = arrow.PrimitiveTypes.Int64
	texts = arrow.BinaryTypes.String
	byDay = ice.NewPartitionSpecID(1, ice.PartitionField{SourceIDs: []int{3}, FieldID: 1000, Name: "day", Transform: ice.IdentityTransform{}})
)

func stored(id int, name string, t arrow.DataType) arrow.Field {
	field := arrow.Field{Name: name, Type: t, Nullable: true}
	if id > 0 {
		field.Metadata = arrow.MetadataFrom(map[string]string{"PARQUET:field_id": strconv.Itoa(id)})
	}
	return field
}

func wanted(id int, name string, kind schema.Kind, parts ...schema.Field) schema.Field {
	return schema.Field{ID: id, Name: name, Type: schema.Type{Kind: kind, Fields: parts}}
}

type fixture struct {
	fields   []arrow.Field
	json     string
	content  ice.ManifestEntryContent
	sequence int64
	day      any
	adjust   func(*ice.DataFileBuilder)
}

func (f fixture) write(t *testing.T) manifest.File {
	t.Helper()
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator, arrow.NewSchema(f.fields, nil), strings.NewReader(f.json))
	require.NoError(t, err)
	var content bytes.Buffer
	writer, err := pqarrow.NewFileWriter(record.Schema(), &content, parquet.NewWriterProperties(parquet.WithMaxRowGroupLength(100)), pqarrow.DefaultWriterProps())
	require.NoError(t, err)
	require.NoError(t, writer.Write(record))
	require.NoError(t, writer.Close())
	path := filepath.Join(t.TempDir(), "file.parquet")
	require.NoError(t, os.WriteFile(path, content.Bytes(), 0o600))
	spec, values := *ice.UnpartitionedSpec, map[int]any{}
	if f.day != nil {
		spec, values[1000] = byDay, f.day
	}
	builder, err := ice.NewDataFileBuilder(spec, f.content, path, ice.ParquetFile, values, nil, nil, record.NumRows(), int64(content.Len()))
	require.NoError(t, err)
	if f.adjust != nil {
		f.adjust(builder)
	}
	return manifest.File{DataFile: builder.Build(), Sequence: f.sequence}
}

func newReader(t *testing.T, schemas ...schema.Schema) *Reader {
	t.Helper()
	store, err := objstore.New(storage.Config{})
	require.NoError(t, err)
	return &Reader{Store: store, Schemas: schemas, Specs: map[int]ice.PartitionSpec{0: *ice.UnpartitionedSpec, 1: byDay}, Workers: 2, Memory: 64 << 20}
}

func readAll(t *testing.T, r *Reader, columns schema.Schema, files ...manifest.File) (lines []string, err error) {
	t.Helper()
	for record, err := range r.Read(t.Context(), r.Plan(files), columns) {
		if err != nil {
			return nil, err
		}
		for row := range int(record.NumRows()) {
			lines = append(lines, string(render.Row(nil, record, row)))
		}
	}
	return lines, nil
}

func TestColumnsGoByFieldID(t *testing.T) {
	owner := arrow.StructOf(stored(6, "dropped", longs), stored(7, "mail", texts), stored(8, "age", arrow.PrimitiveTypes.Int32))
	file := fixture{
		fields: []arrow.Field{
			stored(2, "b", arrow.PrimitiveTypes.Float32), stored(1, "a", arrow.PrimitiveTypes.Int32),
			stored(4, "owners", arrow.ListOfField(stored(5, "element", owner))), stored(9, "added", texts),
		},
		json: `[{"a":1,"b":0.1,"owners":[{"dropped":1,"mail":"m","age":3},null],"added":"of a dropped column"},{}]`,
	}.write(t)
	lines, err := readAll(t, newReader(t), schema.Schema{
		wanted(1, "b", schema.Long), wanted(2, "a", schema.Double), wanted(10, "added", schema.String),
		wanted(4, "people", schema.List, wanted(5, "element", schema.Struct, wanted(8, "years", schema.Long), wanted(11, "new", schema.Date), wanted(7, "mail", schema.String))),
	}, file)
	require.NoError(t, err)
	require.Equal(t, []string{
		`{"b":1,"a":0.10000000149011612,"added":null,"people":[{"years":3,"new":null,"mail":"m"},null]}`,
		`{"b":null,"a":null,"added":null,"people":null}`,
	}, lines)
}

func TestFilesTakenOverFromHive(t *testing.T) {
	file := fixture{
		fields: []arrow.Field{stored(0, "old", longs), stored(0, "s", arrow.StructOf(stored(0, "x", texts)))},
		json:   `[{"old":7,"s":{"x":"y"}}]`, day: ice.Date(1),
	}.write(t)
	columns := schema.Schema{wanted(1, "n", schema.Long), wanted(2, "s", schema.Struct, wanted(4, "x", schema.String)), wanted(3, "day", schema.Date)}
	reader := newReader(t)
	_, err := readAll(t, reader, columns, file)
	require.ErrorIs(t, err, lakeql.ErrUnsupported, "without a mapping every column would read as null")

	reader.Mapping = ice.NameMapping{
		{Names: []string{"n", "old"}, FieldID: new(1)},
		{Names: []string{"s"}, FieldID: new(2), Fields: []ice.MappedField{{Names: []string{"x"}, FieldID: new(4)}}},
	}
	lines, err := readAll(t, reader, columns, file)
	require.NoError(t, err)
	require.Equal(t, []string{`{"n":7,"s":{"x":"y"},"day":"1970-01-02"}`}, lines)
}

func TestDeletesApplyByPartitionAndSequence(t *testing.T) {
	fields := []arrow.Field{stored(1, "n", longs), stored(2, "s", arrow.StructOf(stored(4, "tag", texts)))}
	data := func(sequence int64, day int, json string) manifest.File {
		return fixture{fields: fields, json: json, sequence: sequence, day: ice.Date(day)}.write(t)
	}
	equality := func(sequence int64, day any, id int, json string) manifest.File {
		return fixture{
			fields: fields, json: json, sequence: sequence, day: day, content: ice.EntryContentEqDeletes,
			adjust: func(b *ice.DataFileBuilder) { b.EqualityFieldIDs([]int{id}) },
		}.write(t)
	}
	first := data(1, 1, `[{"n":1},{"n":2},{"n":3},{"n":null},{"n":4,"s":{"tag":"x"}},{"n":5,"s":{"tag":"y"}}]`)
	files := []manifest.File{
		first, data(1, 2, `[{"n":2},{"n":6,"s":{"tag":"x"}}]`), data(2, 1, `[{"n":2}]`),
		equality(2, ice.Date(1), 1, `[{"n":2},{"n":null}]`), // not in the other partition, nor in its own commit
		equality(3, nil, 4, `[{"s":{"tag":"x"}}]`),          // in all partitions, by a field that was dropped since
		fixture{
			fields: []arrow.Field{stored(2147483546, "file_path", texts), stored(2147483545, "pos", longs)},
			json:   fmt.Sprintf(`[{"file_path":"other","pos":2},{"file_path":%q,"pos":0}]`, first.FilePath()),
			day:    ice.Date(1), sequence: 1, content: ice.EntryContentPosDeletes,
		}.write(t),
	}
	now := schema.Schema{wanted(1, "n", schema.Long)}
	lines, err := readAll(t, newReader(t, now, schema.Schema{wanted(2, "s", schema.Struct, wanted(4, "tag", schema.String))}), now, files...)
	require.NoError(t, err)
	require.Equal(t, []string{`{"n":3}`, `{"n":5}`, `{"n":2}`, `{"n":2}`}, lines)
}

func TestMatchReadsOnlyFilesThatCanHoldAKey(t *testing.T) {
	numbered := func(from int) manifest.File {
		var rows []string
		for n := range 1000 {
			rows = append(rows, fmt.Sprintf(`{"n":%d}`, from+n))
		}
		bound := func(n int) map[int][]byte { return map[int][]byte{1: binary.LittleEndian.AppendUint64(nil, uint64(n))} }
		return fixture{
			fields: []arrow.Field{stored(1, "n", longs)}, json: "[" + strings.Join(rows, ",") + "]",
			adjust: func(b *ice.DataFileBuilder) { b.LowerBoundValues(bound(from)).UpperBoundValues(bound(from + 999)) },
		}.write(t)
	}
	files, key := []manifest.File{numbered(0), numbered(1000), numbered(2000)}, schema.Schema{wanted(1, "n", schema.Long)}
	require.NoError(t, os.Remove(files[1].FilePath()))
	set := keys.NewSet(key, 1<<20)
	values, _, err := array.FromJSON(memory.DefaultAllocator, longs, strings.NewReader(`[99, 700, 2999, 5000]`))
	require.NoError(t, err)
	require.NoError(t, set.Add([]arrow.Array{values}))

	found, err := newReader(t).Match(t.Context(), files, key, set)
	require.NoError(t, err)
	require.Len(t, found, 2)
	require.Equal(t, []uint64{99, 700}, found[files[0].FilePath()].ToArray())
	require.Equal(t, []uint64{999}, found[files[2].FilePath()].ToArray())
}

func TestBatchesOfLargeValuesStaySmall(t *testing.T) {
	row := `{"s":"` + strings.Repeat("x", 100<<10) + `"}`
	file := fixture{fields: []arrow.Field{stored(1, "s", texts)}, json: "[" + strings.Repeat(row+",", 99) + row + "]"}.write(t)
	var count int64
	for record, err := range newReader(t).Read(t.Context(), []Task{{Data: file}}, schema.Schema{wanted(1, "s", schema.String)}) {
		require.NoError(t, err)
		require.Less(t, convert.Size(record.Column(0), 0, int(record.NumRows())), int64(2<<20))
		count += record.NumRows()
	}
	require.EqualValues(t, 100, count)
}

func TestDamagedFilesAreNamed(t *testing.T) {
	file := fixture{fields: []arrow.Field{stored(1, "n", longs)}, json: `[{"n":1},{"n":2}]`}.write(t)
	whole, err := os.ReadFile(file.FilePath())
	require.NoError(t, err)
	other, err := os.ReadFile(fixture{fields: []arrow.Field{stored(1, "n", longs)}, json: `[{"n":1}]`}.write(t).FilePath())
	require.NoError(t, err)
	for _, content := range [][]byte{nil, whole[:len(whole)/2], append([]byte("PAR1"+strings.Repeat("\xff", 40)), whole[44:]...), other} {
		require.NoError(t, os.WriteFile(file.FilePath(), content, 0o600))
		_, err := readAll(t, newReader(t), schema.Schema{wanted(1, "n", schema.Long)}, file)
		require.ErrorContains(t, err, file.FilePath())
	}
}
