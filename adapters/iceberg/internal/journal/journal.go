// Package journal is what a table remembers of its loads: their commit records, the streams' positions
// and the ledger of loaded files.
//
// Its head is a table property, so it commits with the rows and outlives any engine's expiry. The
// head holds the newest commit records, and points to an archive with those before them, and to an index
// with all older ones whose ids the user gave. Every entry carries the
// sequence number of its snapshot, and counts only while the table's rows stem from that snapshot.
// So a rollback by any engine needs to change nothing here.
package journal

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/apache/iceberg-go/table"
	"github.com/zeebo/xxh3"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/object"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/driver/lineage"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// Property is the table property that holds the head.
const Property = "lakeql.journal"

// formatVersion 1 had no index, and is otherwise the same.
const formatVersion = 2

// head and Entry are stored formats: fields may be added, and none may change its meaning.
type head struct {
	Version    int               `json:"version"`
	Checkpoint driver.Checkpoint `json:"memory"`
	// Gaps are those of the last commit, for which Checkpoint's positions hold. Newest first.
	Gaps gaps `json:"gaps,omitempty"`
	// Known is the sequence number up to which Gaps is complete.
	Known  int64   `json:"known"`
	Recent []Entry `json:"recent,omitempty"`
	// Archive is the file with the entries before Recent, oldest first, one a line.
	Archive string `json:"archive,omitempty"`
	// Index is the root node of the entries that have left the archive and are kept for good.
	Index  string    `json:"index,omitempty"`
	Ledger []segment `json:"ledger,omitempty"`
	// Retired are files that the head pointed to before. They stay a while for slow readers.
	Retired []string `json:"retired,omitempty"`
	// Marks are the ids of the last commits that made no snapshot, by which a lost reply is settled.
	Marks []int64 `json:"marks,omitempty"`
}

// Entry is a commit record, and the snapshot that it committed with.
type Entry struct {
	driver.CommitRecord
	Snapshot int64 `json:"snapshot"`
	Number   int64 `json:"snapshot_sequence"`
}

// Journal is that of one version of a table. It is safe for concurrent use.
type Journal struct {
	store    storage.Store
	metadata table.Metadata
	head     head
	// mark is that of the files that Next writes.
	mark object.Mark
	// doubt says why the head may have forgotten loads. Only a commit that is told to forget may build on it.
	doubt error
}

// PathProperty names a folder for lakeql's own files of any number of tables. It is for stores that
// take only Iceberg's files in a table's folder.
const PathProperty = "lakeql.files.path"

// Folder returns where lakeql keeps its own files of a table.
func Folder(metadata table.Metadata) string {
	if root := metadata.Properties()[PathProperty]; root != "" {
		return objstore.Join(root, fmt.Sprintf("%016x", xxh3.HashString(objstore.Canonical(metadata.Location()))), "_lakeql")
	}
	return objstore.Join(metadata.Location(), "_lakeql")
}

// Read returns a table's journal as it is stored. ApplyRollbacks follows before it is asked about loads.
func Read(store storage.Store, metadata table.Metadata) (*Journal, error) {
	j := &Journal{store: store, metadata: metadata, head: head{Version: formatVersion}}
	if text, ok := metadata.Properties()[Property]; ok {
		if err := json.Unmarshal([]byte(text), &j.head); err != nil {
			return nil, fmt.Errorf("its property %s is damaged: %w", Property, err)
		}
	}
	if j.head.Version < 1 || j.head.Version > formatVersion {
		return nil, errs.Unsupported("it was written by a newer lakeql")
	}
	return j, nil
}

// lostHead reports whether lakeql has committed to a table that now lacks the head. A table that another
// engine has replaced or rolled back since has nothing to remember.
func (j *Journal) lostHead(ctx context.Context) (bool, error) {
	if _, present := j.metadata.Properties()[Property]; present || j.metadata.LastSequenceNumber() == 0 {
		return false, nil
	}
	if slices.ContainsFunc(j.metadata.Snapshots(), func(s table.Snapshot) bool { return isLoad(&s) }) {
		return slices.ContainsFunc(Ancestors(j.metadata), isLoad), nil
	}
	if j.replaced() {
		return false, nil
	}
	// Its snapshots may have expired too. A store that takes only Iceberg's own files has no witness.
	seen, err := ReadWitness(ctx, j.store, j.metadata)
	return seen != nil && seen.Compare(j.metadata) < 0, object.Except(err, lakeql.ErrAuth)
}

// replaced reports whether the table's line began anew while it had snapshots, as after CREATE OR REPLACE.
func (j *Journal) replaced() bool {
	line := Ancestors(j.metadata)
	if len(line) == 0 {
		return false
	}
	first := line[len(line)-1]
	return first.ParentSnapshotID == nil && slices.ContainsFunc(j.metadata.Snapshots(), func(s table.Snapshot) bool { return s.SequenceNumber < first.SequenceNumber })
}

func isLoad(s *table.Snapshot) bool {
	return s.Summary != nil && s.Summary.Properties[lineage.LoadsKey] != ""
}

