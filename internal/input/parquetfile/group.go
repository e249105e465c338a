package parquetfile

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/input/records"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/value/convert"
)

// group is a row group. One that is too large for a chunk is read in parts, by decoders that take
// turns at its cursors.
type group struct {
	file   *Reader
	number int
	reader *file.RowGroupReader
	// rowBytes is about how many bytes a row takes once it is decoded.
	rowBytes int64
	// step is how many rows are decoded at a time.
	step    int64
	columns []column
	// spills tells whether any column does.
	spills bool
	spill  *records.Spill

	turns   rows.Turns
	cursors []cursor
}

// column is a leaf column of a row group.
type column struct {
	pages        *io.SectionReader
	hasChecksums bool
	// needs is about the most bytes that its cursor holds. If it spills, it is decoded before the others.
	needs  int64
	spills bool
}

// newGroup reads a row group's metadata, and the header of each column's first page.
func (p *pass) newGroup(ctx context.Context, number int) (*group, error) {
	f := p.file.Reader
	g := &group{file: f, number: number, reader: f.reader.RowGroup(number), columns: make([]column, len(f.tree.leaves))}
	if g.reader.NumRows() < 0 || g.reader.NumColumns() != len(f.tree.leaves) {
		return nil, fmt.Errorf("row group %d does not match the schema", number+1)
	}
	if g.reader.NumRows() == 0 {
		return g, nil
	}
	var size float64
	err := g.eachLeaf(func(leaf int) error {
		bytes, err := g.survey(ctx, leaf)
		size += bytes
		return err
	})
	if err == nil {
		err = g.plan(ctx, p.room)
	}
	stepBytes := int64(convert.BatchBytes)
	if g.spills { // each step of each column is then a read of its own
		stepBytes = max(stepBytes, p.limit/4)
	}
	g.rowBytes = int64(min(max(size/float64(g.reader.NumRows()), 1), rows.MaxRowBytes))
	g.step = min(max(stepBytes/g.rowBytes, 1), convert.BatchRows)
	return g, err
}

// survey returns about how many bytes a column takes once it is decoded.
func (g *group) survey(ctx context.Context, leaf int) (float64, error) {
	column, err := g.reader.MetaData().ColumnChunk(leaf)
	if err != nil {
		return 0, err
	}
	if column.FilePath() != "" {
		return 0, errors.New("its values are in another file")
	}
	start := column.DataPageOffset()
	if dictionary := column.DictionaryPageOffset(); dictionary > 0 && dictionary < start {
		start = dictionary
	}
	pages := io.NewSectionReader(g.file.content, start, column.TotalCompressedSize())
	first, err := newPageScanner(io.NewSectionReader(pages, 0, pages.Size())).header(ctx)
	if err != nil {
		return 0, err
	}
	if column.NumValues()/g.reader.NumRows() > rows.MaxRowBytes/leastElementBytes {
		return 0, errTooLarge
	}
	g.columns[leaf].pages, g.columns[leaf].hasChecksums = pages, first.hasChecksum
	g.columns[leaf].needs = min(max(column.TotalUncompressedSize(), 0), 1<<40) + min(pages.Size(), 1<<40) + int64(first.entries)*entryBytes + cursorBytes
	values := float64(column.NumValues())
	switch width := g.file.tree.leaves[leaf].width; {
	case first.entries < 0 || first.entries > first.size:
		return 0, fmt.Errorf("its dictionary claims %d values in %d bytes", first.entries, first.size)
	case width > 0:
		return values * float64(width), nil
	case first.entries > 0:
		return max(values*float64(first.size)/float64(first.entries), float64(column.TotalUncompressedSize())), nil
	case column.Type() == parquet.Types.ByteArray:
		return max(values*4, float64(column.TotalUncompressedSize())), nil
	}
	return values * float64(4+g.file.tree.source.Column(leaf).TypeLength()), nil
}

func (g *group) open(ctx context.Context, from *records.Stored, room budget) error {
	g.cursors = make([]cursor, len(g.columns))
	if g.spills {
		g.spill = from.NewSpill()
	}
	var held buffer
	err := g.eachLeaf(func(leaf int) (err error) {
		column := g.columns[leaf]
		if column.hasChecksums {
			err = newPageScanner(column.pages).verify(ctx)
		}
		if err == nil && column.spills {
			g.cursors[leaf], err = g.spillColumn(ctx, leaf, room, &held)
		}
		return err
	})
	if err != nil {
		return err
	}
	return g.eachLeaf(func(leaf int) (err error) {
		if g.cursors[leaf] == nil {
			g.cursors[leaf], err = g.openCursor(leaf)
		}
		return err
	})
}

func (g *group) read(to *assembler, n int) error {
	return g.eachLeaf(func(leaf int) error { return g.cursors[leaf].read(&to.buffers[leaf], n) })
}

func (g *group) close() error {
	defer func() { g.cursors = nil }()
	return errors.Join(g.eachLeaf(func(leaf int) error { return g.cursors[leaf].close() }), g.spill.Close())
}

func (g *group) eachLeaf(step func(leaf int) error) error {
	for leaf := range g.file.tree.leaves {
		if err := step(leaf); err != nil {
			return fmt.Errorf("row group %d, column %s: %w", g.number+1, errs.Quote(g.file.tree.source.Column(leaf).Path()), err)
		}
	}
	return nil
}
