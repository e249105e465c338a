package files

import (
	"fmt"
	"html"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/rows/mapping"
	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
)

// sheetOf makes a workbook with its parts at the root. A row's cells are XML, and style N has the Nth format.
func sheetOf(t testing.TB, formats []string, lines ...string) string {
	var codes, styles, data strings.Builder
	for i, code := range formats {
		fmt.Fprintf(&codes, `<numFmt numFmtId="%d" formatCode="%s"/>`, 200+i, html.EscapeString(code))
		fmt.Fprintf(&styles, `<xf numFmtId="%d"/>`, 200+i)
	}
	for _, row := range lines {
		data.WriteString("<row>" + row + "</row>")
	}
	return zipOf(t,
		"_rels/.rels", `<Relationships><Relationship Type="x/officeDocument" Target="book.xml"/></Relationships>`,
		`_rels\book.xml.rels`, `<Relationships><Relationship Id="a" Target="/one.xml"/><Relationship Type="x/styles" Target="look.xml"/></Relationships>`,
		"book.xml", `<workbook xmlns:r="r"><sheets><sheet name="One" r:id="a"/></sheets></workbook>`,
		"look.xml", "<styleSheet><numFmts>"+codes.String()+"</numFmts><cellXfs><xf/>"+styles.String()+"</cellXfs></styleSheet>",
		"one.xml", "<worksheet><sheetData>"+data.String()+"</sheetData></worksheet>")
}

func textCells(texts ...string) (row string) {
	for _, text := range texts {
		row += `<c t="str"><v>` + text + "</v></c>"
	}
	return row
}

func TestTheFormatDecides(t *testing.T) {
	examples := map[string]example{}
	for _, c := range [][3]string{
		{"yyyy-mm-dd", "-1", `"1899-12-29"`},
		{"yyyy-mm-dd", "0", `"1899-12-30"`},
		{"yyyy-mm-dd", "59", `"1900-02-28"`},
		{"d/m/yy h:mm", "45720", `"2025-03-04T00:00:00"`},
		{"d/m/yy h:mm", "-1.25", `"1899-12-28T18:00:00"`},
		{"mm:ss.0", "0.5", `"12:00:00"`},
		{"h AM/PM", "0", `"00:00:00"`},
		{"[h]:mm", "1.5", "1.5"},
		{"0.0 km", "450", "450"},
		{`00000\-0000`, "5011234", `"00501-1234"`},
		{`[<=99999]00000;00000\-0000`, "501", `"00501"`},
		{`000\.000\.000\-00`, "1234567890", `"012.345.678-90"`},
		{`\(000\)\ 000\-0000`, "215550100", `"(021) 555-0100"`},
		{"00.00", "5", "5"},
		{"@", "12", `"12"`},
	} {
		examples[c[0]+" "+c[1]] = example{text: sheetOf(t, c[:1], textCells("v"), `<c s="1"><v>`+c[1]+"</v></c>"), rows: c[2:]}
	}
	check(t, examples)
}

func TestCellsOfAWorkbook(t *testing.T) {
	book := func(lines ...string) string {
		return sheetOf(t, list("yyyy-mm-dd", "@"), append(list(textCells("a", "n"), textCells("x")+"<c><v>1</v></c>"), lines...)...)
	}
	withError, first := book(textCells("y")+`<c t="e"><f>1/0</f><v>#DIV/0!</v></c>`), list(`"x",1`)
	check(t, map[string]example{
		"an error":          {text: withError, rows: first, bad: list("stdin:3: n: cell B3 holds the error #DIV/0!")},
		"an error as null":  {text: withError, trial: with(Settings{Null: list("#DIV/0!")}), rows: list(`"x",1`, `"y",null`)},
		"serial 60":         {text: book(`<c s="1"><v>60</v></c><c><v>2</v></c>`), rows: first, bad: list("29 February 1900")},
		"a missing string":  {text: book(`<c t="s"><v>7</v></c><c><v>2</v></c>`), rows: first, bad: list("cell A3")},
		"a formula's text":  {text: book(textCells("a_x000D_b") + "<c><v>2</v></c>"), rows: list(`"x",1`, `"a\u000db",2`)},
		"text stays text":   {text: book(textCells("y") + `<c s="2" t="str"><v>1.10</v></c>`), rows: list(`"x","1"`, `"y","1.10"`)},
		"into a number":     {text: book(textCells("y") + `<c s="2" t="str"><v>2</v></c>`), trial: trial{known: "n: long"}, rows: list(`"x",1`, `"y",2`)},
		"rows out of order": {text: book(`<c r="A1"><v>2</v></c>`), err: "row 1 is out of order"},
		"totals":            {text: book(textCells("y")+"<c><v>2</v></c>", textCells("Total")+"<c><v>3</v></c>"), rows: list(`"x",1`, `"y",2`)},
		"a margin":          {text: sheetOf(t, nil, "<c/>"+textCells("a", "b"), "<c/>"+textCells("x", "y")), types: "a: string, b: string", rows: list(`"x","y"`)},
		"notes below":       {text: book("", textCells("Made by Ann")), rows: first, bad: list("Options.SkipFooter 1")},
	})
}

func TestAWorkbookPastTheLimitOfARow(t *testing.T) {
	book := func(shared, row string) string {
		return zipOf(t,
			"xl/workbook.xml", `<workbook xmlns:r="r"><sheets><sheet name="One" r:id="a"/></sheets></workbook>`,
			"xl/_rels/workbook.xml.rels", `<Relationships><Relationship Id="a" Target="one.xml"/></Relationships>`,
			"xl/sharedStrings.xml", "<sst><si><t>"+shared+"</t></si></sst>",
			"xl/one.xml", "<worksheet><sheetData><row>"+textCells("a")+"</row><row>"+row+"</row></sheetData></worksheet>")
	}
	long := strings.Repeat("x", rows.MaxRowBytes+1<<20)
	_, err := trial{}.text(t, book(long[:1<<20], strings.Repeat(`<c t="s"><v>0</v></c>`, 65)))
	require.ErrorContains(t, err, "stdin:2: the row is longer than the limit of 64 MiB")
	_, err = trial{}.text(t, book("", textCells(long)))
	require.ErrorContains(t, err, "stdin:2: the row is longer than the limit of 64 MiB")
	if testenv.Soak() {
		_, err = trial{}.text(t, book(long, ""))
		require.ErrorContains(t, err, "the text of a cell is longer than the limit of 64 MiB")
		_, err = trial{}.text(t, book("", textCells(strings.Repeat("<![CDATA["+long[:1<<10]+"]]>", 65<<10))))
		require.ErrorContains(t, err, "stdin:2: the row is longer than the limit of 64 MiB")
	}
}

func TestAUnitGoesByTheCurrencyThatACellShows(t *testing.T) {
	formats := []string{`"$"#,##0.00`, `#,##0.00\ [$€-407]`, `[$-409]0.00_€`}
	sheet := sheetOf(t, formats, textCells("cost", "other"), `<c s="1"><v>1.5</v></c><c s="2"><v>1</v></c>`, `<c s="2"><v>2.5</v></c>`, `<c s="3"><v>3.5</v></c>`)
	dollars := trial{Options: rows.Options{Mapping: mapping.New(mapping.Rules{Units: map[string]string{"cost": "$"}})}}
	check(t, map[string]example{
		"with a unit": {text: sheet, trial: dollars, rows: list("1.5,1", "3.5,null"), bad: list(`"€2.5" is not a number in $`)},
		"with none":   {text: sheet, rows: list("1.5,1", "2.5,null", "3.5,null")},
	})
}
