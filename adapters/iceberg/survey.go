package iceberg

import (
	"context"
	"slices"
	"strings"
	"time"

	itable "github.com/apache/iceberg-go/table"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/catalog"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/journal"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/object"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// survey is what a table's folders hold.
type survey struct {
	files []storage.Info
	// table is as it was after they were listed.
	table *table
	// versions are the metadata files that the table does not list, but that have its UUID.
	versions fileNames
}

func isMetadata(location string) bool { return strings.HasSuffix(location, ".metadata.json") }

// ancestry returns the metadata files that a version follows, oldest first.
func ancestry(meta itable.Metadata) (files []string) {
	for entry := range meta.PreviousFiles() {
		files = append(files, entry.MetadataFile)
	}
	return files
}

// survey lists the only folders that lakeql ever clears out. It refuses those in which it is not safe
// to delete: another table's metadata is there, or the catalog is behind the table.
func (t *table) survey(ctx context.Context) (*survey, error) {
	seen, err := t.witness(ctx)
	if err != nil {
		return nil, err
	}
	s := &survey{versions: fileNames{}}
	if s.files, err = t.listFolders(ctx); err != nil {
		return nil, err
	}
	now, err := t.refresh(ctx)
	if err != nil {
		return nil, err
	}
	if seen != nil {
		if err := now.checkCurrent(ctx, seen); err != nil {
			return nil, err
		}
	}
	if err := now.checkAlone(ctx); err != nil {
		return nil, err
	}
	s.table = now
	listed := namesOf(now.metadataFiles())
	for _, file := range s.files {
		at := file.Location
		if now.isVersion(at) {
			s.versions.add(at)
			continue
		}
		past := now.mark().On(at) && catalog.Number(at) <= catalog.Number(now.pointer)
		if !isMetadata(at) || listed.has(at) || past {
			continue
		}
		own, err := now.examine(ctx, at, seen != nil)
		if err != nil {
			return nil, err
		}
		if own {
			s.versions.add(at)
		}
	}
	return s, nil
}

// listFolders lists the table's folders side by side.
func (t *table) listFolders(ctx context.Context) ([]storage.Info, error) {
	own := []string{objstore.Join(t.location(), "data"), objstore.Join(t.location(), "metadata"), journal.Folder(t.meta)}
	each, err := object.Map(ctx, slices.Concat(own, t.otherFolders()), func(ctx context.Context, folder string) (files []storage.Info, _ error) {
		for file, err := range t.lake.store.List(ctx, folder) {
			if err != nil {
				return nil, err
			}
			// Other tables may write to the other folders too, so only the names tell which files are this one's.
			if slices.Contains(own, folder) || t.marked(file.Location) {
				files = append(files, file)
			}
		}
		return files, nil
	})
	return slices.Concat(each...), err
}

// otherFolders returns the folders that the table's properties name, unless they are in its usual ones.
func (t *table) otherFolders() (folders []string) {
	covered := subfolders(objstore.Canonical(t.location()))
	named := []string{objstore.Canonical(t.dataFolder()), objstore.Canonical(catalog.MetadataFolder(t.meta))}
	slices.Sort(named)
	for _, folder := range named {
		if !slices.ContainsFunc(covered, func(other string) bool { return strings.HasPrefix(folder+"/", other+"/") }) {
			folders, covered = append(folders, folder), append(covered, folder)
		}
	}
	return folders
}

// checkAlone refuses a folder that two entries of the catalog's database point into.
func (t *table) checkAlone(ctx context.Context) error {
	pointers, err := t.lake.catalog.Pointers(ctx)
	if err != nil {
		return err
	}
	home := objstore.Canonical(t.location())
	pointers = slices.DeleteFunc(pointers, func(pointer string) bool { return homeOf(pointer) != home })
	if len(pointers) < 2 {
		return nil
	}
	if pointers[0] == t.pointer {
		return t.shared(pointers[1])
	}
	return t.shared(pointers[0])
}

// examine reads a metadata file that the table does not list, and reports whether it has the table's
// UUID. It refuses one that is a commit of another table, or a later one of this.
func (t *table) examine(ctx context.Context, location string, witnessed bool) (own bool, err error) {
	meta, err := catalog.ReadMetadata(ctx, t.lake.store, location)
	if isNotFound(err) {
		return false, nil
	}
	if err != nil {
		return false, t.named(err)
	}
	earlier := ancestry(meta)
	if meta.TableUUID() != t.meta.TableUUID() {
		// A lost race to create the table, or a crash, leaves a first version with another UUID.
		if len(earlier) == 0 && objstore.Same(meta.Location(), t.location()) {
			return false, nil
		}
		return false, t.shared(location)
	}
	at := slices.IndexFunc(earlier, namesOf([]string{t.pointer}).has)
	if at < 0 {
		return true, nil
	}
	if at < len(earlier)-1 {
		return true, t.awaitCommit(ctx, t.outdated(location))
	}
	// It follows the present version. If lakeql wrote it and it had won, the witness would know.
	if t.marked(location) || witnessed && meta.Properties()[journal.Property] != t.properties()[journal.Property] {
		return true, nil
	}
	return true, t.awaitCommit(ctx, errs.Hint(t.outdated(location),
		"Use the catalog that has them. If this is the only one, a writer died before it committed that file, and the next load settles it."))
}

// awaitCommit returns refusal unless the catalog soon moves on, as it does when a writer is at work.
func (t *table) awaitCommit(ctx context.Context, refusal error) error {
	for range inquiryTries {
		now, err := t.reload(ctx)
		if err != nil || now.pointer != t.pointer {
			return err
		}
		time.Sleep(inquiryPause)
	}
	return refusal
}

func (t *table) shared(other string) error {
	return errs.Hint(errs.New(lakeql.ErrConflict, "the folder of table %s has another table's metadata: %s", t.name, shown(other)),
		"Load the output of `lakeql scan` into a new table, which gets a folder of its own. If no table uses that file, move it away.")
}
