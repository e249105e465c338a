package files

import (
	"github.com/lakeqlgo/lakeql-go/internal/rows"
)

type durations struct{}

func (e entry) listed() bool { return !e.named && e.open == nil }

// Conventions implements [rows.Reader].
func (r *reader) Conventions() rows.Conventions { return r.plan.Conventions() }

// Files implements [rows.FileReader].
func (r *reader) Files() []rows.File {
	files := make([]rows.File, len(r.entries))
	for i, e := range r.entries {
		files[i] = e.File
		files[i].Sheet = r.setup.sheetOf(e)
	}
	return files
}
