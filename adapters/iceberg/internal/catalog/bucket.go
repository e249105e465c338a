package catalog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"sync/atomic"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/object"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/driver/lineage"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// The properties by which a table in a Bucket knows its place. They are a stored format.
const (
	// FolderProperty is where its versions were written, and so shows up a copy.
	FolderProperty = "lakeql.catalog.folder"
	// nameProperty is SCHEMA.TABLE, which the name of a folder may hold only in part.
	nameProperty = "lakeql.catalog.name"
)

// A table's journal surely has the last rememberedLoads loads, and the last rememberedCommits commits of any kind.
const (
	rememberedLoads   = 500
	rememberedCommits = 32
)

// Bucket is a catalog that is nothing but objects in the lake. A table is the highest of the files
// LAKE/SCHEMA/TABLE/metadata/vN.metadata.json, and version-hint.text beside them names it.
//
// To commit is to create the next file, on condition that it does not exist. That alone would let a
// writer that slept create a version anew which others have since made and trimmed. So:
//
//   - The hint changes only on condition that it is as it was read, and its number only grows.
//   - Version N+1 is created only once the hint has reached N.
//   - A version is trimmed only when two later ones exist, and so when the hint is past it.
//
// Hence a writer that creates N and then moves the hint from N-1 has won. Readers start at the hint,
// and never come across a version that was made anew. To drop a table is to note that in the hint,
// which stays, so that the next table of that name goes on with higher numbers.
type Bucket struct {
	lake  string
	store storage.Conditional
	// spell turns a name into that of a folder.
	spell func(string) string
	// heads holds what was last seen of each table.
	heads sync.Map
	// own is set once the lake is known to hold no other catalog's tables, and claimed once it may be written.
	own, claimed atomic.Bool
}

// NewBucket returns the catalog of a lake, and sends no request.
func NewBucket(lake string, store storage.Conditional, spell func(string) string) *Bucket {
	return &Bucket{lake: lake, store: store, spell: spell}
}

// Folder returns where a table's versions are.
func (b *Bucket) Folder(name driver.Name) string {
	return objstore.Join(b.lake, b.spell(name.Schema), b.spell(name.Table), "metadata")
}

// Exact implements Catalog.
func (*Bucket) Exact() bool { return true }

// Close implements Catalog.
func (*Bucket) Close() error { return nil }

// Pointers implements Catalog.
func (*Bucket) Pointers(context.Context) ([]string, error) { return nil, nil }

// Expect implements Catalog.
func (b *Bucket) Expect(ctx context.Context, _ driver.Name) error { return b.claim(ctx) }

// Load implements Catalog.
func (b *Bucket) Load(ctx context.Context, name driver.Name) (Version, error) {
	now, err := b.find(ctx, name)
	if err != nil {
		return Version{}, err
	}
	if now.Metadata == nil {
		return Version{}, b.checkOwn(ctx)
	}
	return now.Version, nil
}

// Commit implements Catalog. It leaves Swap.Written empty, as the file of a lost race is the winner's.
func (b *Bucket) Commit(ctx context.Context, swap *Swap) (Version, error) {
	next, err := swap.next()
	if err == nil && swap.creates() {
		next, err = b.placed(swap.Name, Version{Metadata: next})
	}
	if err != nil {
		return Version{}, refused(err)
	}
	return b.append(ctx, swap.Name, swap.Base.Location, next)
}

// Register makes a copy of a table's metadata its first version here.
func (b *Bucket) Register(ctx context.Context, name driver.Name, version Version) error {
	next, err := b.placed(name, version)
	if err != nil {
		return err
	}
	b.own.Store(true) // This is how another catalog's tables come in.
	now, err := b.search(ctx, name)
	if err != nil {
		return err
	}
	if now.foreign != "" && !objstore.Same(b.Folder(name), MetadataFolder(next)) {
		return b.notOurs(now.foreign)
	}
	b.heads.Store(name, now)
	_, err = b.append(ctx, name, "", next)
	return err
}

// placed returns a table's metadata with the properties that say where it is.
func (b *Bucket) placed(name driver.Name, version Version) (table.Metadata, error) {
	place := ice.Properties{FolderProperty: b.Folder(name), nameProperty: name.Schema + "." + name.Table}
	return table.UpdateTableMetadata(version.Metadata, []table.Update{table.NewSetPropertiesUpdate(place)}, version.Location)
}

