package engine_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/input"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/partition"
)

type pairs = map[string]string

func (l lake) loadFrom(load lakeql.Load, in lakeql.Input) lakeql.Result {
	l.t.Helper()
	result, err := l.try(load, in)
	require.NoError(l.t, err)
	return result
}

func (l lake) mustAlter(alter lakeql.Alter) {
	l.t.Helper()
	_, err := l.Alter(l.t.Context(), "t", alter)
	require.NoError(l.t, err)
}

// typedInputs returns JSON rows as an Arrow reader and as a Parquet file, with the columns of a struct type.
func typedInputs(t *testing.T, columns, rows string) (reader, file lakeql.Input) {
	layout := types(t, "row=struct<"+columns+">")["row"].Fields.Arrow()
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator, layout, strings.NewReader(rows), array.WithMultipleDocs())
	require.NoError(t, err)
	var stored bytes.Buffer
	writer, err := pqarrow.NewFileWriter(layout, &stored, nil, pqarrow.DefaultWriterProps())
	require.NoError(t, err)
	require.NoError(t, writer.Write(record))
	require.NoError(t, writer.Close())
	batches, err := array.NewRecordReader(layout, []arrow.RecordBatch{record})
	require.NoError(t, err)
	return input.Arrow(batches), input.Files(write(t, t.TempDir(), "in.parquet", stored.String()))
}

func TestEveryInputIsShapedAlike(t *testing.T) {
	const rows = `{"Order ID":1,"netCost":"$1,200.50","Kind":"keep","Buyer":{"firstName":"Ada","SSN":"SECRET"},"Card":"SECRET"}
{"Order ID":2,"netCost":"$3","Kind":"drop","Buyer":{"firstName":"Bo","SSN":"SECRET"},"Card":"SECRET"}`
	type buyer struct {
		Name string `lakeql:"firstName"`
		SSN  string
	}
	type order struct {
		ID    int64  `lakeql:"Order ID"`
		Cost  string `lakeql:"netCost"`
		Kind  string
		Buyer buyer
		Card  string
	}
	orders := []order{{1, "$1,200.50", "keep", buyer{"Ada", "SECRET"}, "SECRET"}, {2, "$3", "drop", buyer{"Bo", "SECRET"}, "SECRET"}}
	reader, parquet := typedInputs(t, `"Order ID": long, netCost: string, Kind: string, Buyer: struct<firstName: string, SSN: string>, Card: string`, rows)
	for name, in := range map[string]lakeql.Input{
		"json": input.Files(write(t, t.TempDir(), "in.jsonl", rows)), "stream": input.Stream(strings.NewReader(rows)),
		"arrow": reader, "parquet": parquet, "slice": input.Slice(orders), "seq": input.Seq(slices.Values(orders)),
	} {
		t.Run(name, func(t *testing.T) {
			l := newLake(t)
			l.loadFrom(lakeql.Load{
				SnakeCase: true, Renames: pairs{"Order ID": "id"}, Exclude: []string{"card", "buyer.ssn", "kind"}, Units: pairs{"net_cost": "$"},
				Set: pairs{"account": "123", "code": "007"}, Where: "kind = 'keep' AND buyer.ssn IS NOT NULL AND account > 100",
			}, in)
			require.Equal(t, []string{`{"id":1,"net_cost":1200.5,"buyer":{"first_name":"Ada"},"account":123,"code":"007"}`}, l.rows("t"))
		})
	}
}

func TestSelectKeepsItsOrderAndLateKeysStayOut(t *testing.T) {
	l := newLake(t)
	rows := strings.Repeat(`{"a":1,"b":{"c":2,"d":3},"e":[{"f":4,"g":5}]}`+"\n", 8000) + `{"a":1,"late":"x","b":{"late":1}}` + "\n" + `{"other":1}`
	l.loadFrom(lakeql.Load{Select: []string{"e.g", "b.c", "a"}}, input.Stream(strings.NewReader(rows)))
	got := l.rows("t")
	require.Equal(t, `{"e":[{"g":5}],"b":{"c":2},"a":1}`, got[0])
	require.Equal(t, []string{`{"e":null,"b":{"c":null},"a":1}`, `{"e":null,"b":null,"a":null}`}, got[8000:])
}

