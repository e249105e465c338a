package iceberg

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	itable "github.com/apache/iceberg-go/table"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/journal"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/object"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
)

// subfolders returns the folders in which a table at this location keeps its files.
func subfolders(location string) []string {
	return []string{objstore.Join(location, "data"), objstore.Join(location, "metadata"), objstore.Join(location, "_lakeql")}
}

// homeOf returns the folder of the table that has this metadata file, or "" if that does not show.
func homeOf(pointer string) string {
	pointer = objstore.Canonical(pointer)
	home, usual := strings.CutSuffix(pointer[:max(strings.LastIndex(pointer, "/"), 0)], "/metadata")
	if !usual {
		return ""
	}
	return home
}

// folders returns all the folders that the table's files go to, in their canonical spelling.
func (t *table) folders() []string {
	folders := append(subfolders(t.location()), t.dataFolder())
	for _, key := range []string{itable.WriteMetadataPathKey, journal.PathProperty} {
		if folder := t.properties()[key]; folder != "" {
			folders = append(folders, folder)
		}
	}
	if t.lake.bucket != nil {
		folders = append(folders, t.lake.bucket.Folder(t.name))
	}
	for i, folder := range folders {
		folders[i] = objstore.Canonical(folder)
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
		file = objstore.Canonical(file)
		folders = append(folders, file, file+"-wal", file+"-shm", file+"-journal")
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// mark returns what goes into the names of the table's new files.
func (t *table) mark() object.Mark {
	if t.meta == nil {
		return t.lake.firstMark(t.location())
	}
	return object.TableMark(t.meta.TableUUID())
}

// firstMark is the mark of the loads that try to create a table of this catalog in a folder. They
// cannot know its UUID, as any of them may win.
func (l *warehouse) firstMark(location string) object.Mark {
	return object.MarkOf(l.address, l.config.CatalogName, objstore.Canonical(location))
}

// marked reports whether a file's name shows that it was written for this table.
func (t *table) marked(location string) bool {
	return t.mark().On(location) || t.lake.firstMark(t.location()).On(location)
}

// hashedFolders are those of Iceberg's object-storage layout.
var hashedFolders = regexp.MustCompile(`(/[01]{4}){3}(/[01]{8})?$`)

// placed reports whether a file is in a folder where lakeql puts the table's files. In any other, one
// with the same name is someone's copy.
func (t *table) placed(location string) bool {
	location = objstore.Canonical(location)
	if strings.HasPrefix(location, objstore.Canonical(journal.Folder(t.meta))+"/") {
		return !strings.HasSuffix(location, ".parquet")
	}
	folder := location[:max(strings.LastIndex(location, "/"), 0)]
	return slices.Contains(t.folders(), hashedFolders.ReplaceAllString(folder, ""))
}

// holds reports whether a file that the table points to is its own, and not one that another engine
// added from elsewhere.
func (t *table) holds(location string) bool {
	location = objstore.Canonical(location)
	within := func(folder string) bool { return strings.HasPrefix(location, folder+"/") }
	return t.marked(location) || within(objstore.Canonical(t.location())) || slices.ContainsFunc(t.folders(), within)
}

// housed returns a table that does not exist with the first free one of the folders TABLE, TABLE.2
// and so on, or the table that another writer has just created. No other name's folder has a dot.
func (t *table) housed(ctx context.Context, pointers []string) (*table, error) {
	usual := t.location()
	for next, home := 2, usual; ; next, home = next+1, fmt.Sprintf("%s.%d", usual, next) {
		free, err := t.isFree(ctx, home, pointers)
		if err != nil {
			return nil, err
		}
		if free {
			t.home, t.state.Location = home, shown(home)
			return t, nil
		}
		t, err = t.reload(ctx)
		if err != nil || t.meta != nil {
			return t, err
		}
	}
}

// noteDetours tells of each new table that cannot have its usual folder. The user may have meant the
// table that is there, and given the wrong catalog.
func noteDetours(plan driver.Plan) {
	for _, change := range plan.Changes {
		t := change.Table.(*table)
		usual := t.lake.locationOf(t.name)
		if t.meta == nil && strings.HasPrefix(t.home, usual+".") {
			plan.Notice(fmt.Sprintf("%s holds other files, so the new table %s goes to %s; if they are another catalog's table, `lakeql register` can take that over",
				shown(usual), t.name, shown(t.home)))
		}
	}
}

// isFree reports whether a folder is no table's, and holds only what loads wrote that raced or
// failed to create a table there.
func (t *table) isFree(ctx context.Context, home string, pointers []string) (bool, error) {
	canonical := objstore.Canonical(home)
	if slices.ContainsFunc(pointers, func(pointer string) bool { return homeOf(pointer) == canonical }) {
		return false, nil
	}
	folders := []string{home}
	if objstore.IsLocal(home) {
		found, err := os.Stat(canonical)
		if err == nil && !found.IsDir() {
			return false, nil
		}
		folders = append(folders, subfolders(home)...) // These may be links.
	}
	mark := t.lake.firstMark(home)
	for _, folder := range folders {
		for file, err := range t.lake.store.List(ctx, folder) {
			if err != nil || !mark.On(file.Location) && !t.inCatalog(file.Location) {
				return false, err
			}
		}
	}
	return true, nil
}
