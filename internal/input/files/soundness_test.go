package files

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/rows/mapping"
)

func with(settings Settings) trial { return trial{Settings: settings} }

func TestQuotesAndEscapes(t *testing.T) {
	const swallowing = "id\ttext\n1\t\"Come in.\n2\tIt rains.\n3\tHe left.\"\n4\tFine.\n"
	escaped := with(Settings{Escape: "backslash"})
	check(t, map[string]example{
		"swallowed rows":        {text: swallowing, err: "Options.Quote none"},
		"no quoting":            {text: swallowing, trial: with(Settings{Quote: "none"}), rows: list(`1,"\"Come in."`, `2,"It rains."`, `3,"He left.\""`, `4,"Fine."`)},
		"meant so":              {text: "a\tb\n1\t\"x\n2\ty\"\n", trial: with(Settings{Quote: `"`}), rows: list(`1,"x\n2\ty"`)},
		"swallowed by commas":   {text: "id,text\n1,\"a\n2,b\n3,c\"\n4,d\n", err: "Options.Quote none"},
		"swallowed by pipes":    {text: "a|b\nx|\"big\ny|tall\"\nz|w\n", err: "Options.Quote none"},
		"swallowed words":       {text: "a,b\nx,\"big\ny,ok\nz,tall\"\n", err: "Options.Quote none"},
		"one of them short":     {text: "a\tb\tc\n1\tx\t\"y\n" + strings.Repeat("2\tx\ty\n", 9) + "3\tx\n4\tx\ty\"\n", err: "Options.Quote none"},
		"one with no number":    {text: "a,b\n0,w\n1,\"x\n" + strings.Repeat("2,y\n", 9) + ",z\"\n", err: "Options.Quote none"},
		"a list of places":      {text: "a,b\nx,\"Been to\nOslo, Norway\nRome, Italy\"\n", rows: list(`"x","Been to\nOslo, Norway\nRome, Italy"`)},
		"an address":            {text: "id,text\n1,\"Main St\nOslo, Norway\"\n", rows: list(`1,"Main St\nOslo, Norway"`)},
		"a swallowed tab":       {text: "a\tb\tc\n1\tx\ty\n2\t\"x\ty\"\n", err: "stdin:3: a quoted cell"},
		"apostrophes":           {text: "'a','b'\n1,'x,y'\n", err: "Options.Quote"},
		"apostrophes named":     {text: "'a','b'\n1,'it''s,\n\"x'\n", trial: with(Settings{Quote: "'"}), rows: list(`1,"it's,\n\"x"`)},
		"COPY":                  {text: "n\ts\n1\ta\\nb\\\\\n\\N\t\"q\"\n3\t\\N\n4\t\n5\t\\\\N\n\\.\n", trial: escaped, rows: list(`1,"a\nb\\"`, `null,"\"q\""`, `3,null`, `4,""`, `5,"\\N"`)},
		"OUTFILE":               {text: "n,s\n1,\"say \\\"hi\\\"\nnow\\\\\"\n2,a\\,b\\\nc\n3,\n", trial: escaped, rows: list(`1,"say \"hi\"\nnow\\"`, `2,"a,b\nc"`, `3,null`)},
		"spaces in a dump":      {text: "1\t foo\n2\t  bar\n", trial: with(Settings{Escape: "backslash", NoHeader: true}), rows: list(`1," foo"`, `2,"  bar"`)},
		"spaces in a row":       {text: "1, foo\n2,foo\n3, \n", trial: with(Settings{NoHeader: true}), rows: list(`1," foo"`, `2,"foo"`, `3," "`)},
		"spaces in each row":    {text: "1, foo\n2, bar\n", trial: with(Settings{NoHeader: true}), rows: list(`1,"foo"`, `2,"bar"`)},
		"a space in a name":     {text: "n,s,m \n1,  x,5\n", rows: list(`1,"  x",5`)},
		"quoted among tabs":     {text: "\"n\"\t\"s\"\n1\t\"a\\\"b\"\n", trial: escaped, rows: list(`1,"a\"b"`)},
		"an escaped comma":      {text: "n,s\n1,a\\,b\n2,c\n", rows: list(`2,"c"`), bad: list("Options.Escape backslash")},
		"Hive":                  {text: "1\x01a,b\n2\x01c\n", trial: with(Settings{NoHeader: true, Delimiter: `\x01`}), rows: list(`1,"a,b"`, `2,"c"`)},
		"halves after a quote":  {text: "n,s\n1,\"say \\\"hi\\\"\nnow\"\n2,x\n", rows: list(`2,"x"`), bad: list("stdin:2", "stdin:3")},
		"a wide second half":    {text: "s,n\n\"say \"hi\" to\nme\",1\nx,2\n", rows: list(`"x",2`), bad: list("stdin:2", "stdin:3")},
		"halves with no quotes": {text: "n,s,m\n1,x,1\n2,one\ntwo,2\n3,y,3\n", rows: list(`1,"x",1`, `3,"y",3`), bad: list("stdin:3", "stdin:4")},
		"two short rows":        {text: "n,s,m\n1,x,1\n2,y\n3,z\n", rows: list(`1,"x",1`, `2,"y",null`, `3,"z",null`)},
	})
}

