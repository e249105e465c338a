package parquetfile

import (
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/parquet/file"

	"github.com/lakeqlgo/lakeql-go/internal/input/records"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
)

// stageSize is how many values are decoded at a time: few enough for the first-level cache.
const stageSize = 1024

// mostBuffered is the most bytes that one column may take in a batch. Batches are sized to take a
// thousandth of that, so only rows far past the limit of their size get there.
const mostBuffered = 1 << 30

// leastElementBytes is what an element of a list counts for in its row's size: the bytes of its levels.
const leastElementBytes = 4

var (
	errShort    = errors.New("it has fewer values than its row group has rows")
	errLong     = errors.New("it has more values than its row group has rows")
	errTooLarge = &records.LimitError{Reason: fmt.Sprintf("it has a row that is larger than the limit of %d MiB", rows.MaxRowBytes>>20)}
)

// buffer gathers some rows of a leaf column. It is reused from batch to batch.
type buffer struct {
	defs, reps []int16
	// data holds the values that are not null, and offsets where each starts and the last one ends.
	data    []byte
	offsets []int32
	// levels counts values and nulls together, and values those that are not null.
	levels, values int
}

func (b *buffer) reset() {
	*b = buffer{defs: b.defs[:0], reps: b.reps[:0], data: b.data[:0], offsets: append(b.offsets[:0], 0)}
}

func (b *buffer) size() int64 {
	return int64(len(b.data) + 2*len(b.defs) + 2*len(b.reps) + 4*len(b.offsets))
}

// cursor is a place in one column of a row group.
type cursor interface {
	// read adds the next n rows to a buffer.
	read(to *buffer, n int) error
	// close releases the column's pages, and fails if values are left.
	close() error
}

type pageReader[T any] interface {
	file.ColumnChunkReader
	ReadBatchInPage(size int64, values []T, defs, reps []int16) (levels int64, valueCount int, err error)
}

type typedCursor[T any] struct {
	pages          pageReader[T]
	add            func(*buffer, []T) error
	maxDef, maxRep int16

	// values, defs and reps are what has been decoded and not yet read. They are parts of stage.
	values     []T
	defs, reps []int16
	stage      struct {
		values     [stageSize]T
		defs, reps [stageSize]int16
	}
}

func cursorFor[T any](add func(*buffer, []T) error) func(file.ColumnChunkReader) cursor {
	return func(pages file.ColumnChunkReader) cursor {
		column := pages.Descriptor()
		return &typedCursor[T]{
			pages: pages.(pageReader[T]), add: add,
			maxDef: column.MaxDefinitionLevel(), maxRep: column.MaxRepetitionLevel(),
		}
	}
}

// decode fills the stage with up to n levels, and leaves it empty at the column's end.
func (c *typedCursor[T]) decode(n int) error {
	// The library takes a page without values for the end, so a few more are tried.
	const mostEmptyPages = 64
	for range mostEmptyPages {
		levels, values, err := c.pages.ReadBatchInPage(int64(n), c.stage.values[:], c.stage.defs[:], c.stage.reps[:])
		c.values, c.defs, c.reps = c.stage.values[:values], c.stage.defs[:levels], c.stage.reps[:levels]
		if err != nil || levels > 0 {
			return err
		}
	}
	return nil
}

func (c *typedCursor[T]) read(to *buffer, n int) error {
	if c.maxRep > 0 {
		return c.readRepeated(to, n)
	}
	for n > 0 {
		if err := c.decode(min(n, stageSize)); err != nil {
			return err
		}
		if len(c.defs) == 0 {
			return errShort
		}
		n -= len(c.defs)
		if err := c.move(to, len(c.defs), len(c.values)); err != nil {
			return err
		}
	}
	return nil
}

// readRepeated reads up to the level that starts the row after the n wanted.
func (c *typedCursor[T]) readRepeated(to *buffer, n int) error {
	for rowBytes := 0; ; { // which lacks the row's first levels
		if len(c.defs) == 0 {
			if err := c.decode(stageSize); err != nil {
				return err
			}
			if len(c.defs) == 0 && n > 0 {
				return errShort
			} else if len(c.defs) == 0 {
				return nil
			}
		}
		levels, values, wanted, before := 0, 0, n, len(to.data)
		for ; levels < len(c.reps) && (n > 0 || c.reps[levels] > 0); levels++ {
			if c.reps[levels] == 0 {
				n--
			}
			if c.defs[levels] == c.maxDef {
				values++
			}
		}
		if err := c.move(to, levels, values); err != nil || len(c.defs) > 0 {
			return err
		}
		rowBytes += max(len(to.data)-before, leastElementBytes*levels)
		if n < wanted {
			rowBytes = 0
		}
		if rowBytes > rows.MaxRowBytes {
			return errTooLarge
		}
	}
}

func (c *typedCursor[T]) move(to *buffer, levels, values int) error {
	if values > len(c.values) {
		return errShort
	}
	if c.maxDef > 0 {
		to.defs = append(to.defs, c.defs[:levels]...)
	}
	if c.maxRep > 0 {
		to.reps = append(to.reps, c.reps[:levels]...)
	}
	to.levels, to.values = to.levels+levels, to.values+values
	err := c.add(to, c.values[:values])
	c.values, c.defs, c.reps = c.values[values:], c.defs[levels:], c.reps[levels:]
	if err == nil && to.size() > mostBuffered {
		return errTooLarge
	}
	return err
}

func (c *typedCursor[T]) close() error {
	var err error
	if len(c.defs) > 0 || c.pages.HasNext() {
		err = errLong
	}
	return errors.Join(err, c.pages.Close())
}
