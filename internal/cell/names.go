package cell

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/lakeqlgo/lakeql-go/internal/errs"
)

// Fold returns one text for all the names that schema.SameName takes for the same.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		least := r
		for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
			least = min(least, other)
		}
		return least
	}, strings.TrimSpace(name))
}

// UniqueNames returns names without their surrounding spaces, and no two the same: a blank one becomes
// column_N, and a repeated one gets _2, _3 and so on, each with a notice. A name that is there in its
// own right is never taken for another column.
func UniqueNames(names []string, notice func(string)) []string {
	unique := make([]string, len(names))
	owner := make(map[string]int, len(names))
	for i := len(names) - 1; i >= 0; i-- {
		owner[Fold(names[i])] = i
	}
	suffixes := map[string]int{}
	for i, name := range names {
		name = strings.TrimSpace(name)
		if unique[i] = name; name != "" && owner[Fold(name)] == i {
			continue
		}
		why := fmt.Sprintf("repeats the name %s", errs.Quote(name))
		if name == "" {
			name, why = fmt.Sprintf("column_%d", i+1), "has no name"
			unique[i] = name
		}
		for stem := Fold(name); ; {
			if _, taken := owner[Fold(unique[i])]; !taken {
				break
			}
			suffixes[stem]++
			unique[i] = fmt.Sprintf("%s_%d", name, suffixes[stem]+1)
		}
		owner[Fold(unique[i])] = i
		notice(fmt.Sprintf("column %d %s, and is called %s", i+1, why, errs.Quote(unique[i])))
	}
	return unique
}