// append writes the version that follows the one at base, or a table's first if base is empty.
func (b *Bucket) append(ctx context.Context, name driver.Name, base string, next table.Metadata) (Version, error) {
	data, err := json.Marshal(next)
	if err != nil {
		return Version{}, refused(err)
	}
	if err := b.claim(ctx); err != nil {
		return Version{}, refused(err)
	}
	last, err := b.announced(ctx, name, base)
	if err != nil {
		return Version{}, refused(err)
	}
	if last.Location != base {
		return Version{}, driver.ErrLost
	}

	mine := b.headAt(name, last.number+1, data)
	mine.Metadata = next
	err = b.store.PutIf(ctx, mine.Location, data, "")
	if errors.Is(err, fs.ErrExist) {
		return Version{}, driver.ErrLost
	}
	if err != nil {
		return Version{}, err
	}
	err = b.moveHint(ctx, name, last.hint, hint{number: mine.number})
	if errors.Is(err, fs.ErrExist) {
		return mine.Version, b.verify(ctx, name, last, mine)
	}
	if err == nil {
		mine.hint = hint{number: mine.number}
		b.heads.Store(name, mine)
	}
	return mine.Version, err
}

// announced returns the head to commit on. If that is the one at base, the hint has reached it.
func (b *Bucket) announced(ctx context.Context, name driver.Name, base string) (head, error) {
	now, seen := b.lastSeen(name)
	if seen && now.Location == base && !now.behind() && (now.hint.etag != "" || base == "") {
		return now, nil
	}
	for range 4 {
		now, err := b.find(ctx, name)
		if err != nil || now.Location != base || !now.behind() {
			return now, err
		}
		if err := object.Except(b.moveHint(ctx, name, now.hint, hint{number: now.number}), fs.ErrExist); err != nil {
			return now, err
		}
	}
	return now, fmt.Errorf("the store does not let %s be replaced", b.hintOf(name))
}

// verify is for a version whose file was created, but whose hint another writer has moved. Either
// that writer has built on it, or its number was used and trimmed long ago.
func (b *Bucket) verify(ctx context.Context, name driver.Name, last, mine head) error {
	now, err := b.find(ctx, name)
	if err != nil {
		return err
	}
	same := now.Metadata != nil && now.Metadata.TableUUID() == mine.Metadata.TableUUID()
	if same && (last.Metadata == nil || now.Location == mine.Location || follows(now.Metadata, mine.Location)) {
		return nil
	}
	if now.hint.number >= mine.number {
		_ = b.store.Delete(ctx, mine.Location) // No version lists it, and nobody starts from it.
	}
	// It may also have won so long ago that it is no longer listed. The caller looks for it in the
	// journal, which tells only as far as it reaches.
	if same && now.number-mine.number >= journalReach(last.Metadata, mine.Metadata) {
		return fmt.Errorf("%d other commits came while this one was being made", now.number-mine.number)
	}
	return driver.ErrLost
}

func follows(metadata table.Metadata, location string) bool {
	log := slices.Collect(metadata.PreviousFiles())
	return slices.ContainsFunc(log, func(entry table.MetadataLogEntry) bool { return entry.MetadataFile == location })
}

// journalReach returns for how many later commits the journal surely shows the one from base to next.
func journalReach(base, next table.Metadata) int {
	if next.LastSequenceNumber() == base.LastSequenceNumber() {
		return rememberedCommits
	}
	if added := next.CurrentSnapshot(); added == nil || added.Summary == nil || added.Summary.Properties[lineage.LoadsKey] == "" {
		return rememberedCommits
	}
	return rememberedLoads
}

// Behind reports whether a table's hint did not name its newest version, when it was last seen. A
// writer may have died between the two.
func (b *Bucket) Behind(name driver.Name) bool {
	last, _ := b.lastSeen(name)
	return last.behind()
}

// Announce moves such a hint on, for those who read the table by its path.
func (b *Bucket) Announce(ctx context.Context, name driver.Name) error {
	last, _ := b.lastSeen(name)
	if !last.behind() {
		return nil
	}
	if err := b.claim(ctx); err != nil {
		return err
	}
	return object.Except(b.moveHint(ctx, name, last.hint, hint{number: last.number}), fs.ErrExist)
}

// Drop implements Catalog.
func (b *Bucket) Drop(ctx context.Context, name driver.Name) error {
	if err := b.claim(ctx); err != nil {
		return err
	}
	now, err := b.find(ctx, name)
	for doomed := now.Metadata; err == nil && now.Metadata != nil && now.Metadata.TableUUID() == doomed.TableUUID(); {
		// The next version may be on its way, so its number is given up too.
		err = b.moveHint(ctx, name, now.hint, hint{number: now.number + 1, dropped: true})
		if !errors.Is(err, fs.ErrExist) {
			b.heads.Delete(name)
			return err
		}
		now, err = b.find(ctx, name)
	}
	return err
}
