package load

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/lakeqlgo/lakeql-go/internal/errs"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// The input, the spool of a keyed load and the destination each get this fraction of a load's
// memory. The rest is the garbage collector's slack, and the program itself.
const (
	inputShare       = 4
	spoolShare       = 4
	destinationShare = 3
)

// mostAttempts bounds how often a load starts again because its table or its columns changed.
const mostAttempts = 20

// run is one call of Run.
type run struct {
	request
	dest  Destination
	input rows.Source
	name  Name

	result  lakeql.Result
	notices notices
	meter   meter
	// halfDone means that T_all has the load and T_latest may not.
	halfDone bool
	// delivered is how many rejects an earlier attempt wrote, which cannot be taken back.
	delivered int64
}

// Run loads in into dest. Its error is a *lakeql.Error.
func Run(ctx context.Context, dest Destination, load lakeql.Load, in lakeql.Input) (lakeql.Result, error) {
	request, err := newRequest(load, dest.Path())
	r := &run{request: request, dest: dest, input: rows.SourceOf(in), meter: meter{report: load.Progress}}
	r.result = lakeql.Result{LoadID: load.ID, Strategy: request.Strategy, WriteStrategy: dest.Path().WriteStrategy}
	if load.Once {
		r.result.LoadID = ""
	} else if load.ID == "" {
		r.result.LoadID = uuid.Must(uuid.NewV7()).String()
	}
	if err == nil {
		err = r.load(ctx)
	}
	r.result.Notices = r.notices.log(r.Logger)
	if err != nil {
		r.result.Status = ""
		return r.result, r.failure(ctx, err)
	}
	r.Logger.Info("load ended", "table", r.name.String(), "load_id", r.result.LoadID, "status", r.result.Status,
		"rows_written", r.result.RowsWritten, "rows_deleted", r.result.RowsDeleted, "rows_rejected", r.result.RowsRejected)
	return r.result, nil
}

func (r *run) load(ctx context.Context) (err error) {
	if r.input == nil {
		return errs.Config("the load has no input")
	}
	if r.name, err = Resolve(r.dest, r.Table); err != nil {
		return err
	}
	for attempt := 1; ; attempt++ {
		repeatable, err := r.attempt(ctx)
		if errors.Is(err, errPairBehind) {
			if !repeatable || attempt >= mostAttempts {
				return r.pairBehind()
			}
			time.Sleep(pairPatience)
			continue
		}
		if !errors.Is(err, ErrStale) {
			return err
		}
		if !repeatable || attempt == mostAttempts {
			return errs.Hint(errs.New(lakeql.ErrConflict, "another writer created or changed %s during the load", r.name), "Run the load again.")
		}
		r.Logger.Debug("the table changed; starting again", "table", r.name.String())
	}
}

// attempt runs the load against the tables as they are now, and reports whether it could run again.
func (r *run) attempt(ctx context.Context) (repeatable bool, err error) {
	tables, err := r.open(ctx)
	if err != nil {
		return false, err
	}
	if files, ok := r.input.(rows.FileSource); ok {
		r.input = files.Outside(tables[0].State().OwnFolders...)
	}
	source := r.input
	if r.NewFilesOnly {
		if source, err = r.newFiles(ctx, tables[0]); source == nil {
			r.result.Status = lakeql.NothingToDo
			return false, err
		}
	}
	stat, err := source.Stat(ctx)
	if err != nil {
		return false, err
	}
	if err := r.defaultShrink(ctx, stat, tables); err != nil {
		return false, err
	}
	if r.Once && stat.Values {
		return false, errs.Hint(errs.Unsupported("Once needs an input with bytes, such as files"), "Give Go values an ID instead.")
	}
	reader, err := r.openInput(ctx, source, tables[0].State())
	if err != nil {
		return false, err
	}
	defer closeInput(reader)

	p := &pass{run: r, tables: tables, reader: reader, stat: stat, variant: r.variant(stat, tables[0].State())}
	if done, err := p.recognise(ctx); done || err != nil {
		return false, err
	}
	if r.paired() && !r.adds() && p.inAll == nil && tables[1].State().Memory.Sequence < tables[0].State().Memory.Sequence {
		return stat.Repeatable, errPairBehind
	}
	for range mostAttempts {
		if err = p.load(ctx); !errors.Is(err, rows.ErrWidened) {
			break
		}
		r.Logger.Debug("a later value changed the input's columns; starting again")
	}
	return stat.Repeatable, err
}

func (r *run) openInput(ctx context.Context, source rows.Source, table State) (rows.Reader, error) {
	known, err := r.known(table)
	if err != nil {
		return nil, err
	}
	options := rows.Options{
		Known: known, Declared: r.declared().Names(), Conventions: table.Memory.Conventions,
		TruncateTimestamps: r.TruncateTimestamps, Spool: r.Once,
		Workers: r.workers, Memory: r.Memory / inputShare, Notice: r.notices.add, Progress: r.meter.addBytes,
	}
	if len(r.kept(table)) > 0 {
		options.Table = r.Table
	}
	return source.Open(ctx, options)
}

// closeInput drops the error: nothing was written to an input, and the load's outcome stands.
func closeInput(reader rows.Reader) { _ = reader.Close() }

// digest identifies the strategy and the input.
func (r *run) digest(ctx context.Context, reader rows.Reader) (string, error) {
	input, err := reader.Digest(ctx)
	return digestOf(string(r.Strategy), input), err
}

// now returns the time of a load that starts now: later than that of every load that tables have,
// even if this machine's clock is behind.
func now(tables []Table) time.Time {
	at := time.Now().Truncate(time.Microsecond)
	for _, table := range tables {
		if last := table.State().Memory.LoadedAt; !at.After(last) {
			at = last.Add(time.Microsecond)
		}
	}
	return at.UTC()
}

func isRefusal(err error) bool { return errors.Is(err, lakeql.ErrValidation) }

func ignoreRefusal(err error) error {
	if isRefusal(err) {
		return nil
	}
	return err
}

// failure gives an error its final kind, and the load's id.
func (r *run) failure(ctx context.Context, err error) error {
	typed := errs.Typed(err)
	switch {
	case errors.Is(typed, lakeql.ErrOutcomeUnknown):
	case r.halfDone:
		typed = errs.New(lakeql.ErrOutcomeUnknown, "%s has the load, but %s does not yet: %s", r.name.As(All), r.name.As(Latest), typed.Message)
	case ctx.Err() != nil && !isRefusal(typed):
		// A call that is cut off fails in many ways, and the context knows why.
		typed = errs.New(errs.Typed(ctx.Err()).Kind, "the load was stopped: %w", ctx.Err())
	}
	if typed.LoadID = r.result.LoadID; errors.Is(typed, lakeql.ErrOutcomeUnknown) {
		typed.Hint = strings.TrimSpace(typed.Hint + " Run the same load again with --load-id " + errs.Quote(typed.LoadID) + ": it will land once.")
	}
	return typed
}
