package trino

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

func TestIDsCountAfterTheLogIsSummarized(t *testing.T) {
	r := newRig(t, "iceberg")
	first := lakeql.Load{ID: "first", Strategy: lakeql.Upsert, Key: []string{"id"}, Writer: "w", Position: "41"}
	r.must(first, "id\n1\n")
	r.exec(`INSERT INTO ~._lakeql_loads SELECT 't', '', 'load', lower(to_hex(sha256(to_utf8(format('id-%d', n))))), n + 10,
		format('{"id": "id-%d", "digest": "v1:", "bare": true, "query_id": "none_%d"}', n, n) FROM UNNEST(sequence(1, 2100)) AS s(n)`)
	r.must(lakeql.Load{}, "id\n2\n")
	must(r.Maintain(t.Context(), "t", lakeql.Maintain{KeepSnapshots: 1}))
	r.must(lakeql.Load{}, "id\n3\n")
	require.Equal(t, []string{"1"}, r.query("SELECT count(*) FROM ~._lakeql_loads WHERE kind = 'summary'"))

	require.Equal(t, lakeql.AlreadyLoaded, r.must(first, "id\n1\n").Status)
	_, err := r.try(lakeql.Load{ID: "id-5"}, "id\n9\n")
	require.ErrorContains(t, err, "was used for another input")
	require.Equal(t, "41", must(r.Position(t.Context(), "t", "w")))
	require.Equal(t, []string{"id"}, r.describe("t").Key)

	if !testenv.Soak() { // the conformance suite has the rest, with no summary
		return
	}
	must(r.Drop(t.Context(), "t", lakeql.Drop{}))
	require.Equal(t, lakeql.Committed, r.must(lakeql.Load{ID: "id-5"}, "id\n9\n").Status)
	first.DryRun = true
	require.Equal(t, lakeql.Planned, r.must(first, "id\n1\n").Status)
}