func TestDoubtfulLayouts(t *testing.T) {
	comments := strings.Repeat("# a note, or two\n", 70)
	check(t, map[string]example{
		"two delimiters":     {text: "Weight, kg;Price, EUR\n1,5;2,5\n", err: "Options.Delimiter ';'"},
		"the table tells":    {text: "a, kg;b\n1,5;2\n", trial: trial{known: `"a, kg": double, b: long`, Options: table}, rows: list("1.5,2")},
		"lines in quotes":    {text: "\"id,name\"\n\"1,Ada\"\n", err: "whole lines are in quotes"},
		"another delimiter":  {text: "id^name\n1^Ada\n", err: "Options.Delimiter '^'"},
		"spaces":             {text: "id name\n1 Ada\n2 Ben\n", err: "Options.Delimiter space"},
		"names with spaces":  {text: "full name\nAda King\n", rows: list(`"Ada King"`)},
		"a title on words":   {text: "Staff, all\nname;city\nAda;Oslo\nBen;Rome\n", err: "Options.SkipRows 1"},
		"many comments":      {text: comments + "day;n\n2025-03-01;1\n", types: "day: date, n: long", rows: list(`"2025-03-01",1`)},
		"a wide comment":     {text: "# made, today\nid,n\n1,2\n", types: "id: long, n: long", rows: list("1,2")},
		"a title as wide":    {text: "Report,March\nid,amount\n1,2\n", err: "Options.SkipRows 1"},
		"groups above words": {text: "Staff,,\nname,city,role\nAda,Oslo,dev\n", err: "Options.SkipRows 1"},
		"a last delimiter":   {text: "a,b,\n1,2,\n", types: "a: long, b: long", rows: list("1,2")},
		"units in cells":     {text: "a,w\nx,5.0 kg\ny,7 kg\n", rows: list(`"x","5.0 kg"`, `"y","7 kg"`), notice: "Load.Units 'w=kg'"},
		"units":              {text: "a,t,m\n,°C,-\nx,1,2\n", rows: list(`"x",1,2`), bad: list("stdin:2: : the line has units")},
		"no units":           {text: "a,t\nx,low\ny,1\n", rows: list(`"x","low"`, `"y","1"`)},
		"an empty day":       {text: "Daily report\nday,n\n", trial: trial{known: "day: date, n: long", Options: table}, types: "day: date, n: long"},
		"US dates":           {text: "Logins\nname,seen\nAda,3/15/2025\n", rows: list(`"Ada","2025-03-15"`)},
		"a value for name":   {text: "Ada,Oslo\nBen,Oslo\n", err: "Options.NoHeader"},

		"the header again":  {text: "id,n\n1,2\nid,n\n3,4\n\ufeffid,n\n5,6\n", rows: list("1,2", "3,4", "5,6"), notice: "comes again"},
		"and in quotes":     {text: "a,b\nx,y\n\"a\",\"b\"\nz,w\n", rows: list(`"x","y"`, `"z","w"`), notice: "comes again"},
		"far down":          {text: "a,b\n" + strings.Repeat("1,2\n", 70) + "c,d\nx,6\n", err: "stdin:72: a second table"},
		"below words":       {text: "a,b\nx,y\nz,w\n\nfruit,price\nfig,3\n", err: "stdin:5: a second table"},
		"a gap among words": {text: "a,b\nx,y\nz,w\n\nu,v\np,q\n", rows: list(`"x","y"`, `"z","w"`, `"u","v"`, `"p","q"`)},
		"a trailer":         {text: "id,a,n\n1,x,2\n2,y,3\nTRAILER,2,\n", rows: list(`1,"x",2`, `2,"y",3`), bad: list("Options.SkipFooter 1")},
		"in another order":  {text: "a,b\nx,y\nb,a\ny,x\n", err: "stdin:3: a second table"},
		"a second table":    {text: "Day,Users\n1,14\n\n# Channels\nChannel,New\nDirect,9\n", err: "stdin:5: a second table"},
		"with no gap":       {text: "a,b\n1,2\n3,4\nc,d\n5,6\n", err: "stdin:4: a second table"},
		"a gap among rows":  {text: "a,b\n1,x\n\n2,\n3,z\n", rows: list(`1,"x"`, "2,null", `3,"z"`)},
		"a comment":         {text: "a,b\nx,1\n# later\ny,2\n", rows: list(`"x",1`, `"y",2`), bad: list("stdin:3")},
		"a colour":          {text: "a,b\n#fff,1\n# of cats,2\n", rows: list(`"#fff",1`, `"# of cats",2`)},
		"a padded footer":   {text: "a,b,c\nx,1,2\n,,\nMade by Ann,,\n", rows: list(`"x",1,2`), bad: list("Options.SkipFooter 1")},
		"a sparse last row": {text: "a,b,c\nx,1,2\nAda King,,\n", rows: list(`"x",1,2`, `"Ada King",null,null`)},
		"a named footer":    {text: "a,b\nx,1\ny,2\nz,3\n\n\"open\n\n", trial: with(Settings{SkipFooter: new(3)}), rows: list(`"x",1`, `"y",2`), notice: "from line 4"},
		"a runaway footer":  {text: "a,b\nx,\"1\ny,2\nend\n", trial: with(Settings{SkipFooter: new(1)}), err: "never closed"},
		"all rows short":    {text: "a,b,c\n1,x\n2,y", rows: list(`1,"x",null`, `2,"y",null`)},
	})
}

