package driver

import (
	"cmp"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// Check returns a finding of a Doctor: detail if err is nil, and otherwise err, with hint if it has none.
func Check(name, detail string, err error, hint string) lakeql.Check {
	if err == nil {
		return lakeql.Check{Name: name, OK: true, Detail: detail}
	}
	failure := errs.Typed(err)
	return lakeql.Check{Name: name, Detail: failure.Message, Hint: cmp.Or(failure.Hint, hint)}
}