// ApplyRollbacks takes account of what has been rolled back since the head was written.
func (j *Journal) ApplyRollbacks(ctx context.Context) error {
	if len(j.head.Recent) == 0 && j.head.Archive == "" {
		return nil
	}
	found, err := gapsOf(j.metadata, j.head.Gaps, func(snapshot int64) (int64, error) { return j.sequenceOf(ctx, snapshot) })
	if err != nil {
		return err
	}
	changed := !slices.Equal(found, j.head.Gaps)
	if j.head.Gaps = found; !changed {
		return nil
	}
	entries, err := j.entries(ctx)
	if errors.Is(err, ErrDamaged) {
		entries, j.doubt, err = j.head.Recent, err, nil // The table can still be read, and fixed.
	}
	var checkpoint driver.Checkpoint
	for _, entry := range entries {
		if j.counts(entry) {
			checkpoint = checkpoint.After(entry.CommitRecord)
		}
	}
	j.head.Checkpoint.Positions = checkpoint.Positions
	return err
}

// sequenceOf returns the number of the expired parent of the oldest kept ancestor, or 0. It matters
// only if that ancestor is newer than the recorded gaps.
func (j *Journal) sequenceOf(ctx context.Context, snapshot int64) (int64, error) {
	if chain := Ancestors(j.metadata); chain[len(chain)-1].SequenceNumber <= j.head.Known {
		return 0, nil
	}
	entry, err := j.entryOf(ctx, snapshot)
	if entry == nil {
		return 0, object.Except(err, ErrDamaged)
	}
	return entry.Number, nil
}

func (j *Journal) counts(entry Entry) bool { return !j.head.Gaps.has(entry.Number) }

// Checkpoint returns what the table remembers of all its loads.
func (j *Journal) Checkpoint() driver.Checkpoint { return j.head.Checkpoint }

// Find returns the entry of a load that committed and was not rolled back, or nil.
func (j *Journal) Find(ctx context.Context, id string) (*Entry, error) {
	quoted, err := json.Marshal(id)
	if err != nil {
		return nil, err
	}
	var stored string // JSON has no spelling for a byte that is not UTF-8.
	if err := json.Unmarshal(quoted, &stored); err != nil {
		return nil, err
	}
	if quoted, err = json.Marshal(stored); err != nil {
		return nil, err
	}
	matches := func(e Entry) bool { return (e.ID == id || e.ID == stored) && j.counts(e) }
	entry, err := j.search(ctx, quoted, matches)
	if entry != nil || err != nil {
		return entry, err
	}
	return j.searchIndex(ctx, stored, quoted, matches)
}

// Recorded reports whether the commit with this id, which is also its snapshot's, is in the journal.
func (j *Journal) Recorded(ctx context.Context, commit int64) (bool, error) {
	if slices.Contains(j.head.Marks, commit) {
		return true, nil
	}
	entry, err := j.entryOf(ctx, commit)
	return entry != nil, err
}

func (j *Journal) entryOf(ctx context.Context, snapshot int64) (*Entry, error) {
	return j.search(ctx, fmt.Appendf(nil, `"snapshot":%d,`, snapshot), func(e Entry) bool { return e.Snapshot == snapshot })
}

// search returns the newest entry that matches. Of the archive it parses only the lines with clue.
func (j *Journal) search(ctx context.Context, clue []byte, matches func(Entry) bool) (*Entry, error) {
	for _, entry := range slices.Backward(j.head.Recent) {
		if matches(entry) {
			return &entry, nil
		}
	}
	data, err := j.read(ctx, j.head.Archive)
	if err != nil {
		return nil, err
	}
	return searchLines(j.head.Archive, data, clue, matches)
}

// searchLines returns the last entry that matches in the lines of a file.
func searchLines(name string, data, clue []byte, matches func(Entry) bool) (*Entry, error) {
	if !bytes.Contains(data, clue) {
		return nil, nil
	}
	for _, line := range slices.Backward(slices.Collect(bytes.Lines(data))) {
		if !bytes.Contains(line, clue) {
			continue
		}
		var entry Entry
		if err := json.Unmarshal(line, &entry); err != nil {
			return nil, Damage(name, err)
		}
		if matches(entry) {
			return &entry, nil
		}
	}
	return nil, nil
}

// entries returns the entries of the archive and the head, oldest first.
func (j *Journal) entries(ctx context.Context) ([]Entry, error) {
	archived, err := readLines[Entry](ctx, j, j.head.Archive)
	return append(archived, j.head.Recent...), err
}

// Files returns the locations of the files that the journal needs.
func (j *Journal) Files(ctx context.Context) ([]string, error) {
	nodes, broken, err := j.walk(ctx)
	if err != nil {
		return nil, err
	}
	if len(broken) > 0 {
		return nil, Damage(broken[0], fs.ErrNotExist)
	}
	var files []string
	for _, name := range slices.Concat(j.head.names(), j.head.Retired, nodes) {
		files = append(files, j.locate(name))
	}
	return files, nil
}

// names returns the files of the archive and the ledger.
func (h head) names() []string {
	var names []string
	if h.Archive != "" {
		names = append(names, h.Archive)
	}
	for _, s := range h.Ledger {
		names = append(names, s.File)
	}
	return names
}

func (j *Journal) locate(name string) string { return objstore.Join(Folder(j.metadata), name) }

// Newest returns the entry of the last load that was not rolled back, or nil.
func (j *Journal) Newest(ctx context.Context) (*Entry, error) { return j.search(ctx, nil, j.counts) }

// KeySetter returns the entry of the last load that stored a key, or nil. A rollback leaves the key.
func (j *Journal) KeySetter(ctx context.Context) (*Entry, error) {
	return j.search(ctx, []byte(`"key":[`), func(e Entry) bool { return len(e.Key) > 0 })
}
