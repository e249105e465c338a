package values_test

import (
	"database/sql"
	"encoding/json"
	"errors"
	"math"
	"math/big"
	"net/netip"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/input/values"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/testing/recordstest"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

type object = map[string]any

var kolkata = time.FixedZone("IST", 19_800)

// read reads a source into a table with these columns, if any.
func read(t *testing.T, source rows.Source, known string) *recordstest.Result {
	t.Helper()
	var options rows.Options
	if known != "" {
		options.Known = recordstest.Columns(known)
	}
	result, err := recordstest.Read(t.Context(), source, options)
	require.NoError(t, err)
	return result
}

func generated[T any](n int, record func(i int) T) rows.Source {
	return values.Seq(func(yield func(T, error) bool) {
		for i := 0; i < n && yield(record(i), nil); i++ {
		}
	})
}

type Audit struct {
	By string `lakeql:"by"`
}

type order struct {
	ID int `lakeql:"id"`
	*Audit
	Small  int16
	Big    uint64
	Price  string    `lakeql:"price,omitzero,type=decimal(12,2)"`
	At     time.Time `lakeql:"at,omitzero"`
	Day    time.Time `lakeql:"day,type=date"`
	Key    uuid.UUID
	Hash   [2]byte
	Note   sql.NullString
	Count  sql.Null[int32]
	From   netip.Addr
	Huge   big.Int
	Lines  []*Audit
	Labels map[string]float32
	Secret string `lakeql:"-"`
	hidden int
}

func TestStructs(t *testing.T) {
	result := read(t, values.Slice([]*order{{
		ID: 1, Audit: &Audit{"ann"}, Small: -2, Big: math.MaxUint64, Price: "12.50",
		At: time.Date(2025, 1, 2, 5, 30, 0, 1999, kolkata), Day: time.Date(2025, 1, 2, 0, 0, 0, 0, kolkata),
		Key: uuid.UUID{15: 1}, Hash: [2]byte{1, 2}, Note: sql.NullString{Valid: true}, Count: sql.Null[int32]{V: 3, Valid: true},
		From: netip.MustParseAddr("::1"), Huge: *big.NewInt(7), Lines: []*Audit{{"bo"}, nil}, Labels: map[string]float32{"b": 0.1, "a": 2},
		Secret: "s", hidden: 1,
	}, {}}), "")
	require.Equal(t, "struct<id: long, by: string, Small: int, Big: decimal(20,0), price: decimal(12,2), at: timestamptz, day: date, "+
		"Key: uuid, Hash: binary, Note: string, Count: int, From: string, Huge: string, Lines: list<struct<by: string>>, Labels: map<string, float>>", result.Types())
	require.Equal(t, []string{
		`{"id":1,"by":"ann","Small":-2,"Big":18446744073709551615,"price":12.50,"at":"2025-01-02T00:00:00.000001Z","day":"2025-01-02",` +
			`"Key":"00000000-0000-0000-0000-000000000001","Hash":"0102","Note":"","Count":3,"From":"::1","Huge":"7","Lines":[{"by":"bo"},null],"Labels":{"a":2.0,"b":0.1}}`,
		`{"id":0,"by":null,"Small":0,"Big":0,"price":null,"at":null,"day":"0001-01-01",` +
			`"Key":"00000000-0000-0000-0000-000000000000","Hash":"0000","Note":null,"Count":null,"From":"","Huge":"0","Lines":null,"Labels":null}`,
	}, result.Rows)
	require.Equal(t, result.Types(), read(t, values.Slice([]order{}), "").Types(), "types do not depend on values")
}

func TestMapsAreInferredFromTheWholeSlice(t *testing.T) {
	all := make([]object, 30_000)
	for i := range all {
		all[i] = object{"n": i, "code": i, "wide": 0.5, "nothing": nil}
	}
	all[len(all)-1] = object{"n": 1.5, "code": "007", "wide": 1<<53 + 1, "late": object{"tags": []any{1, nil}}}
	result := read(t, values.Slice(all), "")
	require.Equal(t, "struct<code: string, n: double, nothing: string, wide: string, late: struct<tags: list<long>>>", result.Types())
	require.Equal(t, []string{
		`{"code":"29998","n":29998.0,"nothing":null,"wide":"0.5","late":null}`,
		`{"code":"007","n":1.5,"nothing":null,"wide":"9007199254740993","late":{"tags":[1,null]}}`,
	}, result.Rows[len(all)-2:])
}

func TestValuesWhoseTypeVariesAreKeptAsText(t *testing.T) {
	result := read(t, values.Slice([]object{{"v": object{"a": []any{1, "x", object{"c": 1}, object{"d": nil}}}}, {"v": object{"b": true}}, {"v": 2}, {"v": object{}}}), "")
	require.Equal(t, []string{`{"v":"{\"a\":[1,\"x\",{\"c\":1},{\"d\":null}]}"}`, `{"v":"{\"b\":true}"}`, `{"v":"2"}`, `{"v":"{}"}`}, result.Rows)
}

func TestJSONNumbersKeepTheirDigits(t *testing.T) {
	result := read(t, values.Slice([]object{{
		"a": json.Number("9007199254740993"), "b": json.Number("0.25"), "c": json.Number("0.1234567890123456789"), "d": json.Number("12.50"),
	}}), "d: decimal(4,2)")
	require.Equal(t, []string{`{"a":9007199254740993,"b":0.25,"c":"0.1234567890123456789","d":12.50}`}, result.Rows)
}

func TestTheTablesTypesRule(t *testing.T) {
	noon := time.Date(2025, 1, 2, 12, 0, 0, 0, time.UTC)
	result := read(t, values.Slice([]object{
		{"N": 2.0, "m": object{"k": 1}, "s": map[string]int{"x": 1}, "at": noon},
		{"N": "3"}, {"N": 2.5}, {"at": noon.In(kolkata)},
	}), "n: int, m: map<string, long>, s: struct<x: long>, at: timestamp")
	require.Equal(t, []string{`{"N":2,"at":"2025-01-02T12:00:00","m":{"k":1},"s":{"x":1}}`, `{"N":3,"at":null,"m":null,"s":null}`}, result.Rows)
	require.Equal(t, []string{
		`input:3: N: "2.5" does not fit type int exactly`,
		`input:4: at: "2025-01-02T12:00:00Z" has a time zone, which a timestamp would lose`,
	}, result.Bad)
	require.JSONEq(t, `{"N":2.5,"at":null,"m":null,"s":null}`, result.Originals[0])
}

func TestAnIteratorMayReuseItsRecord(t *testing.T) {
	reused := object{}
	result := read(t, generated(20_000, func(i int) object { reused["n"] = i; return reused }), "")
	require.Len(t, result.Rows, 20_000)
	require.Equal(t, []string{`{"n":0}`, `{"n":19999}`}, []string{result.Rows[0], result.Rows[19_999]})
}

func TestAnIteratorThatNeedsAnotherTypeNamesTheOption(t *testing.T) {
	for column, last := range map[string]object{"n": {"n": 1.5}, "late": {"late": 1.5}} {
		source := func() rows.Source {
			return generated(20_000, func(i int) object {
				if i == 19_999 {
					return last
				}
				return object{"n": i}
			})
		}
		_, err := recordstest.Read(t.Context(), source(), rows.Options{})
		require.ErrorIs(t, err, lakeql.ErrValidation)
		require.ErrorContains(t, err, `input:20000: column "`+column+`" needs type double`)
		require.ErrorContains(t, err, "Load.Types")
		require.Len(t, read(t, source(), column+": double").Rows, 20_000)
	}
}

func TestAnIteratorsErrorIsWrappedAndTheIteratorEnded(t *testing.T) {
	broken, ended := errors.New("broken"), false
	source := values.Seq(func(yield func(Audit, error) bool) {
		defer func() { ended = true }()
		_ = yield(Audit{}, nil) && yield(Audit{}, broken) && yield(Audit{}, nil)
	})
	_, err := recordstest.Read(t.Context(), source, rows.Options{})
	require.ErrorIs(t, err, broken)
	require.NotErrorIs(t, err, lakeql.ErrValidation)
	require.True(t, ended)
	_, err = recordstest.Read(t.Context(), source, rows.Options{})
	require.ErrorContains(t, err, "read already")
}

func TestWhatCannotBeLoadedIsRefused(t *testing.T) {
	type tree struct{ Left, Right *tree }
	type badTag struct {
		A int `lakeql:"a,omitempty"`
	}
	cycle := object{}
	cycle["self"] = cycle
	for _, c := range []struct {
		source rows.Source
		kind   error
		want   string
	}{
		{values.Slice([]int{1}), lakeql.ErrConfig, "must be a struct or a map"},
		{values.Slice([]struct{ C chan int }{}), lakeql.ErrConfig, `column "C": a table has no type for Go's chan int`},
		{values.Slice([]struct{ a int }{{a: 1}}), lakeql.ErrConfig, "no exported field"},
		{values.Slice([]tree{}), lakeql.ErrConfig, "contains itself"},
		{values.Slice([]badTag{}), lakeql.ErrConfig, `option "omitempty" is unknown`},
		{values.Slice([]*Audit{{}, nil}), lakeql.ErrValidation, "input:2: the record is nil"},
		{values.Slice([]object{cycle}), lakeql.ErrValidation, "contains itself"},
		{values.Slice([]object{{"a": object{"b": 1i}}}), lakeql.ErrValidation, `input:1: column "a.b"`},
	} {
		_, err := recordstest.Read(t.Context(), c.source, rows.Options{})
		require.ErrorIs(t, err, c.kind, c.want)
		require.ErrorContains(t, err, c.want)
	}
}

func BenchmarkStructs(b *testing.B) {
	type event struct {
		ID      int64
		At      time.Time
		Country string
		Clicks  *int64
		Spend   float64
	}
	events := make([]event, 1_000_000)
	for i := range events {
		events[i] = event{ID: int64(i), At: time.Unix(int64(i), 0), Country: "DE", Spend: float64(i)}
		if i%10 > 0 {
			events[i].Clicks = new(int64(i))
		}
	}
	for b.Loop() {
		reader, err := values.Slice(events).Open(b.Context(), rows.Options{Workers: 2})
		require.NoError(b, err)
		require.NoError(b, reader.Read(b.Context(), reader.Columns(), rows.Discard{}))
	}
}
