package postgres

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/lakeql"
)

func TestTheServerComputesInItsZoneAndPrintsInUTC(t *testing.T) {
	f := newFixture(t)
	f.create(`CREATE TABLE t (day date NOT NULL DEFAULT timestamptz '2020-01-01 23:00Z', span tstzrange, list timestamptz[])`,
		`CREATE VIEW v AS SELECT lower(span)::date AS day, tstzrange(date_trunc('day', lower(span)), NULL) AS since FROM t`)
	f = f.at(f.config.URL + "&timezone=Asia/Tokyo")
	const values = `"span":"[\"2020-01-01 23:00:00+00\",)","list":["1800-01-01T00:00:00Z"]}`
	f.load(lakeql.Load{Table: "t"}, "{"+values)
	want := []string{`{"day":"2020-01-02",` + values}
	require.Equal(t, want, f.scan("t"))
	require.Equal(t, want, f.read(f.Query(t.Context(), "TABLE "+f.config.Schema+".t")))
	require.Equal(t, want, f.read(f.Scan(t.Context(), "t", lakeql.Scan{Where: `span = '["2020-01-01 23:00:00+00",)'`})))
	require.Equal(t, []string{`{"day":"2020-01-02","since":"[\"2020-01-01 15:00:00+00\",)"}`}, f.scan("v"))
	require.Equal(t, []string{`{"m":"{[\"0044-03-15 00:00:00+00 BC\",)}"}`},
		f.read(f.Query(t.Context(), `SELECT tstzmultirange '{[0044-03-15 00:00Z BC,)}' AS m`)))

	ago := func(hours time.Duration) string { return time.Now().UTC().Add(-hours * time.Hour).Format(time.RFC3339) }
	f.load(lakeql.Load{Table: "u"}, "at,plain,text", ago(1)+",2020-01-01T00:00:00,2020-01-01T00:00:00Z", ago(3)+",,")
	_, err := f.Alter(t.Context(), "u", lakeql.Alter{Types: types(t, "plain", "timestamptz", "text", "string")})
	require.NoError(t, err)
	_, err = f.Maintain(t.Context(), "u", lakeql.Maintain{DeleteOlderThan: 2 * time.Hour, TimeColumn: "at"})
	require.NoError(t, err)
	require.Equal(t, []string{"2020-01-01 00:00:00+00 2020-01-01 00:00:00+00"}, f.column("SELECT concat(plain, ' ', text) FROM u"))
}
