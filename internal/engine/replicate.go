package engine

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/input/database"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

const (
	defaultCommitEvery = 30 * time.Second
	// logShare is the fraction of a replication's memory that holds changes while they wait for their load.
	logShare = 16
)

var slotName = regexp.MustCompile(`^[a-z0-9_]{1,63}$`)

// Replicate mirrors tables of another source, as loads of what its log has.
func (e Engine) Replicate(ctx context.Context, from Engine, options lakeql.Replicate) (result lakeql.Replicated, err error) {
	publisher, ok := from.Driver.(database.Publisher)
	switch {
	case !ok:
		return result, errs.Hint(errs.Unsupported("only a PostgreSQL source has a log to follow"), "Load this one's tables with From.Cursor, or in full.")
	case options.Slot != "" && !slotName.MatchString(options.Slot):
		return result, errs.Config("Replicate.Slot takes up to 63 of a to z, 0 to 9 and _")
	case options.CommitEvery < 0 || options.CommitEvery > 0 && !options.Follow:
		return result, errs.Config("Replicate.CommitEvery needs Replicate.Follow, and cannot be negative")
	case options.Follow && (options.Remove || options.DryRun):
		return result, errs.Config("Replicate.Follow cannot be combined with Replicate.Remove or Replicate.DryRun")
	}
	if options.Slot == "" {
		location, err := e.location(ctx, options.Schema)
		if err != nil {
			return result, err
		}
		options.Slot = fmt.Sprintf("lakeql_%.8x", sha256.Sum256([]byte(publisher.Database()+" "+location)))
	}
	result = lakeql.Replicated{Slot: options.Slot, Tables: []lakeql.Mirrored{}}
	if options.Remove {
		result.Steps, err = publisher.Unpublish(ctx, options.Slot, options.DryRun)
		return result, err
	}
	if err := e.checkMirrorable(ctx); err != nil {
		return result, err
	}
	options.Memory = cmp.Or(options.Memory, DefaultMemory())
	r := &replica{options: options, total: result, marks: map[database.Name]mirrorMark{}}
	r.mirrors, err = newMirrors(ctx, from, e, options.Tables, options.Schema, options.Shapes)
	if err != nil {
		return result, err
	}
	err = publisher.Replicate(ctx, database.Replication{
		Slot: options.Slot, Follow: options.Follow, DryRun: options.DryRun, Every: cmp.Or(options.CommitEvery, defaultCommitEvery),
		Stop: options.Stop, Memory: options.Memory / logShare, Mirror: r,
	})
	if len(r.step.Notices) > 0 {
		r.report()
	}
	return r.total, err
}

func (e Engine) checkMirrorable(ctx context.Context) error {
	can, err := e.Capabilities(ctx)
	if err == nil && (len(can.Paths) == 0 || !slices.Contains(can.Paths[0].Strategies, lakeql.Upsert)) {
		err = errs.Unsupported("a mirror needs upserts, which this destination does not have")
	}
	return err
}

// replica is the database.Mirror of one call of Replicate.
type replica struct {
	*mirrors
	options lakeql.Replicate
	// marks has each mirror's, with the shape that it is to have.
	marks map[database.Name]mirrorMark
	// step is what has happened since the last report.
	step, total lakeql.Replicated
	checked     bool
}

func (r *replica) Choose(ctx context.Context, all []database.Name, first bool) ([]database.Name, error) {
	chosen, idle, err := r.choose(ctx, all)
	if err != nil {
		return nil, err
	}
	if len(idle) > 0 && first {
		return nil, noMatch(idle)
	}
	if len(idle) > 0 {
		r.Notice(errs.Typed(noMatch(idle)).Message)
	}
	for name := range r.marks {
		if !slices.Contains(chosen, name) {
			delete(r.marks, name)
			r.Notice(fmt.Sprintf("%s is gone from the source; its mirror stays as it was", name))
		}
	}
	if !r.checked {
		r.checked = true
		err = r.checkShapes(chosen)
	}
	return chosen, err
}

func (r *replica) Position(ctx context.Context, table database.Name) (position string, reshaped bool, err error) {
	mirror, mark, shape, err := r.open(ctx, table)
	if err != nil {
		return "", false, err
	}
	if state := mirror.State(); state.Exists && mark.From != table.String() {
		return "", false, errs.Hint(errs.Config("%s exists, and is no mirror of %s", state.Name, table), "Drop it, or use another Replicate.Schema.")
	}
	wanted := mirrorMark{Version: mirrorVersion, From: table.String(), Shape: shape, Log: mark.Log}
	r.marks[table] = wanted
	return mark.Log, mark.String() != wanted.String(), nil
}