func TestTotals(t *testing.T) {
	const report = "Ad report\n\"March 1, 2025 - March 31, 2025\"\nCampaign,Clicks,Cost,CTR\nA,3,\"$2,000.50\",8.31%\nB,4,$97.20,--\nC,0,$0.00,2.00%\n"
	ads := list(`"A",3,"$2,000.50","8.31%"`, `"B",4,"$97.20","--"`, `"C",0,"$0.00","2.00%"`)
	check(t, map[string]example{
		"a report":        {text: report + "Total: Search,3,\"$2,000.50\",8.31%\nTotal: Account,7,\"$2,097.70\",5.10%\n", rows: ads, notice: "totals from line 7"},
		"a wrong sum":     {text: report + "Total,7,\"$3,097.70\",--\n", err: "Options.SkipFooter 1"},
		"and a footer":    {text: report + "Total,7,,\n\nMade by Ann\n", rows: ads, bad: list("Options.SkipFooter 3", "stdin:9")},
		"above a footer":  {text: report + "Total,7,,\nMade by Ann\n", trial: with(Settings{SkipFooter: new(1)}), rows: ads},
		"commas":          {text: "Tag;Betrag\n01.03.2025;1.000,50\n13.03.2025;-0,25\nSumme;1.000,25\n", rows: list(`"2025-03-01",1000.5`, `"2025-03-13",-0.25`)},
		"no rows":         {text: "a,n\nGrand total,0\n"},
		"kept":            {text: "a,n\nx,1\nTotal,1\n", trial: with(Settings{SkipFooter: new(0)}), rows: list(`"x",1`, `"Total",1`)},
		"a film":          {text: "a,n\nx,1\nTotal Recall,5\n", rows: list(`"x",1`, `"Total Recall",5`)},
		"then totals":     {text: "a,n\nx,1\nTotal Recall,5\nTotal,6\n", rows: list(`"x",1`, `"Total Recall",5`)},
		"by its number":   {text: "n,a\n1,x\n2,y\n3,Total\n", rows: list(`1,"x"`, `2,"y"`, `3,"Total"`)},
		"an average too":  {text: "a,n\nx,1\ny,3\nTotal,4\nAverage,2\n", rows: list(`"x",1`, `"y",3`), bad: list("Options.SkipFooter 2", "stdin:5")},
		"a rating":        {text: "a,n\nGood,1\nAverage,0\nTotal,1\n", rows: list(`"Good",1`, `"Average",0`)},
		"a row of zeros":  {text: "a,n\nx,1\ny,2\nTotal loss,0\nTotal,3\n", err: "stdin:4"},
		"after a day":     {text: "day,a,n\n2025-03-01,x,3\n2025-03-01,y,4\n2025-03-01,Total,7\n", err: "stdin:4: the last row may be one of totals"},
		"a firm":          {text: "id,a,n\n1,x,3\n2,y,4\n3,Total,5\n", rows: list(`1,"x",3`, `2,"y",4`, `3,"Total",5`)},
		"with no label":   {text: "a,n\nx,1\ny,2\nz,4\n,7\n", err: "Options.SkipFooter 1"},
		"a null name":     {text: "a,n\nx,0\ny,1\nz,0\n,1\n", rows: list(`"x",0`, `"y",1`, `"z",0`, "null,1")},
		"at the top":      {text: "a,n\nTotal,3\nx,1\ny,2\n", err: "the sum of the rows below"},
		"bare at the top": {text: "a,n\n,7\nx,1\ny,2\nz,4\n", err: "the sum of the rows below"},
		"a null first":    {text: "a,n\n,9\nx,1\ny,2\nz,4\n", rows: list("null,9", `"x",1`, `"y",2`, `"z",4`)},
		"a root first":    {text: "parent,id,admin\n,1,1\n" + strings.Repeat("1,2,0\n", 300), rows: append(list("null,1,1"), slices.Repeat(list("1,2,0"), 300)...)},
		"bare above many": {text: "a,n,m\n,300,600\n" + strings.Repeat("x,1,2\n", 300), err: "the sum of the rows below"},
		"dashes":          {text: "a,n\nx,1\ny,2\nz,4\n--,7\n", err: "Options.SkipFooter 1"},
		"its label last":  {text: "n,a\n1,x\n2,y\n4,z\n7,Total\n", err: "Options.SkipFooter 1"},
		"a pivot table":   {text: "a,n\nx,1\ny,2\nGesamtergebnis,3\n", rows: list(`"x",1`, `"y",2`), notice: "totals"},
		"a sum by chance": {text: "firm,pumps,town\nShell,4,Ulm\nAral,4,Bonn\nTotal,8,Kiel\n", err: "or a row with that name"},
		"a currency":      {text: "a,n,in\nx,4,EUR\ny,4,EUR\nTotal,8,EUR\n", rows: list(`"x",4,"EUR"`, `"y",4,"EUR"`), notice: "totals"},
		"a firm first":    {text: "a,n\nTotal,3\nx,4\ny,2\n", rows: list(`"Total",3`, `"x",4`, `"y",2`)},
		"perhaps":         {text: "a,n\nx,1\ny,2\nTotal sales,3\n", err: "may be a row of totals"},
	})
}

