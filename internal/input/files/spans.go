package files

import (
	"context"
	"io"

	"github.com/lakeqlgo/lakeql-go/internal/input/chunk"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// spans is the rest of a plain local text, which all workers read at once: copying it from the page
// cache is up to an eighth of a load's work. Only the digest and the cuts between records take turns.
type spans struct {
	object storage.Object
	// next is the first byte that no worker has claimed.
	next    int64
	claimed int
	joining rows.Turns
}

// span is one worker's claim.
type span struct {
	number int
	offset int64
	size   int
	last   bool
}

// startSpans gives f its spans, if the text goes on with the stored bytes as they are, and is too long
// to share a chunk.
func (f *file) startSpans(e entry, chunkSize int) {
	c := f.content
	object, ok := c.stored.ReadCloser.(storage.Object)
	if !ok || e.once || !objstore.IsLocal(e.Location) || !f.verbatim || c.buffered() > 0 || f.text.Ahead() > chunkSize {
		return
	}
	if read := c.stored.count.Load(); object.Info().Size-read > int64(chunkSize) {
		f.spans, c.stored.err = &spans{object: object, next: read}, io.EOF
	}
}

// claim returns the next span. Spans shrink towards the end, so that the workers finish together.
func (s *spans) claim(chunkSize, workers int) *span {
	left, most := s.object.Info().Size-s.next, int64(chunkSize-chunk.Lead(chunkSize))
	size := min(most, left, max(left/int64(2*max(workers, 1)), most/8+1))
	claim := &span{number: s.claimed, offset: s.next, size: int(size), last: size == left}
	s.next, s.claimed = s.next+size, s.claimed+1
	return claim
}

// readSpan returns the records that end in a span.
func (w *worker) readSpan(ctx context.Context, f *file, claim *span) (text *chunk.Chunk, err error) {
	p, object := w.pass, f.spans.object
	block := f.text.NewBlock(w.buffer, chunk.Lead(p.sizes.chunk), claim.size)
	w.buffer = block.Buffer
	hashed := 0
	hash := func(end int) {
		_, _ = f.content.hash.Write(block.Data()[hashed:end]) // a hash takes everything
		hashed = end
	}
	err = block.Fill(io.NewSectionReader(object, claim.offset, int64(claim.size)), func(size int) {
		if f.spans.joining.Due(claim.number) {
			hash(size)
		}
	})
	grown := false
	if claim.last {
		n, _ := object.ReadAt(make([]byte, 1), claim.offset+int64(claim.size)) // the end of the file is an error
		grown = n > 0
	}
	if grown || err == io.ErrUnexpectedEOF { //nolint:errorlint // as Fill has it
		return nil, changed(p.entries[f.index].name)
	} else if err != nil {
		return nil, err
	}
	err = f.spans.joining.Do(ctx, claim.number, func() (err error) {
		hash(claim.size)
		if text, err = f.text.Join(block, claim.last, f.syntax.Cut); err != nil || !claim.last {
			return err
		}
		return p.record(f.index, f.content)
	})
	return text, err
}
