package iceberg

import (
	"slices"
	"strings"

	itable "github.com/apache/iceberg-go/table"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/journal"
	"github.com/lakeqlgo/lakeql-go/internal/stores"
)

// subfolders returns the folders in which a table at this location keeps its files.
func subfolders(location string) []string {
	return []string{stores.Join(location, "data"), stores.Join(location, "metadata"), stores.Join(location, "_lakeql")}
}

// homeOf returns the folder of the table that has this metadata file, or "" if that does not show.
func homeOf(pointer string) string {
	pointer = stores.Canonical(pointer)
	home, usual := strings.CutSuffix(pointer[:max(strings.LastIndex(pointer, "/"), 0)], "/metadata")
	if !usual {
		return ""
	}
	return home
}

// folders returns all the folders that the table's files go to, in their canonical spelling.
func (t *table) folders() []string {
	folders := subfolders(t.location())
	for _, key := range []string{itable.WriteDataPathKey, itable.WriteMetadataPathKey, journal.PathProperty} {
		if folder := t.properties()[key]; folder != "" {
			folders = append(folders, folder)
		}
	}
	for i, folder := range folders {
		folders[i] = stores.Canonical(folder)
	}
	return folders
}

// lakeFolders returns what no input takes files from: the folders of t and of the tables with these
// metadata files, and a SQLite catalog. The rest of the lake's folder may hold the user's inputs.
func (t *table) lakeFolders(pointers []string) []string {
	folders := t.folders()
	for _, pointer := range pointers {
		if home := homeOf(pointer); home != "" {
			folders = append(folders, subfolders(home)...)
		}
	}
	if file, ok := strings.CutPrefix(t.lake.config.Catalog, "sqlite:"); ok {
		file = stores.Canonical(file)
		folders = append(folders, file, file+"-wal", file+"-shm", file+"-journal")
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}
