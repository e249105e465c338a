package parquetfile

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/value/convert"
)

// pass deals a file's rows into chunks of about limit bytes: several small row groups, or a part of
// a large one.
type pass struct {
	file    *parquetFile
	emitter *convert.Emitter
	limit   int64
	room    budget

	groups int // how many row groups have been opened
	// rest is what has not been dealt of the last of them.
	rest part
}

// part is some rows of a row group.
type part struct {
	group *group
	turn  int
	last  bool
	// before counts the file's rows that come earlier.
	before, rows int64
}

// next returns the next part if it fits into so many bytes. Whatever comes first in a chunk fits.
func (p *pass) next(ctx context.Context, room int64) (part, bool, error) {
	for p.rest.rows == 0 {
		if p.groups == p.file.reader.NumRowGroups() {
			return part{}, false, nil
		}
		g, err := p.newGroup(ctx, p.groups)
		if err != nil {
			return part{}, false, err
		}
		p.groups++
		p.rest = part{group: g, last: true, before: p.rest.before, rows: g.reader.NumRows()}
	}
	next, rowBytes := p.rest, p.rest.group.rowBytes
	if room < p.limit && next.rows > room/rowBytes {
		return part{}, false, nil
	}
	if most := max(p.limit/rowBytes, 1); next.rows > most+most/4 {
		steps := max(next.rows/((next.rows-1)/most+1)/next.group.step, 1) // a spill has whole steps
		next.rows, next.last = steps*next.group.step, false
	}
	p.rest.turn, p.rest.before, p.rest.rows = next.turn+1, next.before+next.rows, p.rest.rows-next.rows
	return next, true, nil
}

// lookAhead refuses a file for a later row group that is past a limit, before the work on the earlier ones.
func (p *pass) lookAhead(ctx context.Context) error {
	for number := 1; number < p.file.reader.NumRowGroups(); number++ {
		if p.file.reader.RowGroup(number).ByteSize() <= p.room.column/2 {
			continue
		}
		if _, err := p.newGroup(ctx, number); err != nil {
			return err
		}
	}
	return nil
}

// assemblers keeps buffers from one chunk to the next, and from one file to the next.
var assemblers = sync.Pool{New: func() any { return new(assembler) }}

type decoder struct {
	*pass
	parts []part
}

func (d *decoder) Take(ctx context.Context, _ int) error {
	d.parts = d.parts[:0]
	err := d.file.Guard(func() error {
		if d.groups == 0 {
			if err := d.lookAhead(ctx); err != nil {
				return err
			}
		}
		for room := d.limit; room > 0; {
			next, ok, err := d.next(ctx, room)
			if !ok {
				return err
			}
			d.parts = append(d.parts, next)
			if room -= next.rows * next.group.rowBytes; !next.last {
				break
			}
		}
		return nil
	})
	if err == nil && len(d.parts) == 0 {
		return io.EOF
	}
	return err
}

func (d *decoder) Decode(ctx context.Context, emit func(rows.Batch) error) error {
	held := assemblers.Get().(*assembler)
	defer assemblers.Put(held)
	held.reset(len(d.file.tree.leaves))
	for _, next := range d.parts {
		r := partReader{pass: d.pass, part: next, held: held, emit: emit}
		if err := next.group.turns.Do(ctx, next.turn, func() error { return r.read(ctx) }); err != nil {
			return err
		}
		if err := r.flush(); err != nil {
			return err
		}
	}
	return nil
}

type partReader struct {
	*pass
	part
	held     *assembler
	heldRows int
	emit     func(rows.Batch) error
}

// read decodes the part. While another decoder waits for the cursors it holds the rows back, so
// that only the decoding of a large row group is serial. Otherwise it sends each batch on at once.
func (r *partReader) read(ctx context.Context) error {
	if r.turn == 0 {
		if err := r.file.Guard(func() error { return r.group.open(ctx, r.file.Stored, r.room) }); err != nil {
			return cmp.Or(ctx.Err(), err)
		}
	}
	step := r.group.step
	for left := r.rows; left > 0; left -= step {
		n := int(min(step, left))
		if err := r.file.Guard(func() error { return r.group.read(r.held, n) }); err != nil {
			return err
		}
		if r.heldRows += n; r.last || r.held.size() > 2*r.limit {
			if err := r.flush(); err != nil {
				return err
			}
		}
	}
	if r.last {
		return r.file.Guard(r.group.close)
	}
	return nil
}

func (r *partReader) flush() error {
	if r.heldRows == 0 {
		return nil
	}
	columns := make([]arrow.Array, len(r.file.tree.columns))
	err := r.file.Guard(func() error {
		for i, column := range r.file.tree.columns {
			data, err := r.held.build(column, r.heldRows, r.file.tree.leaves)
			if err != nil {
				return fmt.Errorf("row group %d, column %s: %w", r.group.number+1, errs.Quote(column.Name), err)
			}
			columns[i] = array.MakeFromData(data)
		}
		return nil
	})
	if err == nil {
		err = r.emitter.Emit(columns, r.heldRows, r.before, r.emit)
	}
	r.before, r.heldRows = r.before+int64(r.heldRows), 0
	r.held.reset(len(r.file.tree.leaves))
	return err
}
