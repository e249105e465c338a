package files

import (
	"context"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/input/chunk"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/rows/mapping"
	"github.com/lakeqlgo/lakeql-go/internal/value/infer"
)

// The sample is sampleSize bytes. It goes on, up to a chunk, while keys keep appearing or some column
// has shown no value, since a wrong guess costs two more passes. That of a stream is four times as long.
const (
	sampleSize  = 256 << 10
	sampleFiles = 16
)

func (r *reader) newShape() *infer.Shape {
	return infer.NewShape(r.options.Known, &r.setup.spelling).Mapped(r.options.Mapping)
}

// sample makes the first plan, from the start of the input.
func (r *reader) sample(ctx context.Context) error {
	size := r.sizes.sample
	s := sampler{shape: r.newShape(), least: size, most: max(r.sizes.chunk, size), whole: true}
	if !r.repeatable {
		s.least = min(4*size, s.most)
	}
	for i := 0; i < len(r.entries) && s.whole; i++ {
		if len(r.sampled) == sampleFiles || i > 0 && (s.satisfied() || r.sampled[i-1].isCostly()) {
			s.whole = false
			break
		}
		f, err := r.open(ctx, i, r.fetcher.entry(i))
		if err != nil {
			return err
		}
		r.sampled = append(r.sampled, f)
		if err := s.add(f); err != nil {
			return err
		}
		f.constants.observe(s.shape)
		if err := r.noteColumns(f); err != nil {
			return err
		}
	}
	if r.plan = s.shape.Plan(r.options, s.whole); r.plan.Tentative && r.canInferFully() {
		return r.inferFully(ctx)
	}
	return nil
}

// isCostly reports whether keeping the file open holds much memory, or a large temporary file.
func (f *file) isCostly() bool {
	return f.content.stored.count.Load() > 4<<20 || f.content.compressed() && f.content.unpacker.read > 4<<20
}

func (r *reader) noteColumns(f *file) (err error) {
	names, certain := f.names()
	if !certain || len(names) == 0 {
		return nil
	}
	file := r.entries[f.index].name
	if f.typed == nil {
		names, err = r.options.Mapping.Names(names)
	}
	if err != nil {
		return errs.Hint(errs.Validation("%s: %w", file, err), mapping.CollisionHint)
	}
	r.absent.add(f.index, file, names, f.constants.mapped(r.options.Mapping))
	return nil
}

type sampler struct {
	shape             *infer.Shape
	seen, least, most int
	// growing tells that the last look found new fields, and whole that no record was left out.
	growing, whole bool
}

func (s *sampler) satisfied() bool {
	return s.seen >= s.most || s.seen >= s.least && !s.growing && !s.shape.Waiting()
}

func (s *sampler) add(f *file) error {
	if f.typed != nil {
		s.shape.State(f.typed.Columns())
		return nil
	}
	for pos, size := 0, max(s.least/2, 1); ; size = min(2*size, chunk.Most) {
		head, err := f.text.Peek(size)
		if err != nil {
			return err
		}
		end := len(head.Data)
		if !head.Last {
			end = pos + f.syntax.Cut(head.Data[pos:])
		}
		if end > pos || head.Last {
			if err := s.observe(f, head.Rest(pos, end)); err != nil || head.Last {
				return err
			}
		}
		if size == chunk.Most && end == 0 {
			return chunk.TooLong(head)
		}
		if pos = end; pos > 0 && (s.satisfied() || size >= s.most) {
			s.whole = false
			return nil
		}
	}
}

func (s *sampler) observe(f *file, c *chunk.Chunk) error {
	if err := c.CheckText(); err != nil {
		return err
	}
	before := s.shape.Fields()
	err := f.syntax.Observe(c, s.shape)
	s.seen, s.growing = s.seen+len(c.Data), s.shape.Fields() > before
	return err
}

// inferFully makes the plan for the whole input. Each chunk gets a shape of its own, and they are merged in
// order, so that columns come in the order of their first appearance.
func (r *reader) inferFully(ctx context.Context) error {
	shape, turns := r.newShape(), new(rows.Turns)
	p := &pass{reader: r, ctx: ctx}
	err := p.run(rows.Discard{}, func() rows.Decoder { return &inferrer{worker: worker{pass: p}, whole: shape, turns: turns} })
	if err == nil {
		r.plan = shape.Plan(r.options, true)
	}
	return err
}

type inferrer struct {
	worker
	whole *infer.Shape
	turns *rows.Turns
}

// Decode implements [rows.Decoder].
func (l *inferrer) Decode(ctx context.Context, _ func(rows.Batch) error) error {
	shape := l.pass.newShape()
	err := l.each(ctx, func(part part) error {
		defer part.file.constants.observe(shape) // after the file's own columns
		if part.text == nil {
			shape.State(part.columns)
			return nil
		}
		return part.syntax.Observe(part.text, shape)
	})
	if err != nil {
		return err
	}
	return l.turns.Do(ctx, l.chunk, func() error {
		if l.whole.Merge(shape); l.whole.Err() != nil {
			return errs.Validation("the input's records differ: in all, %v", l.whole.Err())
		}
		return nil
	})
}
