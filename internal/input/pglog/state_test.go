package pglog

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/input/database"
	"github.com/lakeqlgo/lakeql-go/internal/input/pgread"
	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
)

func TestStoredFormatsOpenWhole(t *testing.T) {
	testenv.RequireReadsWhole[state](t, "testdata/state-v*.json")
	testenv.RequireReadsWhole[position](t, "testdata/position-v*.json")
}

// A table's structure is stored, and another hash of the same table would have every mirror copied again.
func TestStructureKeepsItsHash(t *testing.T) {
	row := surveyRow{OID: 16400, Schema: "public", Name: "orders", Membership: "16410/750", Parts: "16400 16400 d {id}", Key: []string{"id"}}
	table := row.table([]columnRow{{Number: 1, Name: "id", Type: 23, Modifier: -1, Logged: true}}, pgread.Types{})
	stored, err := os.ReadFile("testdata/position-v1.json")
	require.NoError(t, err)
	require.Contains(t, string(stored), table.structure)
	require.Equal(t, database.Name{Schema: "public", Table: "orders"}, table.Name)
}
