package tableread

import (
	"context"
	"sync"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeqlgo/lakeql-go/internal/rows/batch"
	"github.com/lakeqlgo/lakeql-go/internal/rows/keys"
)

// A row group that is read ahead may have so many batches waiting.
const waitingBatches = 24

// siftedGroup is the wanted rows of a row group, on their way. Err is set once batches is closed.
type siftedGroup struct {
	batches chan arrow.RecordBatch
	err     error
}

// siftKeyed emits, in order, the live rows of a file that may have one of a sieve's keys. Those are mostly
// few, so it decodes several row groups at once.
func (r *Reader) siftKeyed(ctx context.Context, file *dataFile, sieve Sieve, deleted *roaring64.Bitmap, emit func(arrow.RecordBatch) error) error {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()
	var ahead []*siftedGroup
	for number := 0; number < len(file.starts) || len(ahead) > 0; {
		if number < len(file.starts) && len(ahead) < max(r.Workers, 1) {
			if group := number; file.wanted(sieve, group) {
				g := &siftedGroup{batches: make(chan arrow.RecordBatch, waitingBatches)}
				running.Go(func() { g.fill(ctx, file, group, sieve, deleted) })
				ahead = append(ahead, g)
			}
			number++
			continue
		}
		for record := range ahead[0].batches {
			if err := emit(record); err != nil {
				return err
			}
		}
		if ahead[0].err != nil {
			return ahead[0].err
		}
		ahead = ahead[1:]
	}
	return nil
}

func (g *siftedGroup) fill(ctx context.Context, file *dataFile, group int, sieve Sieve, deleted *roaring64.Bitmap) {
	defer close(g.batches)
	var encoded keys.Encoded
	g.err = file.readGroup(ctx, group, func(record arrow.RecordBatch, first uint64) error {
		if err := encoded.Encode(sieve.Paths.Values(record.Columns())); err != nil {
			return err
		}
		var kept []int
		for row := range int(record.NumRows()) {
			if sieve.Keys.MayHave(encoded.Key(row)) && !deleted.Contains(first+uint64(row)) {
				kept = append(kept, row)
			}
		}
		if len(kept) == 0 {
			return nil
		}
		if int64(len(kept)) < record.NumRows() {
			record = batch.Take(record, kept)
		}
		select {
		case g.batches <- record:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
}
