package files

import (
	"bytes"
	"math/big"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	pqfile "github.com/apache/arrow-go/v18/parquet/file"
	pq "github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/stretchr/testify/require"
	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// arrowOf makes a file with the one column v.
func arrowOf(t *testing.T, typ arrow.DataType, records string) string {
	layout := arrow.NewSchema([]arrow.Field{{Name: "v", Type: typ, Nullable: true}}, nil)
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator, layout, strings.NewReader(records))
	require.NoError(t, err)
	var out bytes.Buffer
	w := ipc.NewWriter(&out, ipc.WithSchema(layout))
	require.NoError(t, w.Write(record))
	require.NoError(t, w.Close())
	return out.String()
}

func TestANullTypedPartTakesTheOthersType(t *testing.T) {
	nulls := arrowOf(t, arrow.ListOf(arrow.Null), `[{"v":[null]}]`)
	o, err := trial{}.files(t, write(t, "a.arrow", arrowOf(t, arrow.Null, `[{"v":null}]`), "b.arrow", nulls,
		"c.arrow", arrowOf(t, arrow.ListOf(arrow.PrimitiveTypes.Float64), `[{"v":[1.5]}]`)))
	require.NoError(t, err)
	require.Equal(t, "v: list<double>", o.types())
	require.Equal(t, list("null", "[null]", "[1.5]"), o.rows)
	o, err = trial{}.text(t, nulls)
	require.NoError(t, err)
	require.Equal(t, "v: list<string>", o.types())
}

func TestDurationsHaveOneUnit(t *testing.T) {
	seconds, millis := arrowOf(t, arrow.FixedWidthTypes.Duration_s, `[{"v":5}]`), arrowOf(t, arrow.FixedWidthTypes.Duration_ms, `[{"v":5000}]`)
	_, err := trial{}.files(t, write(t, "a.arrow", seconds, "b.arrow", millis))
	require.ErrorContains(t, err, `column "v" counts its durations in ms`)
	o, err := trial{}.text(t, seconds)
	require.NoError(t, err)
	later := trial{known: "v: long", Options: table}
	later.Conventions = o.conventions
	_, err = later.text(t, seconds)
	require.NoError(t, err)
	_, err = later.text(t, millis)
	require.ErrorContains(t, err, "the table's earlier loads in s")
}

func TestAParquetIntervalIsText(t *testing.T) {
	leaf, err := pq.NewPrimitiveNodeConverted("v", parquet.Repetitions.Required, parquet.Types.FixedLenByteArray, pq.ConvertedTypes.Interval, 12, 0, 0, -1)
	require.NoError(t, err)
	var out bytes.Buffer
	w := pqfile.NewParquetWriter(&out, pq.MustGroup(pq.NewGroupNode("r", parquet.Repetitions.Required, pq.FieldList{leaf}, -1)))
	group, err := w.AppendRowGroupChecked()
	require.NoError(t, err)
	column, err := group.NextColumn()
	require.NoError(t, err)
	_, err = column.(*pqfile.FixedLenByteArrayColumnChunkWriter).WriteBatch([]parquet.FixedLenByteArray{{1, 0, 0, 0, 2, 0, 0, 0, 250, 0, 0, 0}}, nil, nil)
	require.NoError(t, err)
	require.NoError(t, w.Close())
	check(t, map[string]example{"interval": {text: out.String(), rows: list(`"P1M2DT0.25S"`)}})
}

func TestOddPublicFiles(t *testing.T) {
	for name, want := range map[string]struct {
		rows, bad int
	}{
		"parquet-more/datapage_v2_empty_datapage.snappy.parquet": {rows: 1},
		"odd/calamine-minimal_package.xlsx":                      {rows: 193},
		"odd/Export-To-Ghostfolio-parqet-export.csv":             {rows: 27},
		"odd/readxl-deaths.xlsx":                                 {rows: 10, bad: 4},
	} {
		o, err := trial{}.files(t, testenv.Shared(t, name))
		require.NoError(t, err, name)
		require.Equal(t, [2]int{want.rows, want.bad}, [2]int{len(o.rows), len(o.bad)}, name)
	}
}

func TestAvro(t *testing.T) {
	layout, err := avro.Parse(`{"type":"record","name":"r","namespace":"n","fields":[
		{"name":"id","type":["null","long"]}, {"name":"either","type":["int","string"]},
		{"name":"cost","type":{"type":"bytes","logicalType":"decimal","precision":9,"scale":2}},
		{"name":"day","type":{"type":"int","logicalType":"date"}},
		{"name":"at","type":{"type":"long","logicalType":"timestamp-micros"}},
		{"name":"kind","type":{"type":"enum","name":"e","symbols":["A"]}},
		{"name":"kinds","type":{"type":"map","values":{"type":"array","items":"e"}}},
		{"name":"next","type":{"type":"record","name":"node","fields":[{"name":"next","type":["null","node"]}]}}]}`)
	require.NoError(t, err)
	var out bytes.Buffer
	w, err := ocf.NewWriter(&out, layout, ocf.WithCodec(ocf.SnappyCodec()))
	require.NoError(t, err)
	at := time.Date(1969, 12, 31, 0, 0, 0, 0, time.UTC)
	require.NoError(t, w.Encode(map[string]any{"id": nil, "either": int32(7), "cost": big.NewRat(-25, 2), "day": at, "at": at.Add(time.Microsecond),
		"kind": "A", "kinds": map[string]any{"k": []any{"A"}}, "next": map[string]any{"next": map[string]any{"next": nil}}}))
	require.NoError(t, w.Close())
	check(t, map[string]example{"all types": {text: out.String(),
		types: "id: long, either: string, cost: decimal(9,2), day: date, at: timestamptz, kind: string, kinds: map<string, list<string>>, next: struct<next: string>",
		rows:  list(`null,"7","-12.50","1969-12-31","1969-12-31T00:00:00.000001Z","A",{"k":["A"]},{"next":"{\"next\":null}"}`)}})
	_, err = trial{}.text(t, out.String()[:out.Len()-1])
	require.ErrorIs(t, err, lakeql.ErrValidation)
}
