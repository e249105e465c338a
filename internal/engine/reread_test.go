package engine_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/input"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

func TestACorrectedOptionOfNewFiles(t *testing.T) {
	folder := t.TempDir()
	write(t, folder, "a.csv", "id,day\n1,03/04/2025\n")
	dayFirst, monthFirst := input.Options{DateFormat: "dmy"}.Files(folder), input.Options{DateFormat: "%m/%d/%Y"}.Files(folder)
	appending, upsert := lakeql.Load{NewFilesOnly: true}, lakeql.Load{NewFilesOnly: true, Strategy: lakeql.Upsert, Key: []string{"id"}}
	l := newLake(t)
	written := func(load lakeql.Load, in lakeql.Input) int64 {
		result, err := l.try(load, in)
		require.NoError(t, err)
		return result.RowsWritten
	}
	require.EqualValues(t, 1, written(appending, dayFirst))
	require.Zero(t, written(appending, input.Options{DateFormat: "%d/%m/%Y"}.Files(folder)))
	require.Zero(t, written(appending, input.Files(folder)))
	_, err := l.try(appending, monthFirst)
	require.ErrorContains(t, err, "a.csv was loaded with other options")
	require.EqualValues(t, 1, written(upsert, monthFirst))
	require.Zero(t, written(upsert, monthFirst))
	require.Equal(t, []string{`{"id":1,"day":"2025-03-04"}`}, l.rows("t"))

	dashes := input.Options{Null: []string{"-"}}.Files(folder)
	_, err = l.try(appending, dashes)
	require.ErrorContains(t, err, "other options")
	write(t, folder, "b.csv", "id,day\n2,-\n")
	require.EqualValues(t, 1, written(appending, dashes))
	require.Zero(t, written(appending, dashes))
}
