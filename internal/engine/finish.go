package engine

import (
	"cmp"
	"context"

	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// finish takes an input that has passed its checks to its end: a plan, a staged load or a commit.
func (l *loader) finish(ctx context.Context, a *attempt, s *writeStage) error {
	// An empty part is staged like any other, so that publish finds every id that it is given.
	if s.count == 0 && !l.replaces && !l.Stage && !l.advances(a) {
		l.result.Status = lakeql.NothingToDo
		return l.deliverRejects(s)
	}
	commitRecord, err := l.commitRecord(ctx, a, s)
	if err != nil {
		return err
	}
	if a.inAll != nil {
		if err := sameLoad(*a.inAll, commitRecord); err != nil {
			return err
		}
		l.halfDone = !l.DryRun
	}
	if s.merge != nil {
		return l.landMerged(ctx, a, s, commitRecord)
	}
	if l.keyed() {
		if err := l.replay(ctx, s); err != nil {
			return err
		}
	}
	return l.land(ctx, a, s, commitRecord)
}

// position returns where the load's writer is to go on, once the input has been read.
func (l *loader) position(a *attempt) string {
	if positioned, ok := a.reader.(rows.PositionReader); ok {
		return positioned.Position()
	}
	return l.Position
}

// advances reports whether the load has a position that the table does not.
func (l *loader) advances(a *attempt) bool {
	return l.Writer != "" && l.position(a) != "" && l.position(a) != a.table().Checkpoint.Positions[l.Writer]
}

// land follows the last row that goes to the driver.
func (l *loader) land(ctx context.Context, a *attempt, s *writeStage, commitRecord driver.CommitRecord) (err error) {
	if l.adds() {
		commitRecord.Rows = s.count - s.deletes
	}
	s.superseded, err = l.superseded(ctx, a)
	if err != nil {
		return err
	}
	if l.DryRun {
		return l.explain(ctx, s, commitRecord.Rows)
	}
	if err := s.write.Flush(ctx); err != nil {
		return err
	}
	if err := cmp.Or(l.deliverRejects(s), ctx.Err()); err != nil {
		return err
	}
	if l.Stage {
		l.result.Status, l.result.RowsWritten = lakeql.Staged, commitRecord.Rows
		return stage(ctx, s.write.(driver.Stager), commitRecord)
	}
	ended, err := commitLoad(ctx, s.readBack.around(s.write), l.validation(a, s, commitRecord), &l.result)
	l.made = append(l.made, committersOf(s.write, ended)...)
	l.halfDone = err != nil && (l.halfDone || len(ended) > 0)
	if l.result.Status == lakeql.AlreadyLoaded {
		l.result.RowsRejected = 0
	}
	if l.backfills() && len(ended) == 2 && !ended[0].skipped && ended[1].skipped {
		l.notices.add(latest.of(l.name).String() + " stays as it is, since it has a newer load")
	}
	return err
}

func (l *loader) commitRecord(ctx context.Context, a *attempt, s *writeStage) (driver.CommitRecord, error) {
	digest, err := l.digest(ctx, a.reader)
	commitRecord := driver.CommitRecord{
		ID: l.result.LoadID, Generated: l.ID == "" && !l.Once, Digest: digest, Strategy: l.Strategy, LoadedAt: s.plan.LoadedAt,
		LoadedAtColumn: s.layout.loadedAt, Conventions: a.reader.Conventions(), Writer: l.Writer, Position: l.position(a),
		Variant: storedVariant(a.variant, l.result.RowsRejected), Files: a.listed, Shaping: l.shaping(a.table()),
	}
	if l.setsKey(a.table()) {
		commitRecord.Key = s.layout.key
	}
	if !keepsVersions(a.table()) {
		commitRecord.MissingKeys = l.MissingKeys
	}
	if files, ok := a.reader.(rows.FileReader); ok && l.NewFilesOnly {
		commitRecord.Files = append(files.Files(), a.listed...)
	}
	return commitRecord, err
}

func (l *loader) validation(a *attempt, s *writeStage, commitRecord driver.CommitRecord) *loadValidation {
	v := newLoadValidation(s.plan.Changes, []driver.CommitRecord{commitRecord})
	v.round, v.timed = s.round, len(s.layout.generated) > 0
	if !l.versions { // a history never shrinks, but its current versions may
		v.maxShrink = l.MaxShrinkPercent
	}
	if l.backfills() && l.paired() && l.adds() {
		v.backfill = &backfill{at: l.LoadedAtTime, planned: a.table().Checkpoint, superseded: s.superseded}
	}
	if a.inAll != nil {
		v.roles, v.inAll = []role{latest}, []driver.CommitRecord{*a.inAll}
	}
	if _, ok := a.reader.(rows.PositionReader); ok {
		v.position = new(a.table().Checkpoint.Positions[l.Writer])
	}
	return v
}

// committers is a write or a publication.
type committers interface{ Committer(int) driver.Committer }

// commitLoad commits the changes of a write or a publication, and puts their outcomes into result.
func commitLoad(ctx context.Context, write committers, v *loadValidation, result *lakeql.Result) ([]outcome, error) {
	changes := make([]driver.Committer, len(v.changes))
	for i := range changes {
		changes[i] = write.Committer(i)
	}
	ended, err := commit(ctx, changes, v.validate)
	if result.Status != lakeql.Committed {
		result.Status = lakeql.AlreadyLoaded
	}
	for i, outcome := range ended {
		table := tableResult(result, v.changes[i].Table.State())
		if outcome.skipped {
			continue
		}
		result.Status, result.RowsWritten = lakeql.Committed, rowsOf(v.commitRecords)
		result.RowsDeleted += outcome.RowsDeleted
		table.Snapshot, table.FilesWritten, table.BytesWritten = outcome.Snapshot, outcome.FilesWritten, outcome.BytesWritten
	}
	return ended, err
}

// tableResult returns the table's entry in result, which it adds if need be.
func tableResult(result *lakeql.Result, table driver.State) *lakeql.TableResult {
	for i := range result.Tables {
		if entry := &result.Tables[i]; entry.Table == table.Name.String() {
			entry.Location = table.Location
			return entry
		}
	}
	result.Tables = append(result.Tables, lakeql.TableResult{Table: table.Name.String(), Location: table.Location})
	return &result.Tables[len(result.Tables)-1]
}