func TestExcludedValuesStayOut(t *testing.T) {
	read := func(text string, rules mapping.Rules) (outcome, error) {
		var tr trial
		tr.Mapping = mapping.New(rules)
		return tr.text(t, text)
	}
	const twice = "mail,n,Mail\nx,1,y\n"
	_, err := read(twice, mapping.Rules{Exclude: list("mail")})
	require.ErrorContains(t, err, `comes again, as "Mail_2"`)
	o, err := read(twice, mapping.Rules{Exclude: list("mail", "mail_2")})
	require.NoError(t, err)
	require.Equal(t, list("1"), o.rows)
	o, err = read(twice, mapping.Rules{Exclude: list("mail"), Renames: map[string]string{"mail_2": "other"}})
	require.NoError(t, err)
	require.Equal(t, list(`1,"y"`), o.rows)

	_, err = read("Ada,secret\nBen,secret\n", mapping.Rules{Exclude: list("column_2")})
	require.ErrorContains(t, err, "Options.NoHeader")
	require.NotContains(t, err.Error(), "secret")
}

func TestTotalsOfALongInput(t *testing.T) {
	var text strings.Builder
	text.WriteString("a,n\n")
	for i := range 5000 {
		fmt.Fprintf(&text, "x,%d\n", i)
	}
	text.WriteString("Total,12497500\n")
	tr := trial{chunk: 4096, sample: 1024}
	o, err := tr.files(t, write(t, "a.csv", text.String()))
	require.NoError(t, err)
	require.Len(t, o.rows, 5000)
	_, err = tr.stream(t, text.String())
	require.ErrorContains(t, err, "Options.SkipFooter 1")
}

