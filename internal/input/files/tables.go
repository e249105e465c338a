package files

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// tableFormats keep dead files beside the live ones, and only their logs tell which are which.
var tableFormats = []struct {
	name string
	// log is the folder of the log, and entry matches a file in that.
	log   string
	entry *regexp.Regexp
	// data is the folder of the data files, or empty.
	data string
}{
	{"a Delta Lake", "/_delta_log/", regexp.MustCompile(`.`), ""},
	{"a Hudi", "/.hoodie/", regexp.MustCompile(`.`), ""},
	{"an Iceberg", "/metadata/", regexp.MustCompile(`^[^/]*\.metadata\.json(\.gz)?$`), "/data"},
}

var icebergLog = regexp.MustCompile(`/metadata/[^/]*(\.metadata\.json(\.gz)?|version-hint\.text)$`)

// mayBeInTable reports whether a file is of a kind that table formats write.
func mayBeInTable(at string) bool {
	return slices.Contains([]string{".parquet", ".orc", ".avro"}, path.Ext(at)) || strings.Contains(at, "/_delta_log/") || icebergLog.MatchString(at)
}

// tables finds the folders that belong to a table format.
type tables struct {
	store storage.Store
	// formats has the format of each such folder that has been seen.
	formats map[string]string
	// listed holds the folders all of whose files have been noted, and searched the logs that were looked for.
	listed   []string
	searched map[string]bool
}

// note reports whether a file is part of a table's log, and remembers that table's folders.
func (t *tables) note(at string) bool {
	for _, format := range tableFormats {
		i := strings.LastIndex(at, format.log)
		if i >= 0 && format.entry.MatchString(at[i+len(format.log):]) {
			t.formats[at[:i]+format.data] = format.name
			t.formats[at[:i+len(format.log)-1]] = format.name
			return true
		}
	}
	return false
}

// refuse refuses the files of a table, but for a single one that the user named.
func (t *tables) refuse(ctx context.Context, entries []entry) error {
	if len(entries) == 1 && entries[0].named {
		return nil
	}
	for _, e := range entries {
		if e.once || !mayBeInTable(e.Location) {
			continue
		}
		if format := t.formatOf(ctx, e.Location); format != "" {
			return errs.Hint(errs.Validation("%s belongs to %s table, whose folder also holds rows that were deleted or replaced", e.name, format),
				"Export the table with an engine that reads it, such as Spark or DuckDB, and load the export.")
		}
	}
	return nil
}

func (t *tables) formatOf(ctx context.Context, at string) string {
	t.note(at)
	for folder, ok := parent(at); ok; folder, ok = parent(folder) {
		for _, format := range tableFormats {
			if root, ok := strings.CutSuffix(folder, format.data); ok {
				t.search(ctx, root+format.log)
			}
		}
		if format := t.formats[folder]; format != "" {
			return format
		}
	}
	return ""
}

// search looks for a log, once. A folder above the input that the user may not read counts as none.
func (t *tables) search(ctx context.Context, log string) {
	if t.searched[log] || slices.ContainsFunc(t.listed, func(folder string) bool { return strings.HasPrefix(log, folder) }) {
		return
	}
	t.searched[log] = true
	for info, err := range t.store.List(ctx, log) {
		if err != nil || t.note(info.Location) {
			return
		}
	}
}

// parent returns the folder of a location, up to a bucket or a folder in the root.
func parent(at string) (string, bool) {
	i := strings.LastIndexByte(at, '/')
	if i <= 0 || strings.HasSuffix(at[:i], ":/") {
		return "", false
	}
	return at[:i], true
}
