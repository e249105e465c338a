// Package pipe loads an endless stream of CSV or JSON Lines in small batches.
package pipe

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/lakeqlgo/lakeql-go/input"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/engine/microbatch"
	"github.com/lakeqlgo/lakeql-go/internal/input/chunk"
	"github.com/lakeqlgo/lakeql-go/internal/input/files"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/stream"
)

const (
	// batchBytes is how much text is committed without waiting for the time to be up.
	batchBytes = 32 << 20
	// mostNotices keeps the total small, however long the stream runs.
	mostNotices = 100
)

// Config says how a stream is read and when it is committed.
type Config struct {
	Input input.Options
	// Every is the time from one commit to the next.
	Every time.Duration
	// Whole means that io.EOF is surely where the writer meant to end, so the last line needs no line end.
	Whole bool
	// Stop, once closed, ends the load after a last commit of the whole records that have arrived.
	Stop <-chan struct{}
	// OnCommit, if set, gets the result of each batch.
	OnCommit func(lakeql.Result)
}

type loader struct {
	Config
	committer *microbatch.Committer
	intake    *intake
	framing   *files.Framing
	// pending is the text that has been taken and not committed.
	pending []byte
	// omits means that some columns are left out, and must reach no message.
	omits bool
	// committed is the last line that is in the table, or 0.
	committed int64
	// openSince is when the first pending record was found to have an open quote.
	openSince time.Time
	total     lakeql.Result
}

// Load loads text until it ends. The result adds up the batches, also beside an error.
func Load(ctx context.Context, source stream.Source, load lakeql.Load, text io.Reader, config Config) (lakeql.Result, error) {
	return loadInBatchesOf(ctx, batchBytes, source, load, text, config)
}

func loadInBatchesOf(ctx context.Context, limit int, source stream.Source, load lakeql.Load, text io.Reader, config Config) (lakeql.Result, error) {
	if config.Every <= 0 {
		return lakeql.Result{}, errs.Config("--commit-every needs a time above zero, such as 10s")
	}
	committer, err := microbatch.New(source.Load, load)
	if err != nil {
		return lakeql.Result{}, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	l := &loader{Config: config, committer: committer, omits: len(load.Select)+len(load.Exclude) > 0, intake: startIntake(ctx, files.Settings(config.Input), text, limit)}
	l.total = lakeql.Result{Status: lakeql.NothingToDo, Strategy: cmp.Or(load.Strategy, lakeql.Append), Tables: []lakeql.TableResult{}}
	if err := l.run(ctx); err != nil {
		return l.total, l.failure(err)
	}
	return l.total, nil
}

func (l *loader) run(ctx context.Context) error {
	ticker := time.NewTicker(l.Every)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-l.Stop:
			return l.stop(ctx)
		case <-ticker.C:
		case <-l.intake.arrived:
			if !l.intake.pressing() {
				continue
			}
		}
		taken := time.Now()
		if ended := l.take(); ended != nil {
			return l.finish(ctx, ended)
		}
		if err := l.commit(ctx, false); err != nil {
			return err
		}
		if err := l.checkQuotes(taken); err != nil {
			return err
		}
	}
}

// take adds what has arrived to the pending text, and returns why nothing more will, if that is so.
func (l *loader) take() (ended error) {
	l.pending, ended = l.intake.take(l.pending)
	// The line end before the mark may have gone with the last batch.
	before, _, broken := bytes.Cut(l.pending, []byte(rows.BrokenOff[1:]))
	if !broken {
		return ended
	}
	l.pending = bytes.TrimSuffix(before, []byte("\n"))
	return errs.Hint(errs.Validation("the stream broke off: the lakeql scan or query that wrote it failed"), "Its own error says why.")
}

// commit commits the whole records that are pending, or at the end of the stream all that is.
func (l *loader) commit(ctx context.Context, last bool) (err error) {
	if l.framing == nil {
		var start int
		if l.framing, start, err = files.Frame(files.Settings(l.Input), l.pending, l.notice); err != nil {
			return err
		}
		l.pending = l.pending[start:]
	}
	end := 0
	if l.framing != nil {
		end = l.framing.Cut(l.pending)
	}
	if last || end == 0 && len(l.pending) > chunk.Most { // the load refuses a row that long, and names its line
		end = len(l.pending)
	}
	var piece rows.Source
	switch {
	case end == 0:
		return nil
	case l.framing == nil:
		settings := files.Settings(l.Input)
		settings.Encoding = "" // the intake has undone it
		piece = files.Bytes(settings, bytes.Clone(l.pending))
	default:
		piece = l.framing.Piece(l.pending[:end])
	}
	blank := len(bytes.TrimSpace(l.pending[:end])) == 0
	l.pending, l.openSince = slices.Delete(l.pending, 0, end), time.Time{}
	if blank {
		return nil
	}
	result, err := l.committer.Commit(ctx, rows.InputOf(piece), "")
	if err == nil {
		l.add(result)
	}
	return err
}

func (l *loader) add(result lakeql.Result) {
	if l.framing != nil {
		l.committed = l.framing.Last
	}
	total := &l.total
	if result.Status != lakeql.NothingToDo {
		total.Status = lakeql.Committed
	}
	total.LoadID, total.WriteStrategy = result.LoadID, result.WriteStrategy
	total.RowsWritten += result.RowsWritten
	total.RowsDeleted += result.RowsDeleted
	total.RowsRejected += result.RowsRejected
	for i, table := range result.Tables {
		if i == len(total.Tables) {
			total.Tables = append(total.Tables, lakeql.TableResult{})
		}
		before := total.Tables[i]
		table.Snapshot, table.FilesWritten, table.BytesWritten = cmp.Or(table.Snapshot, before.Snapshot), table.FilesWritten+before.FilesWritten, table.BytesWritten+before.BytesWritten
		total.Tables[i] = table
	}
	for _, text := range result.Notices {
		l.notice(text)
	}
	if l.OnCommit != nil {
		l.OnCommit(result)
	}
}

func (l *loader) notice(text string) {
	if len(l.total.Notices) < mostNotices && !slices.Contains(l.total.Notices, text) {
		l.total.Notices = append(l.total.Notices, text)
	}
}

// failure says how far the stream got, which is where to start it again.
func (l *loader) failure(err error) error {
	typed := errs.Typed(errs.Public(err))
	if l.committed > 0 {
		typed.Hint = strings.TrimSpace(fmt.Sprintf("The stream is committed up to line %d. %s", l.committed, typed.Hint))
	}
	return typed
}
