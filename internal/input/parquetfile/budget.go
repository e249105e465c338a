package parquetfile

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/lakeqlgo/lakeql-go/internal/input/records"
)

const (
	// cursorBytes is about what a column's cursor holds beside its pages, and entryBytes what it holds for each
	// value of a dictionary.
	cursorBytes = 32 << 10
	entryBytes  = 8
)

// budget is the memory for pages. Rows are put together from all columns at once, and each of those holds its
// dictionary and a page. The columns that do not fit are decoded one by one beforehand, into a temporary file.
type budget struct {
	// group is what the open columns of a row group may hold, and column what one may hold for a while.
	group, column int64
}

// plan chooses the columns to spill. It refuses a column that cannot be read even alone.
func (g *group) plan(ctx context.Context, room budget) error {
	var sum int64
	for _, column := range g.columns {
		sum += column.needs
	}
	if sum <= room.group {
		return nil
	}
	err := g.eachLeaf(func(leaf int) error {
		column := &g.columns[leaf]
		pages, entries := largestPages(ctx, column.pages)
		column.needs = pages + entries*entryBytes + cursorBytes
		if pages <= room.column {
			return nil
		}
		return &records.LimitError{
			Reason: fmt.Sprintf("reading its largest page takes %s, and the limit is %s", humanize.IBytes(uint64(pages)), humanize.IBytes(uint64(room.column))),
			Hint:   "The limit is half of Load.Memory: raise that, or write the file with smaller pages or row groups.",
		}
	})
	lightest := make([]*column, len(g.columns))
	for leaf := range lightest {
		lightest[leaf] = &g.columns[leaf]
	}
	slices.SortFunc(lightest, func(a, b *column) int { return cmp.Compare(a.needs, b.needs) })
	for _, column := range lightest {
		room.group -= column.needs
		column.spills = room.group < 0
	}
	g.spills = room.group < 0
	return err
}

// largestPages returns the bytes that a column's reader holds: its dictionary, and its largest page both as it is
// stored and decompressed. It stops at damage, which reading will tell of.
func largestPages(ctx context.Context, pages *io.SectionReader) (bytes, entries int64) {
	var dictionary, data, stored int64
	scanner := newPageScanner(nil)
	for offset := int64(0); offset < pages.Size(); {
		rest := io.NewSectionReader(pages, offset, pages.Size()-offset)
		scanner.buffered.Reset(rest)
		h, err := scanner.header(ctx)
		if err != nil || h.storedSize < 0 {
			break
		}
		if h.entries > 0 {
			dictionary, entries = int64(h.size), int64(h.entries)
		} else {
			data = max(data, int64(h.size))
		}
		stored = max(stored, int64(h.storedSize))
		read, _ := rest.Seek(0, io.SeekCurrent) // a section always knows
		offset += read - int64(scanner.buffered.Buffered()) + int64(h.storedSize)
	}
	return dictionary + data + stored, entries
}
