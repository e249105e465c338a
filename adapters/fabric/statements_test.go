package fabric

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	mssql "github.com/microsoft/go-mssqldb"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

var update = flag.Bool("update", false, "write the golden files anew")

// varying is what differs from run to run, and what stands for it in a golden file.
var varying = map[string]*regexp.Regexp{
	"_lakeql_pending_new": regexp.MustCompile(`_lakeql_pending_\w+`),
	"NOW":                 regexp.MustCompile(`20(2[6-9]|[3-9]\d)-\d\d-\d\d[T ][\d:.]+`),
	"v1:DIGEST":           regexp.MustCompile(`v1:\w+`),
}

// golden compares what a stand-in got with a file. Of the long catalog query it keeps the first.
func golden(t *testing.T, name string, s *standIn) {
	var text strings.Builder
	for i, statement := range s.statements {
		if strings.Contains(statement, "sys.objects") && (i > 0 || name != "create") {
			continue
		}
		for placeholder, pattern := range varying {
			statement = pattern.ReplaceAllString(statement, placeholder)
		}
		text.WriteString(statement + ";\n\n")
	}
	path := filepath.Join("testdata", name+".sql")
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(text.String()), 0o600))
	}
	want, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, string(want), text.String())
}

func parseTypes(t *testing.T, fields string) schema.Schema {
	parsed, err := schema.ParseType("struct<" + fields + ">")
	require.NoError(t, err)
	return parsed.Fields
}

func TestStatementsOfEachStrategy(t *testing.T) {
	for name, request := range map[string]lakeql.Load{
		"append":           {},
		"full_load":        {Strategy: lakeql.FullLoad},
		"full_load_append": {Strategy: lakeql.FullLoadAppend},
		"upsert":           {Strategy: lakeql.Upsert, Key: []string{"id", "name"}},
		"delete":           {Strategy: lakeql.Delete, Key: []string{"id"}},
		"replace_partitions": {Strategy: lakeql.ReplacePartitions, PartitionBy: partition.Spec{
			{Column: "name", Transform: partition.Identity}, {Column: "_loaded_at", Transform: partition.Day},
		}},
		"new_columns":  {NewColumns: lakeql.Add},
		"reset_schema": {Strategy: lakeql.FullLoad, ResetSchema: true},
	} {
		t.Run(name, func(t *testing.T) {
			s, row := newStandIn("t", "t_all", "t_latest"), `{"id":1,"name":"it's"}`
			if request.NewColumns != "" || request.ResetSchema {
				row = `{"id":1,"name":"it's","tags":["a"]}`
			}
			request.ID = "day 1"
			_, err := s.load(t, request, row, `{"id":2,"name":"é"}`)
			require.NoError(t, err)
			golden(t, name, s)
		})
	}
}

func TestStatementsOfAFirstLoadWithEveryType(t *testing.T) {
	s := newStandIn()
	columns := parseTypes(t, `b: boolean, i: int, l: long, f: float, d: double, n: decimal(38,18), day: date, at: time, ts: timestamp,
		tz: timestamptz, "s]; --": string, bin: binary, id: uuid, o: struct<x: double>`)
	_, err := s.load(t, lakeql.Load{ID: "day 1", Columns: columns},
		`{"b":true,"i":-1,"l":-9223372036854775808,"f":0.1,"d":1e300,"n":-0.000000000000000001,"day":"0001-01-01","at":"23:59:59.999999",`+
			`"ts":"9999-12-31T23:59:59.999999","tz":"2025-03-30T03:30:00+02:00","s]; --":"😀 '","bin":"00ff",`+
			`"id":"f79c3e09-677c-4bbd-a479-3f349cb785e7","o":{"x":"NaN"}}`,
		`{"s]; --":"a\\\nb"}`)
	require.NoError(t, err)
	golden(t, "create", s)
}

func TestStatementsOfTheCommands(t *testing.T) {
	s, ctx := newStandIn("t"), t.Context()
	w := s.warehouse()
	check := func(_ any, err error) { require.NoError(t, err) }
	check(w.Capabilities(ctx))
	check(w.Schemas(ctx))
	check(w.Tables(ctx, "dbo"))
	check(w.Describe(ctx, "wh.dbo.t"))
	check(w.Scan(ctx, "t", lakeql.Scan{Limit: 5}))
	check(w.DedupeView(ctx, "t", lakeql.DedupeView{Key: []string{"name"}}))
	check(w.Alter(ctx, "t", lakeql.Alter{Types: map[string]schema.Type{"id": {Kind: schema.Double}}, Renames: map[string]string{"name": "title"}}))
	check(w.Maintain(ctx, "t", lakeql.Maintain{DeleteOlderThan: time.Hour}))
	check(w.Drop(ctx, "t", lakeql.Drop{}))
	golden(t, "commands", s)
}

func TestSqlglotParsesTheStatements(t *testing.T) {
	files, err := filepath.Glob("testdata/*.sql")
	require.NoError(t, err)
	require.Len(t, files, 10)
	// docs/fabric.md names these.
	require.Equal(t, "EXEC 'CREATE\nEXEC sp_rename\nIF\n", string(testenv.Python(t, "testdata/parse.py", files...)))
}

func TestBatchesKeepToTheLimitOfRows(t *testing.T) {
	s := newStandIn("t")
	_, err := s.load(t, lakeql.Load{}, slices.Repeat([]string{`{"id":1}`}, 2500)...)
	require.NoError(t, err)
	var sizes []int
	for _, statement := range s.starting("INSERT INTO [dbo].[_lakeql_pending_") {
		sizes = append(sizes, len(sentRows.FindAllString(statement, -1)))
	}
	require.Equal(t, []int{1000, 1000, 500}, sizes)
}