func (r *replica) CheckKey(ctx context.Context, table database.Name, key []string) error {
	shaped, err := shapedKey(ctx, shapedLoad(driver.Name{}, r.marks[table].Shape, 0), &database.Relation{Key: key})
	if err != nil || len(shaped) == len(key) {
		return err
	}
	return errs.Hint(errs.Config("the shape of %s leaves out a part of its key, without which no update or delete can be followed", table),
		"Keep %s.", errs.Columns(key))
}

func (r *replica) Copy(ctx context.Context, table database.Name, source rows.Source, position string) error {
	load, err := r.load(ctx, table, lakeql.FullLoad)
	if err != nil {
		return err
	}
	load.ResetSchema, load.AllowEmpty = true, true
	next := r.marks[table]
	next.Log = position
	if err := r.run(ctx, table, load, advancing{Source: source, to: next.String()}); err != nil {
		return fmt.Errorf("copying %s: %w", table, err)
	}
	r.report()
	return nil
}

// Apply appends if it can, as inserted rows have keys that the mirror lacks.
func (r *replica) Apply(ctx context.Context, table database.Name, changes *database.Relation, from, to string) error {
	load, err := r.load(ctx, table, lakeql.Append)
	if err != nil {
		return err
	}
	if changes.Deletes {
		load.Strategy = lakeql.Upsert
		load.Key, err = shapedKey(ctx, load, changes)
	}
	if err != nil {
		return err
	}
	last, next := r.marks[table], r.marks[table]
	last.Log, next.Log = from, to
	return r.run(ctx, table, load, advancing{Source: changes, from: last.String(), to: next.String()})
}

// shapedKey returns an input's key under the names that a load gives it.
func shapedKey(ctx context.Context, load lakeql.Load, source rows.Source) ([]string, error) {
	source, err := request{Load: load}.shape(source, driver.State{}, nil)
	if err != nil {
		return nil, err
	}
	stat, err := source.Stat(ctx)
	return stat.Key, err
}

func (r *replica) load(ctx context.Context, table database.Name, strategy lakeql.Strategy) (lakeql.Load, error) {
	name, err := r.name(ctx, table)
	load := shapedLoad(name, r.marks[table].Shape, max(r.options.Memory-r.options.Memory/logShare, leastMemory))
	load.Strategy, load.Writer, load.DryRun = strategy, mirrorWriter, r.options.DryRun
	return load, err
}

func (r *replica) run(ctx context.Context, table database.Name, load lakeql.Load, source rows.Source) error {
	result, err := r.to.Load(ctx, load, rows.InputOf(source))
	if typed := errs.Typed(cmp.Or(err, context.Canceled)); typed.Row != nil {
		return errs.Hint(err, "To mirror the column as the server prints it, give it the type string: Load.Types '%s.%s=string'.", table, typed.Row.Column)
	}
	if err != nil {
		return err
	}
	for _, notice := range result.Notices {
		r.Notice(table.String() + ": " + notice)
	}
	done := lakeql.Mirrored{
		From: table.String(), Table: load.Table, Copied: load.Strategy == lakeql.FullLoad, RowsWritten: result.RowsWritten, RowsDeleted: result.RowsDeleted,
	}
	r.step.Tables = append(r.step.Tables, done)
	i := slices.IndexFunc(r.total.Tables, func(t lakeql.Mirrored) bool { return t.From == done.From })
	if i < 0 {
		r.total.Tables = append(r.total.Tables, done)
		return nil
	}
	sum := &r.total.Tables[i]
	sum.Copied = sum.Copied || done.Copied
	sum.RowsWritten += done.RowsWritten
	sum.RowsDeleted += done.RowsDeleted
	return nil
}

func (r *replica) Reached(position string, lagBytes int64, lag time.Duration) {
	r.step.Position, r.step.LagBytes, r.step.LagSeconds = position, lagBytes, lag.Round(time.Millisecond).Seconds()
	r.total.Position, r.total.LagBytes, r.total.LagSeconds = position, lagBytes, r.step.LagSeconds
	r.report()
}

// Notice drops a repeat of one of the last hundred.
func (r *replica) Notice(text string) {
	if !slices.Contains(r.total.Notices, text) {
		r.total.Notices = append(r.total.Notices[max(len(r.total.Notices)-99, 0):], text)
		r.step.Notices = append(r.step.Notices, text)
	}
}

func (r *replica) report() {
	r.step.Slot, r.step.Tables = r.total.Slot, append([]lakeql.Mirrored{}, r.step.Tables...)
	if r.options.Progress != nil {
		r.options.Progress(r.step)
	}
	r.step = lakeql.Replicated{}
}

// advancing is an input that takes its table from one position to the next, or from any if from is "".
type advancing struct {
	rows.Source
	from, to string
}

func (a advancing) Open(ctx context.Context, options rows.Options) (rows.Reader, error) {
	if a.from != "" && options.Position != a.from {
		return nil, database.ErrMoved
	}
	reader, err := a.Source.Open(ctx, options)
	return positionReader{forwarding{reader}, a.to}, err
}