func TestWhatIsLeftOutReachesNoFileRejectOrMessage(t *testing.T) {
	for name, c := range map[string]struct{ types, content string }{
		"csv":            {"n=long", "n,card,user\n1,SECRET,a\nx,SECRET,b\n2,SECRET,c,d\n"},
		"json in a cell": {"user=struct<id: long>", "n,card,user\n" + `1,SECRET,"{""id"":1,""ssn"":""SECRET""}"` + "\n" + `2,SECRET,"{""id"":""x"",""ssn"":""SECRET""}"` + "\n"},
		"json":           {"n=long", `{"n":1,"card":"SECRET","user":{"id":1,"ssn":"SECRET"}}` + "\n" + `{"n":"x","card":"SECRET","user":{"ssn":"SECRET"}}` + "\n" + `{"card":"SECRET",` + "\n" + `["SECRET"]` + "\n"},
		"as text":        {"user=string", `{"n":1,"card":"SECRET","user":{"id":1,"ssn":"SECRET"}}` + "\n" + `{"n":2,"n":3,"user":[{"ssn":"SECRET"}]}` + "\n"},
		"in a map":       {"user=map<string, long>", `{"n":1,"card":"SECRET","user":{"id":1,"ssn":"SECRET"}}` + "\n" + `{"n":2,"user":[{"ssn":"SECRET"}]}` + "\n"},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLake(t)
			var rejects bytes.Buffer
			load := lakeql.Load{Exclude: []string{"card", "user.ssn"}, Types: types(t, c.types), Evolve: true}
			_, err := l.try(load, l.text(c.content))
			require.ErrorIs(t, err, lakeql.ErrValidation)
			load.OnBadRow, load.Rejects = lakeql.Skip, &rejects
			result := l.load(load, c.content)
			require.EqualValues(t, 1, result.RowsWritten)
			require.NotEmpty(t, rejects.String())
			require.NotContains(t, fmt.Sprint(err, result.Notices, rejects.String(), l.rows("t")), "SECRET")
			for _, path := range l.dataFiles() {
				stored, err := os.ReadFile(path)
				require.NoError(t, err)
				require.NotContains(t, string(stored), "SECRET")
			}
		})
	}
}

func TestAColumnOfTheTableThatIsLeftOutStaysNull(t *testing.T) {
	for _, content := range []string{"id,card\n2,SECRET\n", `{"id":2,"card":"SECRET"}`} {
		for _, where := range []string{"", "card = 'SECRET'"} {
			l := newLake(t)
			l.load(lakeql.Load{}, "id,card\n1,a\n")
			l.load(lakeql.Load{Exclude: []string{"card"}, Where: where}, content)
			require.Equal(t, `{"id":2,"card":null}`, l.rows("t")[1])
		}
	}
}

func TestShapingThatCannotBeMeantIsRefused(t *testing.T) {
	l := newLake(t)
	const content = "Campaign ID,Cost,cost ($)\n1,2,3\n"
	l.refuses(lakeql.ErrValidation, lakeql.Load{SnakeCase: true}, content, `"Cost"`, `"cost ($)"`, "Load.Renames")
	l.refuses(lakeql.ErrValidation, lakeql.Load{SnakeCase: true}, `{"userId":1,"user_id":2}`, "one field", "Load.Renames")
	l.refuses(lakeql.ErrValidation, lakeql.Load{Set: pairs{"cost": "1"}}, content, "already", "Load.Exclude")
	l.refuses(lakeql.ErrConfig, lakeql.Load{Exclude: []string{"costs"}}, content, `"costs"`, "spelling")
	l.refuses(lakeql.ErrConfig, lakeql.Load{Select: []string{"nothing"}}, content, `"nothing"`)
	l.refuses(lakeql.ErrConfig, lakeql.Load{Renames: pairs{"Campaign": "c"}}, content, `"Campaign"`)
	l.refuses(lakeql.ErrConfig, lakeql.Load{Renames: pairs{"Cost": "spent"}, Exclude: []string{"Cost"}, Evolve: true}, content, `"spent"`, "new names")
	l.refuses(lakeql.ErrConfig, lakeql.Load{Units: pairs{"Cost": "5"}}, content, "no unit")
	l.refuses(lakeql.ErrConfig, lakeql.Load{Where: "price > 1"}, content, "Load.Where", "price")
	l.refuses(lakeql.ErrValidation, lakeql.Load{Units: pairs{"cost": "$"}}, "cost\n$1.50\n€2.50\n", "in.csv:3", "€2.50")
	require.Contains(t, l.load(lakeql.Load{}, "cost\n$1.50\n").Notices[0], "Load.Units 'cost=$'")
	l.refuses(lakeql.ErrConfig, lakeql.Load{Units: pairs{"cost": "$"}}, "cost\n$1.50\n", "is a string")
}

