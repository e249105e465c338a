package conformance

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/value/render"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

func TestNestedKeys(t *testing.T) {
	for _, path := range paths {
		if path.name == "trino-storage" { // its loads are the lake's
			continue
		}
		t.Run(path.name, func(t *testing.T) { path.open(t).nestedKeys(t) })
	}
}

// nestedKeys matches rows by a field of a struct, and keeps the fields that a partial row lacks.
func (target Target) nestedKeys(t *testing.T) {
	load := target.load("nested", lakeql.Upsert)
	load.Key = []string{"User.ID"}
	_, err := target.Source.Load(t.Context(), load, file(t, `{"user": {"id": 1, "name": "Ada"}, "n": 1}
{"user": {"id": 2, "name": "Bo"}, "n": 2}
{"user": {"id": 3, "name": "Cy"}, "n": 3}`))
	if !slices.Contains(target.path(t).Strategies, lakeql.Upsert) {
		require.ErrorIs(t, err, lakeql.ErrUnsupported)
		return
	}
	require.NoError(t, err)

	load.Key, load.Partial = nil, true
	result, err := target.Source.Load(t.Context(), load, file(t, `{"user": {"id": 1}, "n": 10}`))
	require.NoError(t, err)
	require.EqualValues(t, 1, result.RowsDeleted)
	_, err = target.Source.Load(t.Context(), target.load("nested", lakeql.Delete), file(t, `{"user": {"id": 2, "name": "other"}}`))
	require.NoError(t, err)

	reader, err := target.Source.Scan(t.Context(), load.Table, lakeql.Scan{})
	require.NoError(t, err)
	defer reader.Release()
	var rows []string
	for reader.Next() {
		for row := range int(reader.RecordBatch().NumRows()) {
			rows = append(rows, string(render.Row(nil, reader.RecordBatch(), row)))
		}
	}
	require.NoError(t, reader.Err())
	require.ElementsMatch(t, []string{`{"user":{"id":1,"name":"Ada"},"n":10}`, `{"user":{"id":3,"name":"Cy"},"n":3}`}, rows)
}
