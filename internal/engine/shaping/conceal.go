package shaping

import (
	"strings"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/rows/mapping"
	"github.com/lakeqlgo/lakeql-go/internal/value/cell"
)

// withheld stands for a record that is too broken to take the left-out fields from it.
const withheld = `"not shown, as it may hold columns that are left out"`

// conceal keeps what is left out from a batch's messages and rejects.
func (p *pass) conceal(batch *rows.Batch) {
	if !p.strict.Omits() {
		return
	}
	batch.Origin = concealed{batch.Origin, p.strict}
	for i := range batch.Bad {
		if bad := &batch.Bad[i]; bad.Value != "" && p.mayShow(*bad) {
			bad.Reason = strings.ReplaceAll(bad.Reason, errs.Quote(bad.Value), "its value")
			bad.Value, bad.Hint = "", ""
		}
	}
}

// mayShow reports whether a bad value may be, or hold, one that is left out.
func (p *pass) mayShow(bad rows.Bad) bool {
	if bad.Column == "" {
		return true
	}
	for _, column := range p.wide {
		if !inColumns(bad.Column, []string{column.Name}) || p.isConstant(column) {
			continue
		}
		if !p.omissions.Loads(column.Name) {
			return true
		}
		if p.omissions.Inner(column.Name).Omits() && (named(p.kept, column.Name) || strings.Contains(bad.Value, "{")) {
			return true
		}
	}
	return false
}

type concealed struct {
	rows.Origin
	mapping *mapping.Map
}

// Original implements [rows.Origin].
func (c concealed) Original(row int) []byte {
	record := c.Origin.Original(row)
	if len(record) == 0 || record[0] != '{' {
		return []byte(withheld)
	}
	return cell.Omit(record, c.mapping)
}