func TestTheTableRemembersNamesAndUnits(t *testing.T) {
	l := newLake(t)
	const report = "Campaign ID,Avg. Cost,CTR\n%d,\"$2,097.70\",8.31%%\n"
	l.load(lakeql.Load{SnakeCase: true, Renames: pairs{"CTR": "rate"}, Units: pairs{"avg_cost": "$", "rate": "%"}}, fmt.Sprintf(report, 1))
	l.load(lakeql.Load{}, fmt.Sprintf(report, 2))
	l.mustAlter(lakeql.Alter{Renames: pairs{"campaign_id": "Id", "avg_cost": "paid", "rate": "share"}})
	l.mustAlter(lakeql.Alter{Renames: pairs{"share": "ratio", "paid": "spent"}})
	folder := t.TempDir()
	write(t, folder, "old.csv", fmt.Sprintf(report, 3))
	write(t, folder, "renamed.csv", "Id,spent,ratio\n4,2097.70,0.0831\n")
	l.loadFrom(lakeql.Load{}, input.Files(folder))
	for i, row := range l.rows("t") {
		require.Equal(t, fmt.Sprintf(`{"Id":%d,"spent":2097.7,"ratio":0.0831}`, i+1), row)
	}
	require.Len(t, l.rows("t"), 4)

	l.load(lakeql.Load{Strategy: lakeql.FullLoad, ResetSchema: true}, "Campaign ID\n5\n")
	l.load(lakeql.Load{}, "Campaign ID\n6\n")
	require.Equal(t, []string{`{"Campaign ID":5}`, `{"Campaign ID":6}`}, l.rows("t"))
}

func TestANameThatAlterGivesAnotherColumnMeansThatColumn(t *testing.T) {
	l := newLake(t)
	l.load(lakeql.Load{}, "a,b\n1,x\n")
	l.mustAlter(lakeql.Alter{Renames: pairs{"a": "b", "b": "a"}})
	l.load(lakeql.Load{}, "b,a\n2,y\n")
	require.Equal(t, []string{`{"b":1,"a":"x"}`, `{"b":2,"a":"y"}`}, l.rows("t"))
	l.mustAlter(lakeql.Alter{Renames: pairs{"a": "old", "b": "a"}})
	l.refuses(lakeql.ErrValidation, lakeql.Load{}, "b,a\n3,z\n", "would both be called")
}

func TestNamesThatDifferOnlyInCaseNeverSwapTheirValues(t *testing.T) {
	l := newLake(t)
	l.load(lakeql.Load{}, `{"t":1,"T":10,"o":[{"b":1,"B":10}]}`)
	l.load(lakeql.Load{}, `{"T":20,"t":2,"o":[{"B":20}]}`)
	l.load(lakeql.Load{}, "t,T\n3,30\n")
	l.load(lakeql.Load{}, "T\n40\n")
	l.refuses(lakeql.ErrValidation, lakeql.Load{}, "T,t\n50,5\n", "would both be called")
	require.Equal(t, []string{
		`{"t":1,"T_2":10,"o":[{"b":1,"B_2":10}]}`, `{"t":2,"T_2":20,"o":[{"b":null,"B_2":20}]}`, `{"t":3,"T_2":30,"o":null}`, `{"t":null,"T_2":40,"o":null}`,
	}, l.rows("t"))

	l.load(lakeql.Load{Table: "twins"}, "t,T\n1,10\n")
	l.load(lakeql.Load{Table: "twins"}, "T\n20\n")
	require.Equal(t, `{"t":null,"T_2":20}`, l.rows("twins")[1])
	l.load(lakeql.Load{Table: "others"}, "Address,address_2\na,b\n")
	l.load(lakeql.Load{Table: "others"}, `{"address":"c"}`)
	require.Equal(t, `{"Address":"c","address_2":null}`, l.rows("others")[1])

	folder := t.TempDir()
	_, err := l.try(lakeql.Load{Table: "u"}, input.Files(write(t, folder, "1.csv", "t,T\n1,10\n"), write(t, folder, "2.csv", "T,t\n20,2\n")))
	require.ErrorContains(t, err, "differ only in case")
	l.refuses(lakeql.ErrValidation, lakeql.Load{Table: "u", SnakeCase: true}, `{"userId":1,"UserID":2}`, "mean one field")
}

