package check

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// Rejects keeps the skipped rows of one pass in a temporary file. They cannot go to the user at
// once: workers find them out of order, and the pass may be started again. The zero value is empty.
type Rejects struct {
	mu     sync.Mutex
	file   *os.File
	size   int64
	pieces []piece
}

// piece is the lines of one batch.
type piece struct {
	chunk          int
	offset, length int64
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
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.file == nil {
		var err error
		if r.file, err = os.CreateTemp("", "lakeql-rejects-"); err != nil {
			return err
		}
	}
	length, err := lines.WriteTo(r.file)
	r.pieces = append(r.pieces, piece{in.Chunk, r.size, length})
	r.size += length
	return err
}

// Deliver writes a JSON line for each skipped row to out, in the input's order, and flushes it.
func (r *Rejects) Deliver(out io.Writer) error {
	slices.SortStableFunc(r.pieces, func(a, b piece) int { return cmp.Compare(a.chunk, b.chunk) })
	for _, p := range r.pieces {
		if _, err := io.Copy(out, io.NewSectionReader(r.file, p.offset, p.length)); err != nil {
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
	if r == nil || r.file == nil {
		return nil
	}
	return errors.Join(r.file.Close(), os.Remove(r.file.Name()))
}