func TestConflictRepeatsOnlyTheTransaction(t *testing.T) {
	s, conflicts := newStandIn("t"), []int32{24556, 24706}
	s.fail = func(statement string) (err error) {
		if strings.HasPrefix(statement, "COMMIT") && len(conflicts) > 0 {
			err, conflicts = classify(mssql.Error{Number: conflicts[0]}), conflicts[1:]
		}
		return err
	}
	result, err := s.load(t, lakeql.Load{}, `{"id":1}`)
	require.NoError(t, err)
	require.Equal(t, lakeql.Committed, result.Status)
	require.Len(t, s.starting("INSERT INTO [dbo].[t]"), 3)
	require.EqualValues(t, 1, s.sent)
}

func TestWhatFabricCannotHoldIsRefused(t *testing.T) {
	for line, reason := range map[string]string{
		`{"d":"NaN"}`:       "the number NaN",
		`{"d":"-Infinity"}`: "the number -Inf",
		`{"d":-0.0}`:        "the number -0",
		`{"d":5e-324}`:      "the number 5e-324",
		`{"s":"` + strings.Repeat("x", maxCell+1) + `"}`: "16 MiB",
		`{"` + strings.Repeat("x", maxName+1) + `":1}`:   "allows 128",
	} {
		s := newStandIn()
		_, err := s.load(t, lakeql.Load{Columns: parseTypes(t, "d: double, s: string"), NewColumns: lakeql.Add}, line)
		require.ErrorIs(t, err, lakeql.ErrValidation)
		require.ErrorContains(t, err, reason)
		require.Empty(t, s.starting("CREATE"))
	}

	_, err := newStandIn("t").load(t, lakeql.Load{}, `{"name":"ééé"}`)
	require.ErrorContains(t, err, "is too long, and the column is varchar(4)")
	for _, table := range []string{"a/b", "other.dbo.t"} {
		_, err = newStandIn().warehouse().Describe(t.Context(), table)
		require.ErrorIs(t, err, lakeql.ErrConfig)
	}
}

func TestATableIsNotRebuiltIfThatLosesSomething(t *testing.T) {
	for i, lost := range attachments {
		s := newStandIn("t")
		s.flags = make([]bool, len(attachments)+1)
		s.flags[i] = true
		_, err := s.load(t, lakeql.Load{Strategy: lakeql.FullLoad, ResetSchema: true}, `{"other":1}`)
		require.ErrorContains(t, err, lost)
		for _, alter := range []lakeql.Alter{{Types: map[string]schema.Type{"id": {Kind: schema.Double}}}, {Drop: []string{"name"}}} {
			_, err = s.warehouse().Alter(t.Context(), "t", alter)
			require.ErrorIs(t, err, lakeql.ErrUnsupported)
			require.ErrorContains(t, err, lost)
		}
		require.Empty(t, s.starting("DROP TABLE IF EXISTS [dbo].[t]"))

		_, err = s.load(t, lakeql.Load{Strategy: lakeql.FullLoad}, `{"id":1}`)
		require.NoError(t, err, "it keeps the table")
	}
}

func TestRowLevelSecurityLeavesOnlyAppends(t *testing.T) {
	s := newStandIn("t")
	s.flags = []bool{true, true}
	for _, load := range []lakeql.Load{{Strategy: lakeql.FullLoad}, {Strategy: lakeql.Upsert, Key: []string{"id"}}, {Strategy: lakeql.Delete, Key: []string{"id"}}} {
		_, err := s.load(t, load, `{"id":1,"name":"a"}`)
		require.ErrorContains(t, err, "row-level security", load.Strategy)
	}
	_, err := s.warehouse().Maintain(t.Context(), "t", lakeql.Maintain{DeleteOlderThan: time.Hour})
	require.ErrorContains(t, err, "row-level security")
	require.Empty(t, s.starting("DELETE FROM [dbo].[t]"))

	_, err = s.load(t, lakeql.Load{}, `{"id":1}`)
	require.NoError(t, err)
}

func TestReadOnlyEndpointRefusesLoads(t *testing.T) {
	s := newStandIn("t")
	s.readOnly = true
	_, err := s.load(t, lakeql.Load{}, `{"id":1}`)
	require.ErrorIs(t, err, lakeql.ErrUnsupported)
	require.Equal(t, s.statements, s.starting("SELECT"))
}

func TestHiddenSchemas(t *testing.T) {
	schemas := []string{"dbo", "sys", "INFORMATION_SCHEMA", "guest", "queryinsights", "_rsc", "db_owner", "sales"}
	require.Equal(t, []string{"dbo", "sales"}, slices.DeleteFunc(schemas, dialect{}.Hidden))
}

func TestUniqueIdentifierByteOrder(t *testing.T) {
	value, err := dialect{}.Value([]byte{3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15}, schema.Type{Kind: schema.UUID})
	require.NoError(t, err)
	require.Equal(t, "00010203-0405-0607-0809-0A0B0C0D0E0F", value)
}

func TestErrorsGoByTheirFirstCause(t *testing.T) {
	err := classify(mssql.Error{Number: 2759, All: []mssql.Error{{Number: 262, Message: "permission denied"}, {Number: 2759}}})
	require.ErrorIs(t, err, lakeql.ErrAuth)
	require.EqualError(t, err, "Fabric: permission denied")
	require.ErrorIs(t, classify(mssql.Error{Number: 102}), lakeql.ErrQuery)
	require.NoError(t, classify(errors.New("bad connection")), "it is not the server's")
}
