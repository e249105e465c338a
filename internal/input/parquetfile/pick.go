package parquetfile

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
)

// Pick is Next for just some rows, given by their rising positions in the row group. The rows from
// position next on have not been passed yet.
func (g *Rows) Pick(next uint32, rows []uint32) error {
	g.held.scratch, g.held.used = nil, 0
	var passed buffer
	for i, leaf := range g.leaves {
		to := &g.held.buffers[leaf]
		to.data, to.offsets = make([]byte, 0, len(to.data)+len(to.data)/32), make([]int32, 0, len(to.offsets))
		to.reset()
		column := picker{cursor: g.cursors[i], passed: &passed, step: stageSize}
		if g.file.tree.leaves[leaf].width == 0 {
			column.step = 16 // the values may be large
		}
		if err := column.pick(to, next, rows); err != nil {
			return fmt.Errorf("column %s: %w", errs.Quote(g.file.tree.source.Column(leaf).Path()), err)
		}
	}
	return nil
}

// picker is a cursor that can pass over rows. Those that it has to decode go through passed, step at a time.
type picker struct {
	cursor
	passed *buffer
	step   int
}

func (c picker) pick(to *buffer, next uint32, rows []uint32) error {
	for len(rows) > 0 {
		run := 1
		for run < len(rows) && rows[run] == rows[0]+uint32(run) {
			run++
		}
		if err := c.skip(int(rows[0] - next)); err != nil {
			return err
		}
		if err := c.read(to, run); err != nil {
			return err
		}
		next, rows = rows[0]+uint32(run), rows[run:]
	}
	return nil
}

func (c picker) skip(n int) (err error) {
	if flat, ok := c.cursor.(*flatCursor); ok {
		n, err = flat.skip(n)
	}
	for ; n > 0 && err == nil; n -= c.step {
		c.passed.reset()
		err = c.read(c.passed, min(n, c.step))
	}
	return err
}

// skip passes over n rows without copying a value, and returns how many are left for the library's cursor.
func (c *flatCursor) skip(n int) (left int, err error) {
	for n > 0 && c.other == nil && err == nil {
		if c.left == 0 {
			err = c.nextPage()
			if errors.Is(err, errOtherEncoding) {
				err = c.handOver()
			}
			continue
		}
		rows := min(n, c.left)
		n, c.left, c.rows = n-rows, c.left-rows, c.rows+rows
		if c.left > 0 {
			err = c.skipInPage(rows)
		}
	}
	return n, err
}

func (c *flatCursor) skipInPage(rows int) (err error) {
	count := rows
	if c.optional {
		count, err = c.defs.skip(rows)
	}
	if err != nil || count > rows {
		return cmp.Or(err, errLevels)
	}
	if c.indexed {
		_, err = c.indices.skip(count)
		return err
	}
	c.plain, err = c.values.skipPlain(c.plain, count)
	return err
}

// skip passes over n values. If they are one bit wide, it returns their sum.
func (h *hybrid) skip(n int) (sum int, err error) {
	for n > 0 {
		if h.left == 0 {
			if err := h.nextRun(); err != nil {
				return 0, err
			}
		}
		run := min(n, h.left)
		switch {
		case h.packed == nil:
			sum += run * int(h.value)
		case h.width == 1:
			sum += bitutil.CountSetBits(h.packed, int(h.bit), run)
		}
		h.bit, h.left, n = h.bit+uint(run)*h.width, h.left-run, n-run
	}
	return sum, nil
}

func (*fixedValues[T]) skipPlain(data []byte, n int) ([]byte, error) {
	size := n * int(unsafe.Sizeof(T(0)))
	if size > len(data) {
		return nil, errCutPage
	}
	return data[size:], nil
}

func (*variableValues) skipPlain(data []byte, n int) ([]byte, error) {
	end := 0
	for range n {
		if end+4 > len(data) {
			return nil, errCutPage
		}
		end += 4 + int(binary.LittleEndian.Uint32(data[end:]))
	}
	if end > len(data) {
		return nil, errCutPage
	}
	return data[end:], nil
}