func TestNestedRenamesFollowTheirParents(t *testing.T) {
	l := newLake(t)
	const row = `{"u":{"m":"a","l":[{"x":1}]}}`
	l.load(lakeql.Load{Renames: pairs{"u.m": "mail"}}, row)
	l.mustAlter(lakeql.Alter{Renames: pairs{"u": "user", "u.l.x": "y"}})
	l.load(lakeql.Load{}, row)
	require.Equal(t, slices.Repeat([]string{`{"user":{"mail":"a","l":[{"y":1}]}}`}, 2), l.rows("t"))
}

func TestFilesWithoutAHeaderKeepTheirPositions(t *testing.T) {
	l := newLake(t)
	headless := func(content string) lakeql.Input {
		return input.Options{NoHeader: true}.Files(write(t, t.TempDir(), "in.csv", content))
	}
	load := lakeql.Load{Renames: pairs{"column_1": "id"}, Exclude: []string{"column_2"}, Set: pairs{"account": "7"}}
	l.loadFrom(load, headless("1,SECRET,a\n"))
	l.loadFrom(load, headless("2,SECRET,b\n"))
	require.Equal(t, `{"id":2,"column_3":"b","account":7}`, l.rows("t")[1])
}

func TestFileColumn(t *testing.T) {
	l, folder := newLake(t), t.TempDir()
	write(t, folder, "a.csv", "n\n1\n2\n")
	write(t, folder, "b.jsonl", `{"n":3}`)
	l.loadFrom(lakeql.Load{FileColumn: "file"}, input.Files(folder))
	row := func(n int, name string) string {
		return fmt.Sprintf(`{"n":%d,"file":%q}`, n, filepath.Join(folder, name))
	}
	require.Equal(t, []string{row(1, "a.csv"), row(2, "a.csv"), row(3, "b.jsonl")}, l.rows("t"))
}

func TestWhereJudgesOnlyTheRowsThatItKeeps(t *testing.T) {
	l := newLake(t)
	var rejects bytes.Buffer
	load := lakeql.Load{Where: "k > 1", Types: types(t, "k=long", "n=long"), OnBadRow: lakeql.Skip, Rejects: &rejects}
	result := l.load(load, strings.Join([]string{`{"n":"x","k":1}`, `{"n":2,"k":2}`, `{"n":"x","k":"y"}`, `{"n":4}`, `{"n":"z","k":5}`}, "\n"))
	require.Equal(t, []string{`{"n":2,"k":2}`}, l.rows("t"))
	require.EqualValues(t, 2, result.RowsRejected)
	require.Regexp(t, `(?s)"line":3.*"line":5.*"record":\{"n":"z","k":5\}`, rejects.String())
	require.Contains(t, result.Notices, "Load.Where left out 2 rows")
}

func TestWhereLetsDeletesThroughAndPartialRowsKeepWhatIsLeftOut(t *testing.T) {
	l := newLake(t)
	load := lakeql.Load{Strategy: lakeql.Upsert, Key: []string{"id"}}
	l.load(load, "id,n,card\n1,1,a\n2,1,b\n3,1,c\n")
	load.Partial, load.DeletedWhen, load.Exclude, load.Where = true, "op = 'd'", []string{"op", "card"}, "card IS NOT NULL AND card = 'new'"
	l.load(load, `{"id":1,"op":"d"}`+"\n"+`{"id":2,"n":2,"card":"new","op":"u"}`+"\n"+`{"id":3,"n":2,"card":"old","op":"u"}`)
	require.ElementsMatch(t, []string{`{"id":2,"n":2,"card":"b"}`, `{"id":3,"n":1,"card":"c"}`}, l.rows("t"))
}

