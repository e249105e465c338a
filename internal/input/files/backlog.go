package files

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
)

// quietTime is how long a file must stay as it is to count as complete, if it does not look so.
const quietTime = time.Minute

// Since implements [rows.FileSource].
func (s *fileSource) Since(ctx context.Context, entries map[string]rows.File, rules rows.Since) (rows.Backlog, error) {
	u, err := s.setup()
	if err != nil {
		return rows.Backlog{}, err
	}
	l := u.newLister(s.outside)
	l.loaded = u.loadedArchives(entries)
	files, err := l.list(ctx, s.paths, false)
	if err != nil {
		return rows.Backlog{}, err
	}
	slices.SortStableFunc(files, func(a, b entry) int { return cmp.Or(a.from-b.from, compareNaturally(a.name, b.name)) })
	backlog, known := rows.Backlog{Vacant: l.vacant}, &ledger{entries: entries, links: l.links, skippedArchive: l.skippedArchive}
	states, err := u.reviewAll(ctx, files, known)
	if err != nil {
		return rows.Backlog{}, err
	}
	backlog.Reread = u.correct(files, states, known)
	var due []entry
	held := false
	for i, e := range files {
		state := states[i]
		if held && state != unchanged {
			state = unfinished
		}
		if state == unfinished {
			held = held || rules.InOrder && e.Size > 0 // an empty file may stay so for good
			backlog.Waiting = append(backlog.Waiting, e.name)
		}
		if loaded := entries[e.Location]; state == unchanged && e.onlyTouched(loaded) {
			loaded.Size, loaded.Version, loaded.Replaces = e.Size, e.Version, loaded.Digest
			backlog.Touched = append(backlog.Touched, loaded)
		}
		if state == rewritten {
			backlog.Changed = append(backlog.Changed, e.Location)
		}
		if state == unseen || state == grown || state == rewritten && rules.Reload {
			due = append(due, e)
		}
	}
	if len(due) > 0 {
		backlog.Source = fixed(s.setup, due...)
	}
	return backlog, refuseDoubtful(due)
}

// onlyTouched reports whether the file was read, and had the content of its entry in the ledger.
func (e entry) onlyTouched(loaded rows.File) bool {
	return e.Digest != "" && e.Digest == loaded.Digest && (e.Size == loaded.Size || loaded.Length > 0)
}

// fileState is how a file stands to a ledger.
type fileState uint8

const (
	unseen fileState = iota
	unchanged
	grown
	rewritten
	unfinished
)

// reviewAll finds the files' states. The remote ones that it may have to read it takes many at once.
func (u *setup) reviewAll(ctx context.Context, files []entry, known *ledger) ([]fileState, error) {
	states, failures := make([]fileState, len(files)), make([]error, len(files))
	reviewing, stopped := errgroup.WithContext(ctx)
	reviewing.SetLimit(mostOpenFiles)
	for i := 0; i < len(files) && stopped.Err() == nil; i++ {
		e := &files[i]
		earlier, viaLinks := known.find(*e)
		e.Replaces = known.entries[e.Location].Digest
		review := func() error {
			states[i], failures[i] = u.review(ctx, e, earlier, viaLinks)
			return failures[i]
		}
		if len(earlier) > 0 && earlier[0].Version != e.Version && !objstore.IsLocal(e.Location) {
			reviewing.Go(review)
		} else if review() != nil {
			break
		}
	}
	_ = reviewing.Wait() // the first file's error is told, and not the first to happen
	return states, cmp.Or(cmp.Or(failures...), ctx.Err())
}

// review finds a file's state from its entries in the ledger, and prepares its own for reading what is new.
func (u *setup) review(ctx context.Context, e *entry, earlier, viaLinks []rows.File) (fileState, error) {
	if e.once {
		return 0, errs.Config("%s is a pipe, which cannot be known again as a file", e.name)
	}
	e.Sheet = u.sheetOf(*e)
	if slices.ContainsFunc(earlier, e.OtherSheet) {
		return 0, errs.Hint(errs.Validation("%s was loaded with another Options.Sheet, and Load.NewFilesOnly takes each file once", e.name),
			"Load a workbook's other sheets with Load.Once in its place.")
	}
	isSame := func(loaded rows.File) bool { return loaded.Size == e.Size && loaded.Version == e.Version }
	if slices.ContainsFunc(earlier, isSame) || slices.ContainsFunc(viaLinks, isSame) {
		return unchanged, nil
	}
	waits, err := u.isUnfinished(ctx, *e)
	if waits || err != nil {
		return unfinished, err
	}
	e.asListed = objstore.IsLocal(e.Location)
	// Of several entries for one file, the longest that it starts with has the most of its records.
	candidates := slices.Concat(earlier, viaLinks)
	slices.SortStableFunc(candidates, func(a, b rows.File) int { return cmp.Compare(b.Size, a.Size) })
	for _, loaded := range candidates {
		state, err := u.compare(ctx, e, loaded)
		if state != rewritten || err != nil {
			return state, err
		}
	}
	if len(earlier) > 0 {
		return rewritten, nil
	}
	return unseen, nil
}

// ledger finds a file's entries under any of its names.
type ledger struct {
	entries map[string]rows.File
	links   links
	// skippedArchive tells that the input has an archive which was loaded with the settings of now.
	skippedArchive bool
	// indirect has the entries whose locations have links in them, by where those lead now.
	indirect map[string][]rows.File
}

// find returns the entries that are a file's, and those of links to it, which may have led to another
// file when they were loaded.
func (l *ledger) find(e entry) (own, viaLinks []rows.File) {
	for _, at := range append([]string{e.Location}, e.aliases...) {
		if loaded, ok := l.entries[at]; ok {
			own = append(own, loaded)
		}
	}
	if len(own) > 0 && own[0].Version == e.Version || !objstore.IsLocal(e.Location) {
		return own, nil
	}
	if l.indirect == nil {
		l.indirect = map[string][]rows.File{}
		for at, loaded := range l.entries {
			if real := l.links.resolve(at); real != at {
				l.indirect[real] = append(l.indirect[real], loaded)
			}
		}
	}
	for _, loaded := range l.indirect[e.Location] {
		if isLink(loaded.Location) {
			viaLinks = append(viaLinks, loaded)
		} else {
			own = append(own, loaded)
		}
	}
	return own, viaLinks
}
