package files

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"github.com/lakeqlgo/lakeql-go/lakeql"
)

func TestWorkbook(t *testing.T) {
	book := excelize.NewFile()
	_, err := book.NewSheet("Sales")
	require.NoError(t, err)
	_, err = book.NewSheet("Other")
	require.NoError(t, err)
	require.NoError(t, book.SetSheetRow("Other", "A1", &[]any{"other"}))
	at := time.Date(2025, 3, 4, 23, 59, 58, 125e6, time.UTC)
	for start, row := range map[string][]any{
		"A1": {"Sales report"},
		"A3": {"id", "zip", "share", "day", "at", "clock", "ok", "note"},
		"A4": {1, "007", 1.234, 45720, at, 0.75, true, "two\n\"lines\""},
		"A6": {123456789012345, "12E45", nil, 61, 45720, nil, false},
		"A7": {"x"},
		"A8": {2, nil, "1.234"},
	} {
		require.NoError(t, book.SetSheetRow("Sales", start, &row))
	}
	require.NoError(t, book.SetCellDefault("Sales", "C6", "0.30000000000000004"))
	for cells, format := range map[[2]string]string{
		{"A4", "A6"}: `#,##0 "days"`, {"C4", "C6"}: "[Red]0%", {"D4", "D6"}: "dd/mm/yy", {"E4", "E6"}: "mmm yyyy", {"F4", "F6"}: "h:mm AM/PM",
	} {
		style, err := book.NewStyle(&excelize.Style{CustomNumFmt: &format})
		require.NoError(t, err)
		require.NoError(t, book.SetCellStyle("Sales", cells[0], cells[1], style))
	}
	file, err := book.WriteToBuffer()
	require.NoError(t, err)

	// A decimal comma is about text, and says nothing of a cell that holds a number.
	o, err := trial{known: "id: long", Settings: Settings{Decimal: ","}}.stream(t, file.String())
	require.NoError(t, err)
	require.Equal(t, "id: long, zip: string, share: double, day: date, at: timestamp, clock: time, ok: boolean, note: string", o.types())
	require.Equal(t, list(
		`1,"007",1.234,"2025-03-04","2025-03-04T23:59:58.125","18:00:00",true,"two\n\"lines\""`,
		`123456789012345,"12E45",0.30000000000000004,"1900-03-01","2025-03-04T00:00:00",null,false,null`,
		`2,null,1234,null,null,null,null,null`), o.rows)
	require.Len(t, o.bad, 1)
	require.Contains(t, o.bad[0], `stdin:7: id: "x" is not a long`)
	require.Contains(t, strings.Join(o.notices, "\n"), `read the sheet "Sales"`)

	o, err = trial{Settings: Settings{Sheet: "other"}}.text(t, file.String())
	require.NoError(t, err)
	require.Equal(t, "other: string", o.types())

	_, err = trial{Settings: Settings{Sheet: "Costs"}}.text(t, file.String())
	require.ErrorContains(t, err, `The sheets are ["Sheet1" "Sales" "Other"]`)

	_, err = trial{}.text(t, file.String()[:file.Len()/2])
	require.ErrorIs(t, err, lakeql.ErrValidation)
}

func TestWorkbookCodesAndFormulas(t *testing.T) {
	book := excelize.NewFile()
	for start, row := range map[string][]any{"A1": {"zip", "sum"}, "A2": {501}, "A3": {90210, 3}} {
		require.NoError(t, book.SetSheetRow("Sheet1", start, &row))
	}
	style, err := book.NewStyle(&excelize.Style{CustomNumFmt: new("00000")})
	require.NoError(t, err)
	require.NoError(t, book.SetCellStyle("Sheet1", "A2", "A3", style))
	require.NoError(t, book.SetCellFormula("Sheet1", "B2", "1+1"))
	file, err := book.WriteToBuffer()
	require.NoError(t, err)

	_, err = trial{}.text(t, file.String())
	require.ErrorContains(t, err, "stdin:2: the formula in column 2 has no saved result")

	require.NoError(t, book.SetCellFormula("Sheet1", "B2", ""))
	file, err = book.WriteToBuffer()
	require.NoError(t, err)
	o, err := trial{}.text(t, file.String())
	require.NoError(t, err)
	require.Equal(t, list(`"00501",null`, `"90210",3`), o.rows)
}

func TestALargeWorkbookHasNoNamedTemporaryFile(t *testing.T) {
	book := excelize.NewFile()
	for row := range 600 {
		require.NoError(t, book.SetCellStr("Sheet1", fmt.Sprint("A", row+1), fmt.Sprint("t", row, strings.Repeat("x", 30_000))))
	}
	file, err := book.WriteToBuffer()
	require.NoError(t, err)
	requireNoNamedCopy(t, file.String())
}

func TestTheDefaultSheetIsNotInTheSelection(t *testing.T) {
	workbookOf := func(filled ...string) string {
		book := excelize.NewFile() // its first sheet stays empty
		for _, sheet := range filled {
			_, err := book.NewSheet(sheet)
			require.NoError(t, err)
			require.NoError(t, book.SetSheetCol(sheet, "A1", &[]any{"n", 1}))
		}
		file, err := book.WriteToBuffer()
		require.NoError(t, err)
		return file.String()
	}
	folder := write(t, "a.xlsx", workbookOf("Jan", "Feb"), "b.xlsx", workbookOf("Feb", "Jan"), "c.csv", "n\n1\n")
	for _, c := range []struct{ files, sheet, want string }{
		{"a.xlsx", "", ""},
		{"a.xlsx", "Jan", ""},
		{"a.xlsx", "JAN", ""},
		{"a.xlsx", "Feb", "sheet=feb"},
		{"a.xlsx", "Sheet1", "sheet=sheet1"},
		{"*.xlsx", "Jan", "sheet=jan"},
		{"c.csv", "Jan", ""},
	} {
		stat, err := Files(Settings{Sheet: c.sheet}, list(filepath.Join(folder, c.files))).Stat(t.Context())
		require.NoError(t, err)
		require.Equal(t, c.want, stat.Selection, c)
	}
}

func TestACoverSheetIsNotTakenForTheTable(t *testing.T) {
	book := excelize.NewFile()
	_, err := book.NewSheet("Data")
	require.NoError(t, err)
	require.NoError(t, book.SetSheetCol("Sheet1", "A1", &[]any{"Export", "March"}))
	require.NoError(t, book.SetSheetRow("Data", "A1", &[]any{"a", "b"}))
	require.NoError(t, book.SetSheetRow("Data", "A2", &[]any{1, 2}))
	file, err := book.WriteToBuffer()
	require.NoError(t, err)
	_, err = trial{}.text(t, file.String())
	require.ErrorContains(t, err, `"Data" has a larger table`)
}
