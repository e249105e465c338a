package files

import (
	"github.com/lakeqlgo/lakeql-go/internal/rows"
)

// withLacks returns an emit that first says which cells the records of a text file lack, if the load asks.
func (l *loader) withLacks(f *file, emit func(rows.Batch) error) func(rows.Batch) error {
	if !l.pass.options.Partial {
		return emit
	}
	if f.header == nil {
		l.out.Record.NoteLacks()
		return func(batch rows.Batch) error {
			batch.Lacks = l.out.Record.Lacks(int(batch.Record.NumRows()))
			return emit(batch)
		}
	}
	has := make([]bool, len(l.target))
	for _, name := range f.header {
		if place, _ := l.rule.Place(name, l.target); place >= 0 {
			has[place] = true
		}
	}
	var lacks []rows.Lack
	for i, column := range l.target {
		if !has[i] {
			lacks = append(lacks, rows.Lack{Path: []string{column.Name}})
		}
	}
	return func(batch rows.Batch) error {
		batch.Lacks = lacks
		return emit(batch)
	}
}
