package files

import (
	"context"
	"fmt"
	"sync"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/input/chunk"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/value/cell"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// load is the pass that sends the rows.
func (r *reader) load(ctx context.Context, target schema.Schema, rule *cell.Rule, sink rows.Sink) error {
	p := &pass{reader: r, ctx: ctx, start: func(f *file) error {
		if r.canInferFully() && !r.plan.Foresees(f.typed.Columns()) {
			return errInferFully
		}
		if !r.repeatable && !r.plan.Foresees(f.typed.Columns()) {
			return errs.Hint(errs.Validation("%s: its columns differ from those of the input before it", r.entries[f.index].name),
				"A pipe cannot be read again: load it apart from other files.")
		}
		f.decoders = f.typed.Decoders(target)
		return nil
	}}
	if err := p.run(sink, func() rows.Decoder { return &loader{worker: worker{pass: p}, target: target, rule: rule} }); err != nil {
		return err
	}
	return r.checkKin()
}

type loader struct {
	worker
	target schema.Schema
	rule   *cell.Rule
	out    *chunk.Output
}

// Decode implements [rows.Decoder].
func (l *loader) Decode(ctx context.Context, emit func(rows.Batch) error) error {
	return l.each(ctx, func(part part) error {
		emit, err := l.filling(part.file, emit)
		if err != nil {
			return err
		}
		if part.text == nil {
			return part.decoder.Decode(ctx, emit)
		}
		if l.out == nil {
			l.out = chunk.NewOutput(l.target, l.rule)
			l.out.Unforeseen, l.out.Notice = l.pass.unforeseen, l.pass.options.Notice
		}
		l.out.Emit = l.withLacks(part.file, emit)
		if err := part.syntax.Decode(part.text, l.out); err != nil {
			return err
		}
		if part.file.header == nil {
			l.noteKeys(part)
		}
		return nil
	})
}

// keyed is which columns a JSON file has. That is known once all its parts are decoded.
type keyed struct {
	mu             sync.Mutex
	has            []bool
	decoded, parts int
	filled         bool
}

func (l *loader) noteKeys(part part) {
	k := &part.file.keyed
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.has == nil {
		k.has = make([]bool, len(l.target))
	}
	k.filled = l.out.Record.Keyed(k.has) || k.filled
	if k.decoded++; part.text.Last {
		k.parts = part.file.parts
	}
	if k.decoded != k.parts || !k.filled {
		return
	}
	var names []string
	for i, column := range l.target {
		if k.has[i] {
			names = append(names, column.Name)
		}
	}
	l.pass.absent.add(part.file.index, part.text.File, names, part.file.constants.mapped(l.rule.Mapping))
}

// unforeseen is [chunk.Output.Unforeseen].
func (r *reader) unforeseen(file string, line int64, misfit *cell.Misfit) error {
	place := fmt.Sprintf("%s:%d: column %s", file, line, errs.Quote(misfit.Column))
	switch {
	case r.canInferFully():
		return errInferFully
	case r.plan.Whole, misfit.Cause == cell.WrongConvention:
		return nil
	case misfit.Cause == cell.NewField:
		return errs.Hint(errs.Validation("%s was not in the start of the stream, which cannot be read again", place),
			"Use Load.Evolve, which keeps a copy of the stream; or name it with Load.Types %s=TYPE.", misfit.Column)
	}
	return errs.Hint(errs.Validation("%s: %s, and a stream cannot be read again", place, misfit.Reason),
		"Use Load.Evolve, which keeps a copy of the stream; or give the column its type with Load.Types %s=TYPE.", misfit.Column)
}
