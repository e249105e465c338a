package conformance

import (
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// types takes names and types in turn.
func types(t *testing.T, pairs ...string) map[string]schema.Type {
	all := map[string]schema.Type{}
	for pair := range slices.Chunk(pairs, 2) {
		kind, err := schema.ParseType(pair[1])
		require.NoError(t, err)
		all[pair[0]] = kind
	}
	return all
}

var loadTime = regexp.MustCompile(`"\d{4}-\d\d-\d\dT[\d:.]+Z"`)

// timeless is lines, with TIME for each load time.
func (target Target) timeless(t *testing.T, table string) []string {
	t.Helper()
	lines := target.lines(t, table, lakeql.Scan{})
	for i, line := range lines {
		lines[i] = loadTime.ReplaceAllString(line, "TIME")
	}
	return lines
}

func (target Target) alter(t *testing.T, table string, alter lakeql.Alter) error {
	alter.Rewrite = true
	_, err := target.Source.Alter(t.Context(), target.name(table), alter)
	return err
}

func (target Target) refusesLossyAlters(t *testing.T) {
	const row = `{"zip":"007","state":"NA","ratio":1.5,"owner":{"mail":"a","age":7}}`
	load := target.load("lossy", lakeql.Append)
	load.Types = types(t, "zip", "string", "state", "string")
	target.mustLoad(t, load, row)
	for _, c := range []struct {
		name, column, kind string
		dryRun             bool
		want               error
		words              string
	}{
		{"a dry run checks values", "ratio", "long", true, lakeql.ErrValidation, "1.5"},
		{"leading zeros", "zip", "long", false, lakeql.ErrValidation, "007"},
		{"text that would be null", "state", "long", false, lakeql.ErrValidation, "NA"},
		{"a narrower struct", "owner", "struct<mail: string>", false, lakeql.ErrConfig, "age"},
		{"no such column", "city", "long", false, lakeql.ErrConfig, "city"},
	} {
		t.Run(c.name, func(t *testing.T) {
			err := target.alter(t, "lossy", lakeql.Alter{Types: types(t, c.column, c.kind), DryRun: c.dryRun})
			require.ErrorIs(t, err, c.want)
			require.ErrorContains(t, err, c.words)
		})
	}
	require.Equal(t, []string{row}, target.lines(t, "lossy", lakeql.Scan{}))
}

// altersATable renames, widens and retypes at once. The key, the load times and the ids carry over.
func (target Target) altersATable(t *testing.T) {
	const table, row = "altered", `{"id":1,"small":2,"count":"30"}`
	load := target.load(table, lakeql.Append)
	keyed := slices.Contains(target.path(t).Strategies, lakeql.Upsert)
	if keyed {
		load.Strategy, load.Key = lakeql.Upsert, []string{"id"}
	}
	load.ID, load.LoadedAt, load.Types = "1", true, types(t, "small", "int", "count", "string")
	target.mustLoad(t, load, row, `{"id":2,"small":null,"count":null}`)

	for _, dryRun := range []bool{true, false} {
		require.NoError(t, target.alter(t, table, lakeql.Alter{
			Types: types(t, "small", "long", "count", "long"), Renames: map[string]string{"id": "Code", "_loaded_at": "seen"}, DryRun: dryRun,
		}))
	}
	load.Key, load.LoadedAt, load.Types = nil, false, nil
	_, err := target.Source.Load(t.Context(), load, file(t, `{"Code":9}`))
	require.ErrorIs(t, err, lakeql.ErrValidation, "the id is still taken")

	load.ID = "2"
	target.mustLoad(t, load, `{"code":2,"small":9007199254740993,"count":4}`)
	want := []string{`{"Code":1,"small":2,"count":30,"seen":TIME}`, `{"Code":2,"small":9007199254740993,"count":4,"seen":TIME}`}
	if !keyed {
		want = append(want, `{"Code":2,"small":null,"count":null,"seen":TIME}`)
	}
	require.Equal(t, want, target.timeless(t, table))
}

// altersAPair changes both tables, or neither if only T_all has a value that does not fit.
func (target Target) altersAPair(t *testing.T) {
	const table = "altered_pair"
	load := target.load(table, lakeql.FullLoadAppend)
	load.Types = types(t, "zip", "string")
	target.mustLoad(t, load, `{"id":1,"zip":"007"}`)
	target.mustLoad(t, load, `{"id":2,"zip":"8"}`)
	require.ErrorIs(t, target.alter(t, table, lakeql.Alter{Types: types(t, "zip", "long")}), lakeql.ErrValidation)
	require.NoError(t, target.alter(t, table, lakeql.Alter{Types: types(t, "id", "string"), Renames: map[string]string{"zip": "code"}}))

	load.Types = nil
	want := []string{`{"id":"1","code":"007","_loaded_at":TIME}`, `{"id":"2","code":"8","_loaded_at":TIME}`, `{"id":"x","code":"y","_loaded_at":TIME}`}
	require.Equal(t, want[1:2], target.timeless(t, table+"_latest"))
	target.mustLoad(t, load, `{"id":"x","code":"y"}`)
	require.Equal(t, want, target.timeless(t, table+"_all"))
	require.Equal(t, want[2:], target.timeless(t, table+"_latest"))
}

// similarNames loads two columns whose names differ, but have the same capitals.
func (target Target) similarNames(t *testing.T) {
	const table, both = "similar", "sıra,sira\n2,3\n"
	load := lakeql.Load{Table: table}
	target.answers(t, lakeql.Committed, load, "sıra\n1\n")
	target.refuses(t, lakeql.ErrValidation, `"sira"`, load, both)

	load.NewColumns = lakeql.Add
	if !target.FoldsToCapitals {
		target.answers(t, lakeql.Committed, load, both)
		require.Equal(t, []string{`{"sıra":1,"sira":null}`, `{"sıra":2,"sira":3}`}, target.lines(t, table, lakeql.Scan{}))
		return
	}
	target.refuses(t, lakeql.ErrValidation, "capitals", load, both)
	target.refuses(t, lakeql.ErrValidation, "capitals", lakeql.Load{Table: "similar_new"}, both)
	target.answers(t, lakeql.Committed, load, "sıra,other\n2,3\n")
	require.ErrorContains(t, target.alter(t, table, lakeql.Alter{Renames: map[string]string{"other": "sira"}}), "capitals")
	require.Equal(t, []string{`{"sıra":1,"other":null}`, `{"sıra":2,"other":3}`}, target.lines(t, table, lakeql.Scan{}))
}
