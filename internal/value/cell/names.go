package cell

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/base/fold"
	"github.com/lakeqlgo/lakeql-go/internal/rows/mapping"
)

// UniqueNames returns names without their surrounding spaces, and no two the same: a blank one becomes
// column_N, and a repeated one gets _2, _3 and so on, each with a notice. A name that is there in its
// own right is never taken for another column.
func UniqueNames(names []string, notice func(string)) []string {
	unique := make([]string, len(names))
	owner := make(map[string]int, len(names))
	for i := len(names) - 1; i >= 0; i-- {
		owner[fold.Name(names[i])] = i
	}
	suffixes := map[string]int{}
	for i, name := range names {
		name = strings.TrimSpace(name)
		if unique[i] = name; name != "" && owner[fold.Name(name)] == i {
			continue
		}
		why := fmt.Sprintf("repeats the name %s", errs.Quote(name))
		if name == "" {
			name, why = fmt.Sprintf("column_%d", i+1), "has no name"
			unique[i] = name
		}
		for stem := fold.Name(name); ; {
			if _, taken := owner[fold.Name(unique[i])]; !taken {
				break
			}
			suffixes[stem]++
			unique[i] = fmt.Sprintf("%s_%d", name, suffixes[stem]+1)
		}
		owner[fold.Name(unique[i])] = i
		notice(fmt.Sprintf("column %d %s, and is called %s", i+1, why, errs.Quote(unique[i])))
	}
	return unique
}

// IsTwin reports whether the ith of some names became unique because an earlier one differs from it only in case.
func IsTwin(names []string, i int, unique string) bool {
	own := strings.TrimSpace(names[i])
	if own == "" || own == unique {
		return false
	}
	return !slices.ContainsFunc(names[:i], func(earlier string) bool { return strings.TrimSpace(earlier) == own })
}

// CheckRepeats refuses a column that repeats an excluded name, as it would load under its unique one.
func CheckRepeats(written, unique []string, m *mapping.Map) error {
	for i, name := range written {
		if m.LoadsAgain(name, unique[i]) {
			return errs.Hint(errs.Validation("the excluded column %s comes again, as %s", errs.Quote(strings.TrimSpace(name)), errs.Quote(m.Name(unique[i]))),
				"Add that name to Load.Exclude, or keep the column under another name with Load.Renames.")
		}
	}
	return nil
}
