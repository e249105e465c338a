package parquetfile

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
)

// group is a row group. One that is too large for a chunk is read in parts, by decoders that take
// turns at its cursors.
type group struct {
	file   *Reader
	number int
	reader *file.RowGroupReader
	// rowBytes is about how many bytes a row takes once it is decoded.
	rowBytes int64
	// checked holds the bytes of each column whose pages have checksums.
	checked []*io.SectionReader

	turns   rows.Turns
	cursors []cursor
}

// newGroup reads a row group's metadata, and the header of each column's first page.
func newGroup(ctx context.Context, f *Reader, number int) (*group, error) {
	g := &group{file: f, number: number, reader: f.reader.RowGroup(number), checked: make([]*io.SectionReader, len(f.tree.leaves))}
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
	g.rowBytes = int64(min(max(size/float64(g.reader.NumRows()), 1), rows.MaxRowBytes))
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
	first, err := newPageScanner(io.NewSectionReader(g.file.content, start, column.TotalCompressedSize())).header(ctx)
	if err != nil {
		return 0, err
	}
	if first.hasChecksum {
		g.checked[leaf] = io.NewSectionReader(g.file.content, start, column.TotalCompressedSize())
	}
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

func (g *group) open(ctx context.Context) error {
	return g.eachLeaf(func(leaf int) error {
		if pages := g.checked[leaf]; pages != nil {
			if err := newPageScanner(pages).verify(ctx); err != nil {
				return err
			}
		}
		cursor, err := g.openCursor(leaf)
		g.cursors = append(g.cursors, cursor)
		return err
	})
}

func (g *group) read(to *assembler, n int) error {
	return g.eachLeaf(func(leaf int) error { return g.cursors[leaf].read(&to.buffers[leaf], n) })
}

func (g *group) close() error {
	defer func() { g.cursors = nil }()
	return g.eachLeaf(func(leaf int) error { return g.cursors[leaf].close() })
}

func (g *group) eachLeaf(step func(leaf int) error) error {
	for leaf := range g.file.tree.leaves {
		if err := step(leaf); err != nil {
			return fmt.Errorf("row group %d, column %s: %w", g.number+1, errs.Quote(g.file.tree.source.Column(leaf).Path()), err)
		}
	}
	return nil
}
