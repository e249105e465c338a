package txload

import (
	"context"
	"slices"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/base/spill"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// heldInMemory is how many bytes of held batches need no file.
const heldInMemory = 4 << 20

// held is batches that wait here, in place of a pending table, and go straight into their tables in the
// transaction. The server then writes each row once.
type held struct {
	buffer  spill.Buffer
	batches []spill.Piece
	size    int64
}

// hold returns where the plan's batches wait, or nil if they need a pending table.
func (w *write) hold() *held {
	indirect := func(change driver.Change) bool { return !w.takesBatches(change.Table.(*table), change) }
	if w.MostHeld == 0 || !w.Ordered || slices.ContainsFunc(w.plan.Changes, indirect) {
		return nil
	}
	return &held{buffer: spill.Buffer{Room: heldInMemory}}
}

// takesBatches reports whether a change has no use for a pending table, and t takes rows just as one would.
func (w *write) takesBatches(t *table, change driver.Change) bool {
	joins := change.Remove != driver.RemoveNothing && change.Remove != driver.RemoveAll
	if joins || !change.Add || change.NewSchema || change.ResetSchema || !t.shape.HasLog || t.shape.InPlace {
		return false
	}
	if len(t.shape.Columns) != len(w.plan.Columns) {
		return false
	}
	for i, c := range t.shape.Columns {
		if f := w.plan.Columns[i]; c.Name != f.Name || c.Native != w.Dialect.Type(f.Type) || c.Computed {
			return false
		}
	}
	return true
}

// add reports false if there is no room for the batch, within most bytes or in the temporary folder.
func (h *held) add(batch []byte, most int64) bool {
	if h.size+int64(len(batch)) > most {
		return false
	}
	piece, err := h.buffer.Put(batch)
	if err != nil {
		return false
	}
	h.batches, h.size = append(h.batches, piece), h.size+int64(len(batch))
	return true
}

func (h *held) each(visit func(batch []byte) error) error {
	var scratch []byte
	for _, piece := range h.batches {
		batch, err := h.buffer.Get(piece, &scratch)
		if err != nil {
			return err
		}
		if err := visit(batch); err != nil {
			return err
		}
	}
	return nil
}

func (h *held) close() {
	if h != nil {
		_ = h.buffer.Close() // its file is only scratch
	}
}

// release moves the held batches to a pending table after all.
func (w *write) release(ctx context.Context) error {
	waiting := w.held
	defer waiting.close()
	w.held = nil
	return waiting.each(func(batch []byte) error { return w.send(ctx, batch, 0) })
}

// sendHeld adds the held rows to a table, in its transaction.
func (w *write) sendHeld(ctx context.Context, t *table) error {
	var taken int64
	err := w.held.each(func(batch []byte) error {
		count, err := t.log.Conn.Exec(ctx, w.Dialect.Send(t.name, batch))
		taken += count
		return err
	})
	if err == nil && taken != w.Sent() {
		return errs.New(lakeql.ErrQuery, "%s took %d rows of the %d that were sent", t.name, taken, w.Sent())
	}
	return err
}