func TestShapingIsPartOfALoadsIdentity(t *testing.T) {
	l := newLake(t)
	const content = "A b,n\nx,1\ny,2\n"
	l.answers(lakeql.Committed, lakeql.Load{Once: true, SnakeCase: true, Set: pairs{"account": "1"}}, content)
	l.answers(lakeql.AlreadyLoaded, lakeql.Load{Once: true, Set: pairs{"account": "1"}}, content)
	l.answers(lakeql.Committed, lakeql.Load{Once: true, Set: pairs{"account": "2"}}, content)
	l.answers(lakeql.AlreadyLoaded, lakeql.Load{Once: true, SnakeCase: true, Set: pairs{"account": "2"}}, content)
	l.answers(lakeql.Committed, lakeql.Load{Once: true, Where: "n = 1"}, content)
	l.answers(lakeql.Committed, lakeql.Load{Once: true, Where: "n = 2"}, content)
	l.mustAlter(lakeql.Alter{Renames: pairs{"a_b": "c"}})
	l.answers(lakeql.AlreadyLoaded, lakeql.Load{Once: true, Where: "n=2"}, content)
	l.answers(lakeql.AlreadyLoaded, lakeql.Load{Once: true, SnakeCase: true, Set: pairs{"account": "1"}}, content)
	_, err := l.try(lakeql.Load{Once: true, Where: "n = 2", Exclude: []string{"c"}}, l.text(content))
	require.Error(t, err)
	require.Len(t, l.rows("t"), 6)

	for _, c := range []struct {
		name string
		want lakeql.Status
	}{{"monday.csv", lakeql.Committed}, {"tuesday.csv", lakeql.Committed}, {"monday.csv", lakeql.AlreadyLoaded}} {
		load := lakeql.Load{Table: "days", Once: true, FileColumn: "file"}
		require.Equal(t, c.want, l.loadFrom(load, input.Files(write(t, t.TempDir(), c.name, content))).Status)
	}
}

func TestARecordThatSharesNoColumnIsBad(t *testing.T) {
	l := newLake(t)
	l.load(lakeql.Load{}, `{"id":1}`)
	const content = `{"id":2,"extra":1}` + "\n" + `{"error":"rate limit"}` + "\n" + `{"id":null}` + "\n"
	l.refuses(lakeql.ErrValidation, lakeql.Load{NewColumns: lakeql.Ignore}, content, "in.jsonl:2", "shares no column")
	require.EqualValues(t, 1, l.load(lakeql.Load{NewColumns: lakeql.Ignore, OnBadRow: lakeql.Skip}, content).RowsRejected)
	require.Equal(t, []string{`{"id":1}`, `{"id":2}`, `{"id":null}`}, l.rows("t"))

	_, err := l.try(lakeql.Load{NewColumns: lakeql.Ignore}, input.Slice([]map[string]any{{"id": 3}, {"error": "rate limit"}}))
	require.ErrorContains(t, err, "shares no column")
}

func TestAlterDropsColumnsAndFields(t *testing.T) {
	l := newLake(t)
	byPart := partition.Spec{{Column: "part", Transform: partition.Identity}}
	l.load(lakeql.Load{Strategy: lakeql.Upsert, Key: []string{"id"}, PartitionBy: byPart}, `{"id":1,"part":"a","old":2,"u":{"a":1,"b":2}}`)
	for words, drop := range map[string][]string{"key": {"id"}, "partitioned": {"part"}, "no column": {"x"}, "nothing would be left": {"u.a", "u.b"}} {
		_, err := l.Alter(t.Context(), "t", lakeql.Alter{Drop: drop})
		require.ErrorContains(t, err, words)
	}
	l.mustAlter(lakeql.Alter{Drop: []string{"old", "u.a"}, Types: types(t, "u.b=string")})
	l.load(lakeql.Load{Evolve: true}, `{"id":2,"part":"a","old":"new"}`)
	require.Equal(t, []string{`{"id":1,"part":"a","u":{"b":"2"},"old":null}`, `{"id":2,"part":"a","u":null,"old":"new"}`}, l.rows("t"))
}

func TestAlterChangesThePartitioning(t *testing.T) {
	l := newLake(t)
	l.load(lakeql.Load{}, "n,part\n1,a\n2,b\n")
	byPart := &partition.Spec{{Column: "PART", Transform: partition.Identity}}
	l.mustAlter(lakeql.Alter{PartitionBy: byPart})
	require.EqualValues(t, 2, l.load(lakeql.Load{}, "n,part\n3,a\n4,b\n").Tables[0].FilesWritten)
	replace := lakeql.Load{Strategy: lakeql.ReplacePartitions}
	l.refuses(lakeql.ErrUnsupported, replace, "n,part\n5,a\n", "before its partitioning changed")
	l.mustAlter(lakeql.Alter{PartitionBy: byPart, Rewrite: true})
	require.EqualValues(t, 2, l.load(replace, "n,part\n5,a\n").RowsDeleted)
	l.mustAlter(lakeql.Alter{PartitionBy: &partition.Spec{}})
	require.EqualValues(t, 1, l.load(lakeql.Load{}, "n,part\n6,a\n7,b\n").Tables[0].FilesWritten)
	require.Len(t, l.rows("t"), 5)
}
