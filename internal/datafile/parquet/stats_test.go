package parquet

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/schema"
)

func firstChunk(t *testing.T, data []byte) *metadata.ColumnChunkMetaData {
	reader, err := file.NewParquetReader(bytes.NewReader(data))
	require.NoError(t, err)
	chunk, err := reader.MetaData().RowGroup(0).ColumnChunk(0)
	require.NoError(t, err)
	return chunk
}

func TestIcebergBounds(t *testing.T) {
	text := func(s string) string { return hex.EncodeToString([]byte(s)) }
	top := strings.Repeat("\U0010FFFF", 5)
	for _, c := range []struct {
		typeName, first, second, lower, upper string
		nulls, nans                           int64
	}{
		{"boolean", `[true]`, `[null, true]`, "01", "01", 1, 0},
		{"boolean", `[true]`, `[false]`, "00", "01", 0, 0},
		{"int", `[null]`, `[256, -2]`, "feffffff", "00010000", 1, 0},
		{"long", `[1, 256]`, `[-1]`, "ffffffffffffffff", "0001000000000000", 0, 0},
		{"float", `["NaN"]`, `[0]`, "00000080", "00000000", 0, 1},
		{"double", `["NaN", 2, "NaN"]`, `[-1, null]`, "000000000000f0bf", "0000000000000040", 1, 2},
		{"decimal(9,2)", `["1.28"]`, `["-1.28"]`, "80", "0080", 0, 0},
		{"decimal(18,0)", `["0"]`, `["-129"]`, "ff7f", "00", 0, 0},
		{"decimal(38,0)", `["-1", "1"]`, `["18446744073709551616"]`, "ff", "010000000000000000", 0, 0},
		{"string", `[""]`, `["four"]`, "", text("four"), 0, 0},
		{"string", `["äöüäö"]`, `["äöüäü"]`, text("äöüä"), text("äöüå"), 0, 0},
		{"string", `["abc\ud7ffx"]`, `[null]`, text("abc\ud7ff"), text("abd"), 1, 0},
		{"string", `["a"]`, `["` + top + `"]`, text("a"), text(top), 0, 0},
		{"string", `["a"]`, `["` + strings.Repeat("z", 9000) + `"]`, text("a"), text("zzz{"), 0, 0},
		{"binary", `["AAH///8="]`, `[null]`, "0001ffff", "0002", 1, 0},
		{"binary", `["//////8="]`, `[null]`, "ffffffff", "ffffffffff", 1, 0},
		{"uuid", `["f0000000-0000-0000-0000-000000000000"]`, `["10000000-0000-0000-0000-000000000000"]`,
			"10000000000000000000000000000000", "f0000000000000000000000000000000", 0, 0},
		{"struct<a: int>", `[null, {"a": 3}]`, `[{"a": null}]`, "03000000", "03000000", 2, 0},
	} {
		columns, first := parse(t, c.typeName, c.first)
		_, second := parse(t, c.typeName, c.second)
		account := write(t, columns, nil, first, second).account
		stats := &account.Stats[0]
		lower, upper := account.layout.Leaves[0].IcebergBounds(stats, 4)
		require.NotNil(t, lower)
		require.Equal(t, []any{c.lower, c.upper, first.NumRows() + second.NumRows(), c.nulls, c.nans},
			[]any{hex.EncodeToString(lower), hex.EncodeToString(upper), stats.Values, stats.Nulls, stats.NaNs}, "%s %.40s", c.typeName, c.first)
	}
}

func TestBoundsOfRandomStringsAreTheirExtremes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	columns := schema.Schema{{Name: "c", Type: schema.Type{Kind: schema.Binary}}}
	for range 300 {
		values := make([][]byte, 1+random.IntN(40))
		for i := range values {
			for range random.IntN(12) {
				values[i] = append(values[i], byte(-random.IntN(5)/4))
			}
			values[i] = append([]byte{}, values[i]...)
		}
		asJSON, err := json.Marshal(values)
		require.NoError(t, err)
		_, record := parse(t, "binary", string(asJSON))
		stats := write(t, columns, random, record).account.Stats[0]
		require.Equal(t, string(slices.MinFunc(values, bytes.Compare)), string(stats.Min))
		require.Equal(t, string(slices.MaxFunc(values, bytes.Compare)), string(stats.Max))
	}
}

func TestFooterHasNoBoundsBesideNaN(t *testing.T) {
	for values, bounded := range map[string]bool{`[1, 2]`: true, `[1, "NaN"]`: false, `[null]`: false} {
		columns, record := parse(t, "double", values)
		stats, err := firstChunk(t, write(t, columns, nil, record).data).Statistics()
		require.NoError(t, err)
		require.Equal(t, bounded, stats.HasMinMax(), values)
	}
}

func TestEncodingFollowsTheValues(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct {
		typeName, encoding string
		value              func(row int) string
	}{
		{"long", "PLAIN", func(row int) string { return fmt.Sprint(row) }},
		{"long", "PLAIN", func(int) string { return fmt.Sprint(random.IntN(1e6)) }},
		{"long", "RLE_DICTIONARY", func(int) string { return fmt.Sprint(random.IntN(20) * 1e9) }},
		{"double", "PLAIN", func(int) string { return fmt.Sprint(random.Float64()) }},
		{"double", "RLE_DICTIONARY", func(int) string { return fmt.Sprint(float64(random.IntN(99)) / 10) }},
		{"string", "RLE_DICTIONARY", func(int) string { return fmt.Sprintf(`"name %d"`, random.IntN(3000)) }},
		{"string", "PLAIN", func(int) string { return fmt.Sprintf(`"%x"`, random.Uint64()) }},
		{"uuid", "PLAIN", func(int) string { return `"10000000-0000-0000-0000-000000000000"` }},
	} {
		values := make([]string, 20_000)
		for row := range values {
			values[row] = c.value(row)
		}
		columns, record := parse(t, c.typeName, "["+strings.Join(values, ",")+"]")
		out := write(t, columns, nil, record)
		encodings := firstChunk(t, out.data).Encodings()
		require.Equal(t, c.encoding, encodings[len(encodings)-1].String(), values[:3])
		requireArrowReads(t, out)
	}
}
