package read

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/lakeqlgo/lakeql-go/internal/cell"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// absences knows which columns files have. Of the files with the same columns it keeps the first, so
// that it does not grow with their number.
type absences struct {
	mu    sync.Mutex
	kinds map[string]witness
}

type witness struct {
	index int
	file  string
}

// nameSeparator is in no name: it is not UTF-8.
const nameSeparator = "\xFF"

func (a *absences) add(index int, file string, columns []string) {
	key := strings.Join(columns, nameSeparator)
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.kinds == nil {
		a.kinds = map[string]witness{}
	}
	if first, ok := a.kinds[key]; !ok || index < first.index {
		a.kinds[key] = witness{index, file}
	}
}

// of returns each column of target that some file lacks, with the first such file.
func (a *absences) of(target schema.Schema) (absent []rows.Absence) {
	a.mu.Lock()
	defer a.mu.Unlock()
	told := make([]bool, len(target))
	for _, key := range slices.SortedFunc(maps.Keys(a.kinds), func(x, y string) int { return cmp.Compare(a.kinds[x].index, a.kinds[y].index) }) {
		has := map[string]bool{}
		for name := range strings.SplitSeq(key, nameSeparator) {
			has[cell.Fold(name)] = true
		}
		for i, column := range target {
			if !told[i] && !has[cell.Fold(column.Name)] {
				absent, told[i] = append(absent, rows.Absence{File: a.kinds[key].file, Column: column.Name}), true
			}
		}
	}
	return absent
}
