package engine

import (
	"fmt"
	"time"

	"github.com/lakeqlgo/lakeql-go/internal/base/fold"
)

// conditionColumns returns the columns that Load.DeletedWhen names.
func (r request) conditionColumns() []string { return nil }

// mergeIdentity spells, for a load's variant, the options that decide what its records do to the table.
func (r request) mergeIdentity() (parts []string) {
	if r.DeletedWhen != "" {
		parts = append(parts, fmt.Sprintf("deleted-when %q", r.DeletedWhen))
	}
	if r.NewestBy != "" {
		parts = append(parts, fmt.Sprintf("newest-by %q", fold.Name(r.NewestBy)))
	}
	if r.Partial {
		parts = append(parts, "partial")
	}
	if !r.LoadedAtTime.IsZero() {
		parts = append(parts, "loaded-at-time "+r.LoadedAtTime.UTC().Format(time.RFC3339Nano))
	}
	return parts
}
