package iceberg

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	ice "github.com/apache/iceberg-go"
	itable "github.com/apache/iceberg-go/table"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/catalog"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/journal"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/manifest"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/object"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/driver/lineage"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// edit is one commit's change to a table.
type edit struct {
	// operation is the history's word for it.
	operation string
	// add and remove are data and delete files. With any, or with commit records, there is a new snapshot.
	add, remove []manifest.File
	// build, if set, makes the snapshot's manifests in place of the committer's builder. There is then a
	// new snapshot in any case.
	build func(ctx context.Context, b *manifest.Builder, shape itable.Metadata, out object.Batch) ([]ice.ManifestFile, error)
	// rewrite means that the rows stay as they are.
	rewrite     bool
	rowsDeleted int64
	// effect is what else the engine is told.
	effect driver.Effect
	// columns, partitioning and order are the table's new ones, or nil. Fields without an id get one.
	columns      schema.Schema
	partitioning *partition.Spec
	order        *partition.Order
	// replaced has, for each column that is written anew under a new id, the id that it had.
	replaced map[int]int

	commitRecords []driver.CommitRecord
	remember      func(*driver.Checkpoint)
	// sequence raises that of the checkpoint.
	sequence int64
	// forget names damaged files of the journal.
	forget []string
	// touched has new sizes and versions for entries of the ledger.
	touched []rows.File
	// set and unset change table properties.
	set   map[string]string
	unset []string
	// fence makes a snapshot where the catalog would otherwise let a racing commit pass this one.
	fence bool
	// returnTo is the snapshot that becomes the current one again.
	returnTo int64
	// expiry removes snapshots. An edit with commit records gets the table's own.
	expiry *expiry
}

// draft is an edit worked out against one base: the files to write, and the swap that shows them.
type draft struct {
	files object.Batch
	swap  *catalog.Swap
	// snapshot is nil if the edit makes none.
	snapshot  *itable.Snapshot
	manifests []ice.ManifestFile
	expiry    *expiry
	// obsolete are files that nothing needs once the swap has won.
	obsolete []string
}

// lists reports whether the draft's snapshot has the manifest at this location.
func (d *draft) lists(location string) bool {
	return slices.ContainsFunc(d.manifests, func(m ice.ManifestFile) bool { return m.FilePath() == location })
}

func (d *draft) update(updates ...itable.Update) { d.swap.Updates = append(d.swap.Updates, updates...) }

func (c *committer) draft(ctx context.Context, base *table, e *edit) (*draft, error) {
	if err := base.writable(); err != nil {
		return nil, err
	}
	shape, updates, err := base.reshape(e)
	if err != nil {
		return nil, err
	}
	d := &draft{files: object.Batch{}, swap: &catalog.Swap{Name: base.name, Base: base.version(), Updates: updates, Mark: base.mark()}, expiry: e.expiry}
	past := base.journal
	if base.meta == nil {
		d.swap.Base.Metadata = shape
		if past, err = journal.Read(c.lake.store, shape); err != nil {
			return nil, err
		}
	}
	entry := journal.Commit{ID: c.id, Mark: d.swap.Mark, CommitRecords: e.commitRecords, Remember: e.checkpoint, Forget: e.forget, Touched: e.touched}
	if len(e.add)+len(e.remove)+len(e.commitRecords) > 0 || e.build != nil || e.fence && !c.lake.catalog.Exact() {
		if err := c.addSnapshot(ctx, d, shape, e); err != nil {
			return nil, err
		}
		entry.Number = d.snapshot.SequenceNumber
	} else if e.returnTo != 0 {
		d.update(makeCurrent(shape, e.returnTo))
	}
	properties := ice.Properties{}
	maps.Copy(properties, e.set)
	if properties[journal.Property], d.obsolete, err = past.Next(ctx, entry, d.files); err != nil {
		return nil, base.named(err)
	}
	d.update(itable.NewSetPropertiesUpdate(properties))
	if len(e.unset) > 0 {
		d.update(itable.NewRemovePropertiesUpdate(e.unset))
	}
	if len(e.commitRecords) > 0 {
		d.expiry = base.routineExpiry()
	}
	if d.expiry != nil {
		d.update(d.expiry.updates()...)
	}
	return d, nil
}

func (e *edit) checkpoint(m *driver.Checkpoint) {
	m.Sequence = max(m.Sequence, e.sequence)
	if e.remember != nil {
		e.remember(m)
	}
}

func (c *committer) addSnapshot(ctx context.Context, d *draft, shape itable.Metadata, e *edit) (err error) {
	folder, parent := catalog.MetadataFolder(shape), shape.CurrentSnapshot()
	c.manifests.Locate = func() string { return objstore.Join(folder, d.swap.Mark.NewName()+"-m0.avro") }
	if e.build != nil {
		d.manifests, err = e.build(ctx, &c.manifests, shape, d.files)
	} else {
		d.manifests, err = c.manifests.Build(ctx, shape, parent, e.add, e.remove, d.files)
	}
	if err != nil {
		return err
	}
	d.snapshot = &itable.Snapshot{
		SnapshotID:     c.id,
		SequenceNumber: shape.LastSequenceNumber() + 1,
		// Iceberg refuses a snapshot that is much older than the one before, as another clock may make it.
		TimestampMs:  max(time.Now().UnixMilli(), d.swap.Base.Metadata.LastUpdatedMillis()),
		ManifestList: objstore.Join(folder, fmt.Sprintf("snap-%d-1-%s.avro", c.id, d.swap.Mark.NewName())),
		SchemaID:     &shape.CurrentSchema().ID,
	}
	if parent != nil {
		d.snapshot.ParentSnapshotID = &parent.SnapshotID
	}
	if d.snapshot.Summary, err = e.summary(parent); err != nil {
		return err
	}
	d.files[d.snapshot.ManifestList], err = manifest.EncodeList(d.snapshot, d.manifests)
	d.update(itable.NewAddSnapshotUpdate(d.snapshot), makeCurrent(shape, c.id))
	return err
}

func (e *edit) summary(parent *itable.Snapshot) (*itable.Summary, error) {
	summary := manifest.Summary(parent, e.add, e.remove, e.rewrite)
	summary.Properties[lineage.OperationKey] = e.operation
	if e.rowsDeleted > 0 {
		summary.Properties[lineage.RowsDeletedKey] = strconv.FormatInt(e.rowsDeleted, 10)
	}
	if len(e.commitRecords) == 0 {
		return summary, nil
	}
	loads := make([]lineage.Load, len(e.commitRecords))
	for i, r := range e.commitRecords {
		loads[i] = r.Load()
	}
	text, err := json.Marshal(loads)
	summary.Properties[lineage.LoadsKey] = string(text)
	return summary, err
}

// makeCurrent moves the main branch, and keeps its settings.
func makeCurrent(meta itable.Metadata, snapshot int64) itable.Update {
	ref := maps.Collect(meta.Refs())[itable.MainBranch]
	return itable.NewSetSnapshotRefUpdate(itable.MainBranch, snapshot, itable.BranchRef,
		valueOf(ref.MaxRefAgeMs), valueOf(ref.MaxSnapshotAgeMs), valueOf(ref.MinSnapshotsToKeep))
}

func valueOf[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}

// metadataFiles returns the table's metadata file, and the earlier ones that it lists.
func (t *table) metadataFiles() []string {
	if t.meta == nil {
		return nil
	}
	return append(ancestry(t.meta), t.pointer)
}
