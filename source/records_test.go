package source_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"log"
	"math"
	"net/netip"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg"
	"github.com/lakeqlgo/lakeql-go/input"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/source"
)

func ExampleScanRecords() {
	type Order struct {
		ID    int64   `lakeql:"id"`
		Price string  `lakeql:"price,type=decimal(12,2)"`
		Note  *string `lakeql:"note"`
	}
	ctx := context.Background()
	folder, err := os.MkdirTemp("", "lake")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)
	lake, err := iceberg.Open(ctx, iceberg.Config{Location: folder})
	if err != nil {
		panic(err)
	}
	defer lake.Close()
	orders := []Order{{ID: 1, Price: "9.90"}, {ID: 2, Price: "120.00"}}
	if _, err := lake.Load(ctx, lakeql.Load{Table: "orders"}, input.Slice(orders)); err != nil {
		panic(err)
	}

	for order, err := range source.ScanRecords[Order](ctx, lake, "orders", lakeql.Scan{Where: "price > 100"}) {
		if err != nil {
			panic(err)
		}
		fmt.Println(order.ID, order.Price)
	}
	// Output: 2 120.00
}

func loaded(t *testing.T, in lakeql.Input) *iceberg.Lake {
	lake, err := iceberg.Open(t.Context(), iceberg.Config{Location: t.TempDir()})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, lake.Close()) })
	_, err = lake.Load(t.Context(), lakeql.Load{Table: "t"}, in)
	require.NoError(t, err)
	return lake
}

func scanned[T any](t *testing.T, lake *iceberg.Lake, scan lakeql.Scan) (all []T, err error) {
	for record, err := range source.ScanRecords[T](t.Context(), lake, "t", scan) {
		if err != nil {
			return all, err
		}
		all = append(all, record)
	}
	return all, nil
}

func TestRecordsComeBackAsTheyWereLoaded(t *testing.T) {
	type Audit struct{ By string }
	type place struct {
		Town string
		Zip  *int16
	}
	type record struct {
		Audit
		Big    uint64    `lakeql:"big number"`
		Secret string    `lakeql:"-"`
		Sent   time.Time `lakeql:"sent,omitzero"`
		Day    time.Time `lakeql:"day,type=date"`
		Price  float64   `lakeql:"price,type=decimal(9,2)"`
		Ratio  float32
		OK     bool
		Took   time.Duration
		ID     uuid.UUID
		Raw    []byte
		Hash   [2]byte
		Addr   netip.Addr `lakeql:",omitzero"`
		Note   sql.NullString
		JSON   json.RawMessage
		Home   *place
		Trips  []place
		Scores map[int32]float64
	}
	day := time.Date(2025, 1, 31, 0, 0, 0, 0, time.UTC)
	want := []record{
		{Audit{"ada"}, math.MaxUint64, "", day.Add(time.Microsecond), day, 0.1, 0.1, true, time.Hour, uuid.New(), []byte{0, 255}, [2]byte{1, 2},
			netip.MustParseAddr("::1"), sql.NullString{Valid: true}, json.RawMessage(`{"a":1}`), &place{"Ulm", new(int16(-7))}, []place{{Town: "Bonn"}}, map[int32]float64{3: math.Inf(1)}},
		{Day: day, Trips: []place{}},
	}
	lake := loaded(t, input.Slice(want))
	got, err := scanned[record](t, lake, lakeql.Scan{})
	require.NoError(t, err)
	require.Equal(t, want, got)

	some, err := scanned[*record](t, lake, lakeql.Scan{Select: []string{"by"}, Where: "home.zip < 0"})
	require.NoError(t, err)
	require.Equal(t, []*record{{Audit: Audit{"ada"}}}, some)
	maps, err := scanned[map[string]any](t, lake, lakeql.Scan{Select: []string{"price", "trips"}, Limit: 1})
	require.NoError(t, err)
	require.Equal(t, []map[string]any{{"price": "0.10", "Trips": []any{map[string]any{"Town": "Bonn", "Zip": nil}}}}, maps)
}

func TestNoValueChangesOnItsWayIntoARecord(t *testing.T) {
	lake := loaded(t, input.Stream(strings.NewReader("n,x,s\n9007199254740993,1.5,\n-1,2,a\n")))
	refused := func(kind error, want string) func(any, error) {
		return func(_ any, err error) {
			t.Helper()
			require.ErrorIs(t, err, kind)
			require.ErrorContains(t, err, want)
		}
	}
	refused(lakeql.ErrValidation, `row 1: column "N": 9007199254740993 does not fit Go's int32`)(scanned[struct{ N int32 }](t, lake, lakeql.Scan{}))
	refused(lakeql.ErrValidation, "does not fit Go's float64")(scanned[struct{ N float64 }](t, lake, lakeql.Scan{}))
	refused(lakeql.ErrValidation, "row 2")(scanned[struct{ N uint64 }](t, lake, lakeql.Scan{}))
	refused(lakeql.ErrValidation, "1.5 does not fit")(scanned[struct{ X int }](t, lake, lakeql.Scan{}))
	refused(lakeql.ErrValidation, "it is null")(scanned[struct{ S string }](t, lake, lakeql.Scan{}))
	refused(lakeql.ErrConfig, "cannot be read into Go's bool")(scanned[struct{ S bool }](t, lake, lakeql.Scan{}))
	refused(lakeql.ErrConfig, `"Other"`)(scanned[struct{ Other int }](t, lake, lakeql.Scan{}))
	refused(lakeql.ErrConfig, "no struct or map")(scanned[int](t, lake, lakeql.Scan{}))

	reader, err := lake.Scan(t.Context(), "t", lakeql.Scan{})
	require.NoError(t, err)
	defer reader.Release()
	var failure error
	for _, failure = range source.Records[struct{ Other int }](reader) {
	}
	require.ErrorContains(t, failure, `no column "Other"`)
}
