package delimited

import (
	"bytes"
	"slices"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/value/cell"
)

// In a sheet's text, a mark may follow a cell's closing quote.
const (
	// TextMark is for a cell that is formatted as text.
	TextMark = "@"
	// FaultMark is for a cell with no usable value. What is wrong with it follows, with no delimiter or quote.
	FaultMark = "!"
	// CurrencyMark stands between a number, which has no quotes, and the sign that its format shows.
	CurrencyMark = "~"
)

// faulty is the form of a cell with a FaultMark.
const faulty cell.Form = 255

func (d Dialect) sheetValue(raw []byte, scratch *[]byte) ([]byte, cell.Form) {
	if raw[0] != d.Quote {
		number, _, _ := bytes.Cut(raw, []byte(CurrencyMark))
		return number, cell.Numeral
	}
	end := bytes.LastIndexByte(raw, d.Quote) + 1
	text := d.unquote(raw[:end], scratch)
	switch string(raw[end:]) {
	case "":
		return text, cell.Text
	case TextMark:
		return text, cell.String
	}
	return text, faulty
}

// showsOther reports whether a sheet's number is shown in a currency, and its column's unit is another sign.
func showsOther(raw []byte, unit string) (shown []byte, other bool) {
	number, sign, ok := bytes.Cut(raw, []byte(CurrencyMark))
	if !ok || cell.UnitOf([]byte("1"+unit)) == "" || unit == string(sign) {
		return nil, false
	}
	return slices.Concat(sign, number), true
}

func cellFault(column string, text, raw []byte) *cell.Misfit {
	reason := raw[bytes.LastIndexByte(raw, '"')+1+len(FaultMark):]
	return &cell.Misfit{Bad: rows.Bad{Column: column, Value: string(text), Reason: string(reason),
		Hint: "Correct the cell. If it stands for no value, use Options.Null " + errs.Quote(string(text)) + "."}}
}
