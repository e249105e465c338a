package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/lakeqlgo/lakeql-go/internal/driver"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// newFiles returns the input without what the table's ledger has, or nil if that leaves nothing.
func (l *loader) newFiles(ctx context.Context, a *attempt) (rows.Source, error) {
	table := a.tables[0]
	source, ok := l.input.(rows.FileSource)
	if !ok {
		return nil, errs.Config("Load.NewFilesOnly needs files, folders or URLs")
	}
	var ledger map[string]rows.File
	if table.State().Exists {
		var err error
		ledger, err = table.Ledger(ctx)
		if err != nil {
			return nil, err
		}
	}
	// An upsert replaces the rows that a changed file gave, where an append would add them again.
	reload := l.ChangedFiles == lakeql.Reload || l.ChangedFiles == "" && l.keyed()
	backlog, err := source.Since(ctx, ledger, rows.Since{Reload: reload, InOrder: l.keyed()})
	if err != nil {
		return nil, err
	}
	if len(backlog.Reread) > 0 && !reload && l.ChangedFiles != lakeql.Skip {
		return nil, errs.Hint(errs.Validation("%s was loaded with other options, so the table may have other rows than it now gives", fileList(backlog.Reread)),
			"To correct them, undo that load with `lakeql rollback` and load again, or use Load.Strategy upsert. "+
				"If the options are only for new files, use Load.ChangedFiles skip.")
	}
	if len(backlog.Changed) > 0 && !reload && l.ChangedFiles != lakeql.Skip {
		return nil, errs.Hint(errs.Validation("%s changed after it was loaded, and not only by growing", fileList(backlog.Changed)),
			"Use Load.Strategy upsert to replace its rows, or Load.ChangedFiles skip|reload: skip leaves the file out, and reload appends all of it again.")
	}
	l.result.ChangedFiles = backlog.Changed
	switch {
	case len(backlog.Changed) == 0:
	case len(backlog.Reread) == len(backlog.Changed) && reload:
		l.notices.add(fileList(backlog.Reread) + " was loaded with other options, and is loaded again")
	case len(backlog.Reread) == len(backlog.Changed):
		l.notices.add(fileList(backlog.Reread) + " was loaded with other options, and is skipped")
	case reload:
		l.notices.add(fileList(backlog.Changed) + " changed after it was loaded, and is loaded again")
	default:
		l.notices.add(fileList(backlog.Changed) + " changed after it was loaded, and is skipped")
	}
	if len(backlog.Waiting) > 0 {
		l.notices.add(fileList(backlog.Waiting) + " is empty or may still be being written, and waits for the next run")
	}
	for _, prefix := range backlog.Vacant {
		l.notices.add(prefix + " has no object at all; check its spelling")
	}
	if !l.DryRun && !l.Stage {
		l.noteTouched(ctx, a, backlog)
	}
	return backlog.Source, nil
}

// noteTouched has the ledger learn the new versions of files that were only touched, so that the next run need
// not read them. They commit with the new files' rows, or where the table can do that, alone.
func (l *loader) noteTouched(ctx context.Context, a *attempt, backlog rows.Backlog) {
	a.listed = backlog.Touched
	table, ok := a.tables[0].(driver.Toucher)
	if !ok || backlog.Source != nil || len(backlog.Touched) == 0 {
		return
	}
	if _, err := apply(ctx, always, table.Touch(backlog.Touched)); err != nil {
		l.Logger.Warn("files that were only touched will be read again", "error", err)
	}
}

// mostAlone is how many files of an input are looked for among the loads of single files. Older ones tend to come first.
const mostAlone = 32

// listedOnce returns the ledger's entries for an append of several files with Load.Once, and otherwise those
// that the attempt has. A folder that has gained a file or a line has another id, so it refuses loaded records.
func (l *loader) listedOnce(ctx context.Context, a *attempt) ([]rows.File, error) {
	reader, ok := a.reader.(rows.FileReader)
	if !ok || !a.stat.Repeatable || !l.Once || l.ID != "" || l.NewFilesOnly || l.Strategy != lakeql.Append {
		return a.listed, nil
	}
	files := reader.Files()
	shaped, _ := l.shapeIdentity()
	selection := hashOf(slices.Concat(shaped, l.mergeIdentity())...)
	for i := range files {
		files[i].Selection = selection
	}
	if a.table().Exists {
		if err := l.refuseLoaded(ctx, a, reader, files); err != nil {
			return nil, err
		}
	}
	if !a.stat.Listed && len(files) == 1 { // its id says as much, and a loop over many would make the ledger slow
		return a.listed, nil
	}
	return files, nil
}

// refuseLoaded also tells the files which entries of the ledger they replace.
func (l *loader) refuseLoaded(ctx context.Context, a *attempt, reader rows.FileReader, files []rows.File) error {
	ledger, err := a.tables[0].Ledger(ctx)
	if err != nil {
		return err
	}
	again := func(file rows.File, remedy string) error {
		return errs.Hint(errs.Validation("an earlier load has appended %s, and this one would append it again", file.Location),
			"%s To append all the records again, give this load a Load.ID.", remedy)
	}
	// The very same files with another condition or constant are another load.
	another := !slices.ContainsFunc(files, func(file rows.File) bool {
		loaded := ledger[file.Location]
		return loaded.Digest != file.Digest || loaded.Selection == "" || file.Selection == "" || loaded.Selection == file.Selection
	})
	for i, file := range files {
		loaded, listed := ledger[file.Location]
		files[i].Replaces = loaded.Digest
		switch {
		case another:
		case listed && !loaded.OtherSheet(file):
			if has, err := reader.StartsWith(ctx, i, loaded); has || err != nil {
				return cmp.Or(err, again(file, "Use Load.NewFilesOnly to load only what is new."))
			}
		case !listed && len(files) > 1 && i < mostAlone:
			alone := claim{strategy: l.Strategy, source: digestOf(string(l.Strategy), reader.DigestAlone(i)), variant: a.variant}
			if earlier, err := a.tables[0].Find(ctx, alone.derivedID()); earlier != nil && earlier.Rows > 0 || err != nil {
				return cmp.Or(err, again(file, "Load the files one by one, or leave that one out."))
			}
		}
	}
	return nil
}

// fileList names the first of some files, as the subject of a sentence.
func fileList(names []string) string {
	if len(names) == 1 {
		return names[0]
	}
	return fmt.Sprintf("%s (like %d more)", names[0], len(names)-1)
}

// withLocations tells a new file from a loaded one with the same bytes. Under that one's id it would
// be skipped and stay out of the ledger, only to be loaded along with the next new file.
func withLocations(digest string, files []rows.File) string {
	parts := []string{digest}
	for _, file := range files {
		parts = append(parts, file.Location)
		if file.Replaces != "" { // a file may go back to bytes that it had before
			parts = append(parts, file.Replaces, file.Version)
		}
	}
	return digestOf(parts...)
}

// unledgered makes a load start again if a racing one has taken some of its new files or records.
func unledgered(ctx context.Context, current driver.Table, commitRecords []driver.CommitRecord) error {
	for _, commitRecord := range commitRecords {
		if len(commitRecord.Files) == 0 || !current.State().Exists {
			continue
		}
		ledger, err := current.Ledger(ctx)
		if err != nil {
			return err
		}
		for _, file := range commitRecord.Files {
			if ledger[file.Location].Digest != file.Replaces {
				return driver.ErrStale
			}
		}
	}
	return nil
}
