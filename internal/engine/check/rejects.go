package check

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/lakeqlgo/lakeql-go/internal/base/spill"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// Rejects keeps the skipped rows of one pass in a temporary file. They cannot go to the user at
// once: workers find them out of order, and the pass may be started again. The zero value is empty.
type Rejects struct {
	mu     sync.Mutex
	lines  spill.Buffer
	pieces []piece
}

// piece is the lines of one batch.
type piece struct {
	spill.Piece
	chunk int
}

type rejectLine struct {
	lakeql.BadRow
	Record json.RawMessage `json:"record"`
}

func (r *Rejects) add(in rows.Batch, bad []rows.Bad) error {
	if r == nil {
		return nil
	}
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	encoder.SetEscapeHTML(false)
	for _, b := range bad {
		if err := encoder.Encode(rejectLine{describe(in.Origin, b), in.Origin.Original(b.Row)}); err != nil {
			return fmt.Errorf("writing a rejected row: %w", err)
		}
	}
	kept, err := r.lines.Put(lines.Bytes())
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.pieces = append(r.pieces, piece{kept, in.Chunk})
	return nil
}

// Deliver writes a JSON line for each skipped row to out, in the input's order, and flushes it.
func (r *Rejects) Deliver(out io.Writer) error {
	slices.SortStableFunc(r.pieces, func(a, b piece) int { return cmp.Compare(a.chunk, b.chunk) })
	for _, p := range r.pieces {
		if _, err := io.Copy(out, r.lines.Reader(p.Piece)); err != nil {
			return err
		}
	}
	if flusher, ok := out.(interface{ Flush() error }); ok {
		return flusher.Flush()
	}
	return nil
}

// Close removes the temporary file.
func (r *Rejects) Close() error {
	if r == nil {
		return nil
	}
	return r.lines.Close()
}
