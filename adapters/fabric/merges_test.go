package fabric

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

func TestStatementsOfMerges(t *testing.T) {
	s := newStandIn("t")
	load := lakeql.Load{
		ID: "day 1", Strategy: lakeql.Upsert, Key: []string{"id"}, DeletedWhen: "op = 'D'", Exclude: []string{"op"}, Partial: true,
	}
	_, err := s.load(t, load, `{"id":1,"name":"it's","op":"U"}`, `{"id":2,"op":"D"}`, `{"id":3,"op":"U"}`)
	require.NoError(t, err)
	golden(t, "merges/feed", s)

	s = newStandIn("t")
	s.tables["t"] = append(s.tables["t"], column("_valid_from", "datetime2", 8, 26, 6), column("_valid_to", "datetime2", 8, 26, 6))
	load = lakeql.Load{ID: "day 1", Strategy: lakeql.SCD2, Key: []string{"name"}, MissingKeys: lakeql.Keep}
	_, err = s.load(t, load, `{"id":1,"name":"it's"}`)
	require.NoError(t, err)
	golden(t, "merges/scd2", s)

	load.Key = []string{"user.id"}
	_, err = newStandIn().load(t, load, `{"user":{"id":1}}`)
	require.ErrorIs(t, err, lakeql.ErrUnsupported)
}

func TestSqlglotParsesTheMerges(t *testing.T) {
	files, err := filepath.Glob("testdata/merges/*.sql")
	require.NoError(t, err)
	require.Len(t, files, 2)
	require.Equal(t, "\n", string(testenv.Python(t, "testdata/parse.py", files...)), "the statements that it cannot parse")
}
