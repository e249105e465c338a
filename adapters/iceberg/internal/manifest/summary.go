package manifest

import (
	"strconv"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
)

// tally returns the counts of some files under the names that a summary's totals have.
func tally(files []File) map[string]int64 {
	counts := map[string]int64{}
	for _, f := range files {
		counts["files-size"] += f.FileSizeBytes()
		switch f.ContentType() {
		case ice.EntryContentData:
			counts["data-files"]++
			counts["records"] += f.Count()
		case ice.EntryContentPosDeletes:
			counts["delete-files"]++
			counts["position-delete-files"]++
			counts["position-deletes"] += f.Count()
		case ice.EntryContentEqDeletes:
			counts["delete-files"]++
			counts["equality-delete-files"]++
			counts["equality-deletes"] += f.Count()
		}
	}
	return counts
}

// Summary returns Iceberg's summary of a snapshot that adds and removes these files. With rewrite
// its rows are those of its parent. A total that the parent lacks is left out.
func Summary(parent *table.Snapshot, add, remove []File, rewrite bool) *table.Summary {
	added, removed := tally(add), tally(remove)
	properties := ice.Properties{}
	for name, count := range added {
		properties["added-"+name] = strconv.FormatInt(count, 10)
	}
	for name, count := range removed {
		verb := "removed-"
		if name == "data-files" || name == "records" {
			verb = "deleted-"
		}
		properties[verb+name] = strconv.FormatInt(count, 10)
	}
	for _, name := range []string{"records", "files-size", "data-files", "delete-files", "position-deletes", "equality-deletes"} {
		if before, known := Count(parent, "total-"+name); known || parent == nil {
			properties["total-"+name] = strconv.FormatInt(before+added[name]-removed[name], 10)
		}
	}
	operation := table.OpOverwrite
	switch {
	case rewrite:
		operation = table.OpReplace
	case len(remove) == 0 && added["delete-files"] == 0:
		operation = table.OpAppend
	case added["data-files"] == 0:
		operation = table.OpDelete
	}
	return &table.Summary{Operation: operation, Properties: properties}
}

// Count returns a number from a snapshot's summary, and whether it is there.
func Count(snapshot *table.Snapshot, name string) (int64, bool) {
	if snapshot == nil || snapshot.Summary == nil {
		return 0, false
	}
	count, err := strconv.ParseInt(snapshot.Summary.Properties[name], 10, 64)
	return count, err == nil
}
