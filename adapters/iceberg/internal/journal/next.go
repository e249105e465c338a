package journal

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"slices"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/object"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
)

const (
	// rememberedIDs is how many entries stay in the archive after their snapshots have gone.
	rememberedIDs = 1000
	// maxRecent bounds the head, and so says how often the archive is rewritten.
	maxRecent  = 32
	maxMarks   = 32
	maxRetired = 4
)

// Commit is what one commit adds to the journal.
type Commit struct {
	// ID is the commit's, and its snapshot's. Number is that snapshot's sequence number, or 0 if the
	// commit makes none.
	ID, Number int64
	// Mark goes into the names of the new files.
	Mark          object.Mark
	CommitRecords []driver.CommitRecord
	// Touched has new sizes and versions for entries of the ledger.
	Touched []rows.File
	// Remember changes the table's checkpoint. It may be nil.
	Remember func(*driver.Checkpoint)
	// Forget names damaged files of the journal to do without.
	Forget []string
}

// Next returns the head that follows a commit, and the files to delete once that has succeeded.
// The files that the head needs go into out.
func (j *Journal) Next(ctx context.Context, commit Commit, out object.Batch) (property string, obsolete []string, err error) {
	if len(commit.Forget) == 0 {
		if err := j.checkWhole(ctx); err != nil {
			return "", nil, err
		}
	}
	next := &Journal{store: j.store, metadata: j.metadata, head: j.head, mark: commit.Mark}
	h := &next.head
	h.Version = formatVersion
	index := &indexWriter{journal: next, out: out}
	h.Recent, h.Marks = slices.Clone(h.Recent), slices.Clone(h.Marks)
	h.Ledger = slices.DeleteFunc(slices.Clone(h.Ledger), func(s segment) bool { return slices.Contains(commit.Forget, s.File) })
	if slices.Contains(commit.Forget, h.Archive) {
		h.Archive = ""
	}
	if len(commit.Forget) > 0 {
		h.Index, err = index.prune(ctx, h.Index, commit.Forget)
		if err != nil {
			return "", nil, err
		}
	}
	h.Known = max(j.metadata.LastSequenceNumber(), commit.Number)
	if h.Checkpoint = h.Checkpoint.After(commit.CommitRecords...); commit.Remember != nil {
		commit.Remember(&h.Checkpoint)
	}
	if len(h.Recent) >= maxRecent {
		if err := next.archive(ctx, index, out); err != nil {
			return "", nil, err
		}
	}
	if err := next.extendLedger(ctx, commit, out); err != nil {
		return "", nil, err
	}
	for _, commitRecord := range commit.CommitRecords {
		commitRecord.Files = nil
		h.Recent = append(h.Recent, Entry{commitRecord, commit.ID, commit.Number})
	}
	if len(commit.CommitRecords) == 0 {
		h.Marks = append(h.Marks[max(len(h.Marks)+1-maxMarks, 0):], commit.ID)
	}
	obsolete = next.retire(append(j.head.names(), index.replaced...))
	text, err := json.Marshal(h)
	return string(text), obsolete, err
}

// checkWhole refuses a head that may have forgotten loads.
func (j *Journal) checkWhole(ctx context.Context) error {
	lost, err := j.lostHead(ctx)
	if lost {
		return Damage(Property, fs.ErrInvalid)
	}
	return cmp.Or(err, j.doubt)
}

// retire notes which of the files that were in use no longer are, and gives up those that earlier
// commits retired.
func (j *Journal) retire(before []string) (obsolete []string) {
	now := j.head.names()
	replaced := slices.DeleteFunc(before, func(name string) bool { return slices.Contains(now, name) })
	if len(replaced) == 0 {
		return nil
	}
	cut := max(len(j.head.Retired)+1-maxRetired, 0)
	for _, name := range j.head.Retired[:cut] {
		obsolete = append(obsolete, j.locate(name))
	}
	j.head.Retired = slices.Concat(j.head.Retired[cut:], replaced)
	return obsolete
}

// archive moves the recent entries to a new archive, and the oldest ids that the user gave from there to
// the index. It leaves out the entries that no longer matter.
func (j *Journal) archive(ctx context.Context, index *indexWriter, out object.Batch) error {
	entries, err := j.entries(ctx)
	if err != nil {
		return err
	}
	var numbers []int64
	for _, s := range j.metadata.Snapshots() {
		numbers = append(numbers, s.SequenceNumber)
	}
	slices.Sort(numbers)
	// A rollback to any kept snapshot needs each writer's last position before it.
	type position struct {
		writer string
		before int
	}
	positions := map[position]bool{}
	var keep, lasting []Entry
	ids := map[bool]int{} // Batches of streams without positions are counted apart, and evict no load.
	for _, entry := range slices.Backward(entries) {
		place, kept := slices.BinarySearch(numbers, entry.Number)
		switch at := (position{entry.Writer, place}); {
		case kept:
		case !j.counts(entry):
			continue
		case entry.Writer == "" || entry.Position == "":
			if ids[entry.Writer == ""]++; ids[entry.Writer == ""] > rememberedIDs {
				if entry.Writer == "" && !entry.Generated {
					lasting = append(lasting, entry)
				}
				continue
			}
		case positions[at]:
			continue
		default:
			positions[at] = true
		}
		keep = append(keep, entry)
	}
	slices.Reverse(keep)
	slices.Reverse(lasting)
	j.head.Index, err = index.add(ctx, j.head.Index, lasting)
	if err != nil {
		return err
	}
	j.head.Recent = nil
	j.head.Archive, err = writeLines(j, "loads", keep, out)
	return err
}

// Damaged returns the names of the journal's files that are missing or cannot be parsed.
func (j *Journal) Damaged(ctx context.Context) ([]string, error) {
	_, names, err := j.walk(ctx)
	if err != nil {
		return nil, err
	}
	lost, err := j.lostHead(ctx)
	if err != nil {
		return nil, err
	}
	if lost {
		names = append(names, Property)
	}
	for _, name := range j.head.names() {
		if _, err := readLines[struct{}](ctx, j, name); errors.Is(err, ErrDamaged) {
			names = append(names, name)
		} else if err != nil {
			return nil, err
		}
	}
	return names, nil
}
