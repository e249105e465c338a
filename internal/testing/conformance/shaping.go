package conformance

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/partition"
)

// followsItsInputs takes a table through remembered names and units, drifting types, a dropped column and a new
// partitioning.
func (target Target) followsItsInputs(t *testing.T) {
	const table = "shaped"
	plain := target.load(table, lakeql.Append)
	first := plain
	first.SnakeCase, first.Units, first.Exclude = true, map[string]string{"net_cost": "$"}, []string{"card"}
	target.mustLoad(t, first, `{"Row ID":1,"netCost":"$1.50","ms":1,"error":null,"old":1,"card":"x"}`)
	require.NoError(t, target.alter(t, table, lakeql.Alter{Renames: map[string]string{"row_id": "id"}, Drop: []string{"old"}}))

	const drifted = `{"Row ID":2,"netCost":"$2.25","ms":1.5,"error":{"httpCode":500},"more":true}`
	plain.Evolve = true
	_, err := target.Source.Load(t.Context(), plain, file(t, drifted))
	if err != nil { // A path that has to write the table anew leaves that to the user.
		require.ErrorIs(t, err, lakeql.ErrUnsupported)
		require.ErrorContains(t, err, "Alter.Rewrite")
		require.NoError(t, target.alter(t, table, lakeql.Alter{Types: types(t, "ms", "double", "error", "struct<http_code: long>")}))
		target.mustLoad(t, plain, drifted)
	}
	byID := partition.Spec{{Column: "id", Transform: partition.Identity}}
	require.NoError(t, target.alter(t, table, lakeql.Alter{PartitionBy: &byID}))
	info, err := target.Source.Describe(t.Context(), target.name(table))
	require.NoError(t, err)
	require.Equal(t, byID, info.Partitioning)
	require.Equal(t, []string{
		`{"id":1,"net_cost":1.5,"ms":1.0,"error":null,"more":null}`,
		`{"id":2,"net_cost":2.25,"ms":1.5,"error":{"http_code":500},"more":true}`,
	}, target.lines(t, table, lakeql.Scan{}))
}
