package files

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/input/records"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/value/infer"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// reader implements [rows.FileReader].
type reader struct {
	setup   *setup
	options rows.Options
	entries []entry
	// reported is how many bytes of each entry Options.Progress has been told of.
	reported   []int64
	repeatable bool
	sizes      sizes

	plan *infer.Plan
	// sampled holds the first files, which stay open for the first pass.
	sampled []*file
	// fetcher is the sample's, until a pass takes it over.
	fetcher *fetcher
	remote  *remote
	absent  absences
	units   records.Units
	spools  []io.Closer
	// read means that a pass has sent every row.
	read bool
}

// sizes are those of a chunk, and of the shortest sample.
type sizes struct{ chunk, sample int }

func sizesFor(options rows.Options) sizes { return sizes{int(records.ChunkBytes(options)), sampleSize} }

func newReader(ctx context.Context, u *setup, entries []entry, options rows.Options, sizes sizes) (rows.Reader, error) {
	r := &reader{setup: u, options: options, entries: slices.Clone(entries), reported: make([]int64, len(entries)), sizes: sizes}
	r.remote = newRemote(u.store, r.entries, options.Memory)
	if options.Spool {
		r.remote.kept = new(kept)
	}
	r.fetcher = r.remote.newFetcher(ctx)
	err := r.spoolStreams(ctx)
	if err == nil {
		err = r.sample(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// spoolStreams copies streams to temporary files, if the load asks for that.
func (r *reader) spoolStreams(ctx context.Context) error {
	r.repeatable = true
	for i, e := range r.entries {
		if !e.once {
			continue
		}
		if r.repeatable = r.options.Spool; !r.repeatable {
			return nil
		}
		stream, err := e.open()
		if err != nil {
			return err
		}
		copied, err := spool(&stored{ReadCloser: stream, ctx: ctx, isStream: true})
		if err != nil {
			return errors.Join(err, stream.Close())
		}
		r.spools = append(r.spools, copied)
		r.entries[i].open, r.entries[i].once = copied.reopen, false
		if err := stream.Close(); err != nil {
			return err
		}
	}
	return nil
}

// Columns implements [rows.Reader].
func (r *reader) Columns() schema.Schema { return r.plan.Columns }

// Absent implements [rows.Reader].
func (r *reader) Absent(target schema.Schema) []rows.Absence { return r.absent.of(target) }

// Headings implements [rows.FileReader].
func (r *reader) Headings() (headings []rows.Heading, complete bool) {
	for _, w := range r.absent.inOrder() {
		headings = append(headings, w.Heading)
	}
	return headings, r.read
}

// errInferFully ends a pass at a value that the sample did not foresee.
var errInferFully = errors.New("the whole input must be looked at")

// Read implements [rows.Reader].
func (r *reader) Read(ctx context.Context, target schema.Schema, sink rows.Sink) error {
	rule, err := r.plan.Rule(target)
	switch {
	case err == nil:
		rule.Mapping = r.options.Mapping
		r.plan.AwaitBlanks(rule, target)
		err = r.load(ctx, target, rule, sink)
	case r.canInferFully(): // a later row may settle what reads two ways
		err = errInferFully
	}
	r.read = err == nil
	if !errors.Is(err, errInferFully) {
		return err
	}
	if err := r.inferFully(ctx); err != nil {
		return err
	}
	return rows.ErrWidened
}

func (r *reader) canInferFully() bool { return r.repeatable && !r.plan.Whole }

// takeSampled hands over the entry at index if it was sampled, and is otherwise nil.
func (r *reader) takeSampled(index int) *file {
	if index >= len(r.sampled) {
		return nil
	}
	f := r.sampled[index]
	r.sampled[index] = nil
	return f
}

// Digest implements [rows.Reader]. It is that of the files' digests, in order.
func (r *reader) Digest(ctx context.Context) (string, error) {
	hash, fetcher := xxh3.New(), r.remote.newFetcher(ctx)
	fetcher.skips = func(e *entry) bool { return e.Digest != "" }
	defer fetcher.close()
	for i := range r.entries {
		if r.entries[i].Digest == "" {
			if err := r.digestEntry(ctx, i, fetcher); err != nil {
				return "", err
			}
		}
		_, _ = io.WriteString(hash, r.entries[i].Digest) // a hash takes everything
	}
	return digestOf(hash), nil
}

func (r *reader) digestEntry(ctx context.Context, index int, fetcher *fetcher) error {
	if r.entries[index].once {
		if f := r.takeSampled(index); f != nil {
			defer f.close()
			f.content.stored.ctx = ctx
			return r.record(index, f.content)
		}
	}
	content, err := r.setup.openContent(ctx, fetcher.entry(index))
	if err != nil {
		return err
	}
	return errors.Join(r.record(index, content), content.Close())
}

// record reads the rest of an entry, and keeps its digest. A load's id, its types and its rows must
// all be those of the same bytes.
func (r *reader) record(index int, content *content) error {
	digest, err := content.digest()
	if err != nil {
		return err
	}
	e := &r.entries[index]
	if e.Digest != "" && e.Digest != digest {
		return changed(e.name)
	}
	e.Digest = digest
	if content.compressed() {
		e.Length = content.unpacker.read
	}
	if !objstore.IsLocal(e.Location) && content.stored.count.Load() != e.Size {
		return changed(e.name)
	}
	return nil
}

func changed(name string) error {
	return errs.Hint(errs.Validation("%s changed while it was being read", name), "Load it once it is complete.")
}

func (r *reader) closeSampled() {
	for _, f := range r.sampled {
		if f != nil {
			f.close()
		}
	}
	r.sampled = nil
}

// Close implements [rows.Reader].
func (r *reader) Close() (err error) {
	r.closeSampled()
	if r.fetcher != nil {
		r.fetcher.close()
	}
	err = r.remote.kept.close()
	for _, copied := range r.spools {
		err = errors.Join(err, copied.Close())
	}
	r.spools = nil
	return err
}
