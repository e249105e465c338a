package fabric

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
	"github.com/lakeqlgo/lakeql-go/internal/value/condition"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

func TestStatementsOfConditions(t *testing.T) {
	s := newStandIn("t_all", "t_latest")
	_, err := s.warehouse().Scan(t.Context(), "t", lakeql.Scan{Where: "name >= 'it''s' OR id IN (1, 2)", Select: []string{"name"}})
	require.NoError(t, err)
	_, err = s.warehouse().DeleteRows(t.Context(), "t", lakeql.DeleteRows{Where: "name = 'a' AND NOT id < 1.5"})
	require.NoError(t, err)
	golden(t, "conditions/delete", s)
}

func TestConditionsOnWhatFabricStoresOtherwise(t *testing.T) {
	columns := sqlload.Plain(parseTypes(t, "ok: boolean, d: double, o: struct<n: long, s: string>"))
	where := func(text string) (string, error) {
		parsed, err := condition.Parse(text)
		require.NoError(t, err)
		return sqlOf.Where(columns, parsed)
	}
	text, err := where("ok AND o.n = 1")
	require.NoError(t, err)
	require.Equal(t, `([ok] = CAST(1 AS bit) AND CAST(JSON_VALUE([o], '$."n"') AS bigint) = CAST(1 AS bigint))`, text)
	_, err = where("o.s = 'a'")
	require.ErrorIs(t, err, lakeql.ErrUnsupported)
	_, err = where("d = 'NaN'")
	require.ErrorIs(t, err, lakeql.ErrConfig)
}
