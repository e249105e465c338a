package engine

import (
	"strings"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// checkCapitals refuses two columns that the server would take for one, as it could then read neither.
func checkCapitals(routes driver.Routes, columns schema.Schema) error {
	if !routes.FoldsToCapitals {
		return nil
	}
	taken := make(map[string]string, len(columns))
	for _, column := range columns {
		folded := strings.ToLower(strings.ToUpper(column.Name))
		if other, ok := taken[folded]; ok {
			return errs.Hint(errs.Validation("the server cannot tell column %s from %s, as their capitals are the same", errs.Quote(column.Name), errs.Quote(other)),
				"Give one of them another name.")
		}
		taken[folded] = column.Name
		if err := checkCapitals(routes, column.Type.Fields); err != nil {
			return err
		}
	}
	return nil
}
