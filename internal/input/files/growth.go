package files

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
)

// isUnfinished reports whether a file may still be being written.
func (u *setup) isUnfinished(ctx context.Context, e entry) (bool, error) {
	recent := time.Since(e.modified).Abs() < quietTime
	if e.Size == 0 || recent && e.doubtful && !e.member {
		return true, nil
	}
	if !recent || e.member || !objstore.WrittenInPlace(e.Location) {
		return false, nil
	}
	c, err := u.openContent(ctx, e)
	if err != nil {
		return false, err
	}
	defer func() { _ = c.Close() }()       // nothing was written
	if c.compressed() || !u.isText(e, c) { // their formats show where they end
		return false, nil
	}
	object, err := u.store.Open(ctx, e.Location)
	if err != nil {
		return false, err
	}
	defer func() { _ = object.Close() }() // nothing was written
	return !endsLine(object, e.Size), nil
}

func (u *setup) isText(e entry, c *content) bool {
	first, _ := c.Peek(magicSize) // an error comes again with the next read
	kind, err := u.kindOf(e, first)
	return err == nil && kind <= jsonKind
}

// endsLine reports whether a line ends just before an offset, in UTF-16 too.
func endsLine(text io.ReaderAt, offset int64) bool {
	last := make([]byte, min(offset, 2))
	n, _ := text.ReadAt(last, offset-int64(len(last))) // n tells
	last = bytes.TrimSuffix(last[:n], []byte{0})
	return n == cap(last) && len(last) > 0 && isLineEnd(last[len(last)-1])
}

func isLineEnd(c byte) bool { return c == '\n' || c == '\r' }

// openAsListed opens a local file without what has been added to it since it was listed, so that its
// size in the ledger is that of the bytes that were loaded.
func (u *setup) openAsListed(ctx context.Context, e entry) (io.ReadCloser, error) {
	object, err := u.store.Open(ctx, e.Location)
	if err != nil {
		return nil, err
	}
	if object.Info().Version != e.Version && !endsLine(object, e.Size) {
		return nil, errors.Join(changed(e.name), object.Close())
	}
	return section{io.NewSectionReader(object, 0, e.Size), object}, nil
}

// compare reads a file to tell whether it is the one that was loaded, that and more records, or another.
// The entry of the same or a grown file gets its digest, which holds the load to the bytes that were compared.
func (u *setup) compare(ctx context.Context, e *entry, loaded rows.File) (fileState, error) {
	c, err := u.openContent(ctx, *e)
	if err != nil {
		return 0, err
	}
	defer func() { _ = c.Close() }()                                         // nothing was written
	isText := u.isText(*e, c) && (u.SkipFooter == nil || *u.SkipFooter == 0) // or else its old footer would now be rows
	hash, old := xxh3.New(), lastByte{last: '\n'}
	start := &content{Reader: bufio.NewReader(io.TeeReader(io.LimitReader(c, cmp.Or(loaded.Length, loaded.Size)), hash))}
	skip, err := io.Copy(&old, start.text(u))
	if err != nil {
		return 0, err
	}
	// If the last line had no end and now goes on, a value that was loaded has changed.
	next, _ := c.Peek(2) // an error comes again with the next read
	next = bytes.TrimPrefix(next, []byte{0})
	between := isLineEnd(old.last) || len(next) > 0 && isLineEnd(next[0])
	digest, err := c.digest()
	switch {
	case err != nil:
		return 0, err
	case digest == loaded.Digest:
		e.Digest = digest
		return unchanged, nil
	case digestOf(hash) != loaded.Digest || !between || !isText && skip > 0:
		return rewritten, nil
	}
	e.Digest, e.skip = digest, skip
	return grown, nil
}

// lastByte is a writer that keeps nothing else.
type lastByte struct{ last byte }

func (w *lastByte) Write(p []byte) (int, error) {
	if len(p) > 0 {
		w.last = p[len(p)-1]
	}
	return len(p), nil
}
