package files

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/lakeqlgo/lakeql-go/internal/base/fold"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// absences knows which columns files have. Of the files with the same columns it keeps the first, so
// that it does not grow with their number.
type absences struct {
	mu    sync.Mutex
	kinds map[string]witness
	// unproven has the names of the files whose header may be a row.
	unproven sync.Map
}

type witness struct {
	index int
	rows.Heading
	constants constants
}

// nameSeparator is in no name: it is not UTF-8.
const nameSeparator = "\xFF"

func (a *absences) add(index int, file string, columns []string, constants constants) {
	key := strings.Join(columns, nameSeparator) + nameSeparator
	for _, c := range constants {
		key += nameSeparator + c.name
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.kinds == nil {
		a.kinds = map[string]witness{}
	}
	if first, ok := a.kinds[key]; !ok || index < first.index {
		a.kinds[key] = witness{index, rows.Heading{File: file, Columns: columns}, constants}
	}
}

func (a *absences) inOrder() []witness {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.SortedFunc(maps.Values(a.kinds), func(x, y witness) int { return cmp.Compare(x.index, y.index) })
}

// of returns each column of target that some file lacks, with the first such file.
func (a *absences) of(target schema.Schema) (absent []rows.Absence) {
	told := make([]bool, len(target))
	for _, w := range a.inOrder() {
		has := map[string]bool{}
		for _, name := range w.Columns {
			has[fold.Name(name)] = true
		}
		for _, c := range w.constants {
			has[fold.Name(c.name)] = true
		}
		for i, column := range target {
			if !told[i] && !has[fold.Name(column.Name)] {
				absent, told[i] = append(absent, rows.Absence{File: w.File, Column: column.Name}), true
			}
		}
	}
	return absent
}
