package parquetfile

import (
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
)

// Reader is a file whose footer has been read. The caller recovers from the panics with which
// arrow-go meets some damage.
type Reader struct {
	// Settings has the size of each column's buffer, which may be changed before rows are read.
	Settings *parquet.ReaderProperties

	content parquet.ReaderAtSeeker
	reader  *file.Reader
	tree    tree
}

// NewReader reads a file's footer.
func NewReader(content parquet.ReaderAtSeeker) (r *Reader, err error) {
	r = &Reader{Settings: parquet.NewReaderProperties(recycler), content: content}
	r.Settings.BufferedStreamEnabled = true
	r.Settings.MaxCompressedPageSize = r.Settings.MaxUncompressedPageSize
	if r.reader, err = file.NewParquetReader(content, file.WithReadProps(r.Settings)); err != nil {
		return nil, err
	}
	if r.Footer().IsSetEncryptionAlgorithm() {
		return nil, errors.New("it is encrypted")
	}
	r.tree, err = newTree(r.Footer().Schema)
	return r, err
}

// Footer returns the file's metadata.
func (r *Reader) Footer() *metadata.FileMetaData { return r.reader.MetaData() }

// Nodes returns the file's columns.
func (r *Reader) Nodes() []*Node { return r.tree.columns }

// Rows reads some columns of a row group into batches that the caller may keep. It leaves checksums
// alone, as checking them fetches the pages twice.
type Rows struct {
	group
	leaves []int
	held   assembler
}

// Rows starts to read these leaves of a row group. Several row groups may be read at once.
func (r *Reader) Rows(number int, leaves []int) (*Rows, error) {
	g := &Rows{leaves: leaves}
	g.file, g.reader = r, r.reader.RowGroup(number)
	g.held.reset(len(r.tree.leaves))
	for _, leaf := range leaves {
		cursor, err := g.openCursor(leaf)
		if err != nil {
			return nil, err
		}
		g.cursors = append(g.cursors, cursor)
	}
	return g, nil
}

// Next moves on to the next n rows.
func (g *Rows) Next(n int) error {
	g.held.scratch, g.held.used = nil, 0
	for i, leaf := range g.leaves {
		to := &g.held.buffers[leaf]
		to.data, to.offsets = make([]byte, 0, len(to.data)+len(to.data)/32), make([]int32, 0, len(to.offsets))
		to.reset()
		if err := g.cursors[i].read(to, n); err != nil {
			return fmt.Errorf("column %s: %w", errs.Quote(g.file.tree.source.Column(leaf).Path()), err)
		}
	}
	return nil
}

// Column returns a column of those n rows, once. All its leaves must be among those that are read.
func (g *Rows) Column(column *Node, n int) (arrow.Array, error) {
	data, err := g.held.build(column, n, g.file.tree.leaves)
	if err != nil {
		return nil, err
	}
	return array.MakeFromData(data), nil
}

// Close follows the last row, and fails if values are left.
func (g *Rows) Close() (err error) {
	for _, cursor := range g.cursors {
		err = errors.Join(err, cursor.close())
	}
	return err
}
