package files

import (
	"cmp"
	"context"
	"io"
	"sync"

	"github.com/lakeqlgo/lakeql-go/internal/input/chunk"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// chunkFiles is how many small files may share a chunk.
const chunkFiles = 1024

// pass is one reading of all the files. Its fields change only in Take, so one worker at a time.
type pass struct {
	*reader
	ctx context.Context
	// start prepares a typed file for its rows to be read. It is nil if only columns are wanted.
	start func(f *file) error

	current *file
	opened  int
	fetcher *fetcher
	opener  opener

	// hashing takes the digests of typed files, which their formats do not read in order.
	hashing sync.WaitGroup
	hashErr error
}

func (p *pass) run(sink rows.Sink, newDecoder func() rows.Decoder) error {
	ctx, cancel := context.WithCancel(p.ctx)
	defer cancel()
	p.ctx, p.fetcher, p.reader.fetcher = ctx, p.reader.fetcher, nil
	if p.fetcher == nil {
		p.fetcher = p.remote.newFetcher(ctx)
	}
	defer context.AfterFunc(ctx, p.fetcher.cancel)()
	err := rows.Pump(ctx, p.options.Workers, sink, newDecoder)
	if err != nil {
		cancel()
	}
	p.hashing.Wait()
	p.fetcher.close()
	p.opener.close()
	if p.current != nil {
		p.current.close()
	}
	p.closeSampled() // they read through the fetcher
	return cmp.Or(err, p.hashErr)
}

// next opens the next entry, or takes over the one that was sampled.
func (p *pass) next() (*file, error) {
	if f := p.takeSampled(p.opened); f != nil {
		return f, nil
	}
	e := p.fetcher.entry(p.opened)
	content, err := p.opener.content(p.ctx, p.reader, p.opened, e)
	if err != nil {
		return nil, err
	}
	return p.readHeader(p.ctx, p.opened, e, content)
}

// part is a chunk's share of one file: some text or the span to read it from, a typed file's
// columns, or a decoder of its rows.
type part struct {
	file    *file
	text    *chunk.Chunk
	span    *span
	syntax  chunk.Syntax
	columns schema.Schema
	decoder rows.Decoder
}

// worker takes chunks. Small text files share one, so that they do not each make a row group.
type worker struct {
	pass   *pass
	chunk  int
	buffer []byte
	parts  []part
	// failure is the error that ended the chunk. Its parts may have an earlier one.
	failure error

	decoder rows.Decoder
	decodes *file
}

// Take implements [rows.Decoder].
func (w *worker) Take(ctx context.Context, number int) error {
	p := w.pass
	w.chunk, w.buffer, w.parts = number, w.buffer[:0], w.parts[:0]
	for more := true; more && len(w.parts) < chunkFiles && len(w.buffer) <= p.sizes.chunk/2; {
		if p.current == nil && p.opened == len(p.entries) {
			break
		}
		var err error
		if more, err = w.takePart(ctx); err != nil {
			if p.opened = len(p.entries); p.current != nil {
				p.current.release()
			}
			p.current, w.failure = nil, err
			return nil
		}
	}
	if len(w.parts) == 0 {
		return io.EOF
	}
	return nil
}

// takePart reports whether the chunk may get more.
func (w *worker) takePart(ctx context.Context) (more bool, err error) {
	p := w.pass
	if p.current == nil {
		if p.current, err = p.next(); err != nil {
			return false, err
		}
		p.opened++
		if err := p.noteColumns(p.current); err != nil {
			return false, err
		}
	}
	f := p.current
	switch {
	case f.typed == nil:
		return w.takeText(ctx, f)
	case p.start == nil:
		w.add(part{file: f, columns: f.typed.Columns()})
		p.finish(f)
		return false, nil
	case len(w.parts) > 0:
		return false, nil
	}
	return w.takeTyped(ctx, f)
}

func (w *worker) add(part part) {
	part.file.users.Add(1)
	w.parts = append(w.parts, part)
}

func (w *worker) takeText(ctx context.Context, f *file) (more bool, err error) {
	p := w.pass
	if f.spans == nil && len(w.parts) == 0 {
		f.startSpans(p.entries[f.index], p.sizes.chunk)
	}
	if f.spans != nil {
		w.takeSpan(f)
		return false, nil
	}
	f.content.stored.ctx = ctx
	var text *chunk.Chunk
	if w.buffer, text, err = f.text.Next(w.buffer, p.sizes.chunk, f.syntax.Cut); err != nil {
		return false, err
	}
	f.parts++
	w.parts = append(w.parts, part{file: f, text: text, syntax: f.syntax})
	if p.report(f, f.content.stored.count.Load()); !text.Last {
		return false, nil
	}
	if err := p.record(f.index, f.content); err != nil {
		return false, err
	}
	p.finish(f)
	return true, nil
}

func (w *worker) takeSpan(f *file) {
	p := w.pass
	claim := f.spans.claim(p.sizes.chunk, p.options.Workers)
	f.parts++
	w.add(part{file: f, span: claim, syntax: f.syntax})
	if p.report(f, f.spans.next); claim.last {
		p.finish(f)
	}
}

func (w *worker) takeTyped(ctx context.Context, f *file) (more bool, err error) {
	p := w.pass
	if f.decoders == nil {
		if err := p.start(f); err != nil {
			return false, err
		}
		p.hash(f)
	}
	if w.decodes != f {
		w.decoder, w.decodes = f.decoders(), f
	}
	err = w.decoder.Take(ctx, f.parts)
	if err == io.EOF { //nolint:errorlint // a wrapped EOF is a cut-off input
		p.finish(f)
		return true, nil
	}
	if err == nil {
		f.parts++
		w.add(part{file: f, decoder: w.decoder})
		p.report(f, min(f.scanned.Load(), p.entries[f.index].Size))
	}
	return false, err
}

// hash takes a typed file's digest in the background, one file at a time.
func (p *pass) hash(f *file) {
	p.hashing.Wait()
	f.users.Add(1)
	f.content.stored.ctx = p.ctx
	p.hashing.Go(func() {
		defer f.release()
		if err := p.record(f.index, f.content); p.hashErr == nil {
			p.hashErr = err
		}
	})
}

// report tells of progress in a file, but for what an earlier pass has told.
func (p *pass) report(f *file, bytes int64) {
	if more := bytes - p.reported[f.index]; more > 0 && p.start != nil {
		p.reported[f.index] = bytes
		p.options.Progress(more)
	}
}

func (p *pass) finish(f *file) {
	p.report(f, p.entries[f.index].Size)
	f.release()
	p.current = nil
}

// each calls do with the chunk's parts, until one fails.
func (w *worker) each(ctx context.Context, do func(part) error) (err error) {
	for i, part := range w.parts {
		uses := part.text == nil
		if err == nil && part.span != nil {
			part.text, err = w.readSpan(ctx, part.file, part.span)
		}
		if err == nil && part.text != nil {
			err = part.text.CheckText()
		}
		if err == nil {
			err = do(part)
		}
		if uses {
			part.file.release()
		}
		w.parts[i].file = nil
	}
	return cmp.Or(err, w.failure)
}
