package postgres

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/testing/conformance"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// The schemas in testdata hold what earlier versions stored, and are never written again.
func TestEarlierVersionsSchemasStillWork(t *testing.T) {
	dumps, err := filepath.Glob("testdata/schema-*.sql")
	require.NoError(t, err)
	require.NotEmpty(t, dumps)
	for _, dump := range dumps {
		t.Run(filepath.Base(dump), func(t *testing.T) {
			statements, err := os.ReadFile(dump)
			require.NoError(t, err)
			f := newFixture(t)
			f.create(string(statements))
			second := lakeql.Load{Table: "t", ID: "second", Strategy: lakeql.Upsert}
			require.Equal(t, lakeql.AlreadyLoaded, f.load(second, "id,day,v", "1,25/01/2025,b").Status)

			// The table remembers its key, its partitioning and the order of its dates.
			f.load(lakeql.Load{Table: "t", Strategy: lakeql.Upsert}, "id,day,v", "1,03/04/2025,c", "2,04/04/2025,d")
			f.load(lakeql.Load{Table: "t", Strategy: lakeql.ReplacePartitions}, "id,day,v", "3,2025-04-04,e")
			require.Equal(t, []string{"(1,2025-04-03,c)", "(3,2025-04-04,e)"}, f.rows("(SELECT id, day, v FROM t)"))
		})
	}
}

func TestASchemaThatTheReleaseWrote(t *testing.T) {
	statements, err := os.ReadFile("testdata/release-1.sql")
	require.NoError(t, err)
	f := newFixture(t)
	f.create(string(statements))
	conformance.Released(t, f.target())
}
