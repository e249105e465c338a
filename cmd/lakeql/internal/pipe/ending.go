package pipe

import (
	"bytes"
	"context"
	"errors"
	"io"
	"regexp"
	"time"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
)

const (
	// After Stop, what is still in the pipe is read until it has been quiet, but not for long.
	quiet, mostDrain = 100 * time.Millisecond, 2 * time.Second
	// A quoted cell may stay open over a line end for this many intervals, and at least this long.
	openIntervals, leastOpen = 3, 2 * time.Second
	// oneWrite is the size below which a program writes its output all at once, or not at all.
	oneWrite = 4 << 10
)

// ErrStopped ends a text whose writer was told to stop. Its whole records are loaded, with no error.
var ErrStopped = errors.New("the stream was stopped")

func (l *loader) stopping() bool {
	select {
	case <-l.Stop:
		return true
	default:
		return false
	}
}

// stop ends the reading, and commits all that has been read.
func (l *loader) stop(ctx context.Context) error {
	for deadline, draining := time.After(mostDrain), true; draining && !l.intake.pressing(); {
		select {
		case <-l.intake.arrived:
		case <-time.After(quiet):
			draining = false
		case <-deadline:
			draining = false
		}
	}
	l.intake.halted.Store(true)
	for { // a read that is under way may bring more during the commit
		if ended := l.take(); ended != nil {
			return l.finish(ctx, ended)
		}
		if err := l.commit(ctx, false); err != nil {
			return err
		}
		time.Sleep(quiet)
		if l.intake.idle() {
			return l.finish(ctx, ErrStopped)
		}
	}
}

// finish commits the rest of a stream that has ended. It returns nil only if nothing is left out.
func (l *loader) finish(ctx context.Context, ended error) error {
	// A wrapped EOF is a cut-off input. A signal may have ended the writer too, in the middle of a record.
	atEOF := ended == io.EOF //nolint:errorlint // see above
	stopped := errors.Is(ended, ErrStopped) || atEOF && l.stopping()
	if atEOF && !stopped && l.endsWell() {
		return l.commit(ctx, true)
	}
	if err := l.commit(ctx, false); err != nil {
		return err
	}
	rest := bytes.TrimSpace(l.pending)
	switch {
	case !atEOF && !stopped:
		return ended
	case len(rest) == 0, l.framing == nil && endsLine(l.pending) && !l.inQuotes(): // no more than a header
		return nil
	case stopped:
		return errs.Hint(errs.Validation("the stream was stopped inside a record, and this was read and not loaded: %s", l.cite(rest)),
			"Send the lines after that again.")
	case l.framing != nil && !l.framing.Delimited:
		return l.commit(ctx, true) // JSON shows by itself whether it is whole
	}
	return errs.Hint(errs.Validation("the stream's last line has no line end, so it may be cut off: %s", l.cite(rest)),
		"End that line, or let lakeql run the program that writes it, with --exec 'COMMAND'.")
}

// cite shows text that was not loaded.
func (l *loader) cite(text []byte) string {
	if l.omits {
		return "text that is not shown, as it may have columns that are left out"
	}
	return errs.Quote(string(text))
}

// endsWell reports whether the end of the text is surely the end of its last record.
func (l *loader) endsWell() bool {
	return l.Whole || endsLine(l.pending) || l.framing == nil && len(l.pending) < oneWrite
}

func endsLine(text []byte) bool {
	return bytes.HasSuffix(text, []byte("\n")) || bytes.HasSuffix(text, []byte("\r"))
}

var openCell = regexp.MustCompile(`(^|[\r\n,;|\t]) *"([^"]|"")*[\r\n]([^"]|"")*$`)

// inQuotes reports whether the text after the last whole record has a quote that is open over a line end.
func (l *loader) inQuotes() bool {
	if l.framing == nil {
		return bytes.Count(l.pending, []byte(`"`))%2 == 1 && openCell.Match(l.pending)
	}
	_, after, _ := bytes.Cut(l.pending, []byte(`"`))
	return l.framing.Delimited && bytes.ContainsAny(bytes.TrimSuffix(after, []byte("\r")), "\r\n")
}

// checkQuotes fails the stream if one quote has held up its commits for too long.
func (l *loader) checkQuotes(taken time.Time) error {
	patience := max(openIntervals*l.Every, leastOpen)
	switch {
	case !l.inQuotes():
		l.openSince = time.Time{}
	case l.openSince.IsZero():
		l.openSince = taken
	case taken.Sub(l.openSince) >= patience:
		return errs.Hint(errs.Validation("a quote has not been closed for %s, in the record that starts with %s", patience, l.cite(l.pending)),
			"Close the quote, or double it inside a quoted cell, and send the lines from that record on again.")
	}
	return nil
}