func TestNumbersThatReadTwoWays(t *testing.T) {
	key := trial{}
	key.Key = list("K")
	declared := trial{known: "n: double"}
	declared.Declared = list("n")
	late := "a;n\n" + strings.Repeat("x;980\n", 20)
	check(t, map[string]example{
		"among semicolons": {text: "a;n\nx;1.250\ny;980\n", err: "Options.Decimal"},
		"among tabs":       {text: "a\tn\nx\t1.250\ny\t980\n", err: "Options.Decimal"},
		"among commas":     {text: "a,n\nx,1.250\ny,980\n", rows: list(`"x",1.25`, `"y",980`)},
		"settled":          {text: "a;n\n0,5;1.250\n1;980\n", rows: list("0.5,1250", "1,980")},
		"into a long":      {text: late + "x;2.000\n", trial: trial{known: "n: long"}, err: "Options.Decimal"},
		"into a double":    {text: late + "x;1.250\n", trial: trial{known: "n: double"}, err: "Options.Decimal"},
		"a late point":     {text: "a;n\nx;1\nx;2\nx;3\nx;1.5\n", trial: trial{known: "n: double"}, rows: list(`"x",1`, `"x",2`, `"x",3`, `"x",1.5`)},
		"spaces":           {text: "a,n\nx,101\ny,116 408\n", err: "Load.Types n=long"},
		"thousands":        {text: "a,n\nx,116 408\ny,1 000\nz,7\n", rows: list(`"x",116408`, `"y",1000`, `"z",7`)},
		"a key":            {text: "k,n\n1,1.5\n2.1,2\n2.10,3\n", trial: key, rows: list(`"1",1.5`, `"2.1",2`, `"2.10",3`)},
		"brackets":         {text: "n\n1\n(7.75)\n2-\n", rows: list(`"1"`, `"(7.75)"`, `"2-"`), notice: "Load.Types n=double"},
		"declared":         {text: "n\n1\n(7.75)\n2-\n", trial: declared, rows: list("1", "-7.75", "-2")},
		"a whole key":      {text: "k\n1\n", trial: key, rows: list("1")},
	})
}

func TestRecordsInAnEnvelope(t *testing.T) {
	at := func(path string) trial { return with(Settings{Records: path}) }
	check(t, map[string]example{
		"one":       {text: `{"n":{"items":[{"x":0}]},"s":"]\"","items":[{"a":1},{"a":2}],"next":null}`, trial: at("items"), rows: list("1", "2")},
		"pages":     {text: `{"d":{"i":[]}}` + "\n" + `{"d":{"i":[{"a":"]"}]}}{"d.i":[ {"a":"b"} ]}`, trial: at("d.i"), rows: list(`"]"`, `"b"`)},
		"in arrays": {text: `[{"i":[{"a":1}]},{"i":[{"a":2}]}]`, trial: at("i"), rows: list("1", "2")},
		"lines":     {text: "{\n\"i\":\n[{\"a\":1},\n2]}", trial: at("i"), rows: list("1"), bad: list("stdin:4")},
		"an error":  {text: `{"i":[]}{"error":"slow down"}`, trial: at("i"), err: `"error"`},
		"no array":  {text: `{"i":null}`, trial: at("i"), err: "not an array"},
		"cut off":   {text: `{"i":[{"a":1}],"n":`, trial: at("i"), err: "cut off"},
		"suggested": {text: `{"d":{"i":[{"a":1}]}}`, rows: list(`{"i":[{"a":1}]}`), notice: `Options.Records "d.i"`},
	})
}

func TestNamesMatchAcrossNormalForms(t *testing.T) {
	o, err := trial{}.files(t, write(t, "a.csv", "caf\u00e9\n1\n", "b.jsonl", "{\"Cafe\u0301\":2}\n"))
	require.NoError(t, err)
	require.Equal(t, list("1", "2"), o.rows)
}

func TestStrangersInAFolder(t *testing.T) {
	for name, c := range map[string]struct {
		files      []string
		known, err string
	}{
		"parts with no header": {files: list("0", "Ada,Oslo,on\nBen,Rome,off\n", "1", "Cy,Oslo,on\nDi,Bern,off\n"), err: "Options.NoHeader"},
		"a manifest":           {files: list("a.csv", "id,name\n1,x\n", "manifest.json", `{"id":7}`), err: "manifest.json shares only 1"},
		"under any name":       {files: list("a.jsonl", `{"id":1,"a":2}`, "export.json", `{"id":7,"files":["a"],"n":1}`), err: "shares only 1"},
		"alone":                {files: list("manifest.json", `{"id":7,"files":["a"]}`), known: "id: long, name: string", err: "with table t"},
		"a new column":         {files: list("a.csv", "a,b\nx,y\n", "b.csv", "b,a,c\nx,y,z\n")},
		"kinds of events":      {files: list("a.jsonl", `{"at":1,"a":2}`, "b.jsonl", `{"at":1,"b":2}`)},
	} {
		tr := trial{known: c.known}
		if c.known != "" {
			tr.Options = table
		}
		_, err := tr.files(t, write(t, c.files...))
		if c.err == "" {
			require.NoError(t, err, name)
		} else {
			require.ErrorContains(t, err, c.err, name)
		}
	}
}
