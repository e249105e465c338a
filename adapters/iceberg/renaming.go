package iceberg

import (
	"slices"

	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// renaming follows columns from the names that they had to those that they have. A table remembers
// its key and its load-time column by name, so a commit that brings an old name would mislead it.
type renaming struct {
	from, to schema.Schema
	// oldIDs is the highest field id that means the same in both.
	oldIDs int
}

func (r renaming) name(name string) string {
	at := r.from.Index(name)
	if name == "" || at < 0 {
		return name
	}
	for _, column := range r.to {
		if counterpart(column, r.from[at:at+1], r.oldIDs) == 0 {
			return column.Name
		}
	}
	return name
}

func (r renaming) names(names []string) []string {
	names = slices.Clone(names)
	for i, name := range names {
		names[i] = r.name(name)
	}
	return names
}

func (r renaming) commitRecord(record driver.CommitRecord) driver.CommitRecord {
	record.Key, record.LoadedAtColumn = r.names(record.Key), r.name(record.LoadedAtColumn)
	return record
}
