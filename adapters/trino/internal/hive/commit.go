package hive

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/catalog"
	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/dialect"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/datafile"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// inquiryTimeout bounds the work that follows a change, even if its context has ended.
const inquiryTimeout = 10 * time.Minute

// emptyMarker, which Trino passes over, is the one file of an empty table: its folder must exist.
const emptyMarker = "_lakeql_empty"

// Committer implements driver.Write. With one writer at a time, each table is still as Open found it.
func (w *write) Committer(i int) driver.Committer {
	to, files := w.targets[i], w.files[min(i, len(w.files)-1)]
	action := &driver.Action{On: to.Table, Count: func(ctx context.Context) (int64, error) { return catalog.Removed(ctx, to.change) }}
	for _, file := range files {
		action.Effect.FilesWritten++
		action.Effect.BytesWritten += file.Bytes
	}
	action.Do = func(ctx context.Context, entry driver.Entry, effect *driver.Effect) (err error) {
		effect.RowsDeleted, err = action.Count(ctx)
		if err != nil {
			return err
		}
		if err := to.commit(ctx, to.intent(entry.CommitRecords[0], effect.RowsDeleted, files), w.spool.readers(files)); err != nil {
			return err
		}
		if to.removeRetired(ctx, to.dest.Grace) != nil {
			w.plan.Notice("an old folder of " + to.state.Name.String() + " could not be removed; `lakeql maintain` tries again")
		}
		return nil
	}
	return action
}

func (to *target) intent(commitRecord driver.CommitRecord, deleted int64, files []datafile.File) *intent {
	in := &intent{
		Record:  sqlload.Record{CommitRecord: commitRecord, Attempt: rand.Text(), RecordedAt: time.Now().UTC(), RowsDeleted: deleted},
		Columns: dialect.Remember(to.change.Schema), Partitioning: to.change.Partitioning,
		Folder: to.into, Next: to.next.Table, Replaces: to.replaces,
	}
	for _, file := range files {
		var folder []byte
		if len(file.Partition) > 0 {
			folder = file.Partition[0].([]byte)
		}
		in.Files = append(in.Files, string(folder)+file.Locations[0])
	}
	if len(files) == 0 && in.Next != "" {
		in.Files = []string{emptyMarker}
	}
	return in
}

// commit carries a change out. Whatever goes wrong, it settles the change just as the next load would.
func (to *target) commit(ctx context.Context, in *intent, files []io.Reader) error {
	if err := to.checkPlaces(ctx, in); err != nil {
		return err
	}
	if err := to.dest.Run(ctx, to.before...); err != nil {
		return err
	}
	begun := to.journal
	begun.Intent = in
	err := to.save(ctx, begun)
	// exposed means that readers may have seen some of the change.
	exposed := in.Next == "" && (err == nil || len(in.Files) == 0)
	if err == nil {
		err = to.upload(ctx, in, files)
	}
	if err == nil && in.Next != "" {
		if err = to.dest.Run(ctx, to.create...); err == nil {
			err = to.dest.register(ctx, to.next, to.layout, in)
		}
	}
	if err == nil {
		if err = to.alone(ctx, in); errors.Is(err, lakeql.ErrConflict) {
			return catalog.Unknown(to.state.Name, err)
		}
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), inquiryTimeout)
	defer cancel()
	if err == nil && in.Next != "" {
		exposed = true
		err = to.reveal(ctx)
	}
	if err == nil && in.Next == "" {
		if len(to.before) > 0 {
			err = to.readDefinition(ctx)
		}
		if err == nil {
			err = to.finishAppend(ctx, in)
		}
	}
	if err == nil {
		_ = to.save(ctx, begun.after(in)) // failing that, the next load finds the change complete
		return nil
	}
	return to.inquire(ctx, in, exposed, err)
}

func (to *target) upload(ctx context.Context, in *intent, files []io.Reader) error {
	locations := in.locations()
	if len(files) == 0 && len(locations) > 0 {
		return to.dest.Store.Put(ctx, locations[0], nil)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for i, file := range files {
		group.Go(func() error {
			object, err := to.dest.Store.Create(ctx, locations[i])
			if err != nil {
				return err
			}
			defer func() { _ = object.Abort() }() // after Close it does nothing
			if _, err := io.Copy(object, file); err != nil {
				return err
			}
			return object.Close()
		})
	}
	return group.Wait()
}

// alone notices a second writer, who takes this change for an abandoned one and undoes it.
func (to *target) alone(ctx context.Context, in *intent) error {
	now, err := to.storedJournal(ctx)
	if err != nil || now.Intent != nil && now.Intent.Record.Attempt == in.Record.Attempt {
		return err
	}
	if !now.has(in) {
		_ = to.dest.Store.Delete(context.WithoutCancel(ctx), in.locations()...) // the error says that rows may be left
	}
	return errs.New(lakeql.ErrConflict, "another load wrote to it at the same time, and a Hive table takes one writer at a time")
}

// reveal gives the next table the table's name. A statement that fails has ended when it returns.
func (to *target) reveal(ctx context.Context) error {
	for _, statement := range to.show {
		started, err := to.dest.Track(ctx, statement)
		if err != nil && started != "" && to.dest.Await(ctx, started) != nil {
			return catalog.Unknown(to.state.Name, err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// inquire follows a failure, and returns it unless the change turns out to have happened.
func (to *target) inquire(ctx context.Context, in *intent, exposed bool, failure error) error {
	if errors.Is(failure, lakeql.ErrOutcomeUnknown) {
		return failure
	}
	if !exposed {
		_ = to.undo(ctx, in) // failing that, the next load does
		return failure
	}
	err := to.readDefinition(ctx)
	if err == nil {
		err = to.resume(ctx)
	}
	switch {
	case err != nil:
		return catalog.Unknown(to.state.Name, failure)
	case to.journal.has(in):
		return nil
	}
	return failure
}
