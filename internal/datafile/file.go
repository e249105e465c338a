package datafile

import (
	"cmp"
	"math"

	"golang.org/x/sync/errgroup"

	"github.com/lakeqlgo/lakeql-go/internal/base/spill"
	"github.com/lakeqlgo/lakeql-go/internal/datafile/parquet"
	"github.com/lakeqlgo/lakeql-go/schema"
	"github.com/lakeqlgo/lakeql-go/storage"
)

const (
	// boundLength is Iceberg's default for the bounds of strings.
	boundLength = 16
	// bytesPerMetric is what one Column costs in memory, here and on its way into a manifest.
	bytesPerMetric = 512
	// leastMetrics is how many leaves of a file have metrics in any case.
	leastMetrics = 16
)

// file is one file on its way to the store. Its row groups wait in the spill store until it is opened.
type file struct {
	File
	account *parquet.File
	waiting []spill.Piece // row groups
	entries []spill.Piece // for the footer
	outs    []storage.Writer
	created bool // whether anything may be at Locations
}

func (w *Writer) newFile(partition []any) *file {
	w.mu.Lock()
	defer w.mu.Unlock()
	f := &file{File: File{Locations: w.config.Locations(partition), Partition: partition}, account: parquet.NewFile(w.layout)}
	w.files = append(w.files, f)
	return f
}

// add appends a row group. last means that the file is closed next, and the group worth keeping at hand.
func (w *Writer) add(f *file, group *parquet.RowGroup, last bool) error {
	entry, err := w.spillStore.keep(f.account.Add(group), last)
	if err != nil {
		return err
	}
	f.entries = append(f.entries, entry)
	if f.created {
		return f.write(group.Data)
	}
	data, err := w.spillStore.keep(group.Data, last)
	f.waiting = append(f.waiting, data)
	return err
}

func (w *Writer) full(f *file) bool { return f.account.Bytes >= w.config.TargetFileSize }

// open starts the file's objects, if it has not yet, and writes the row groups that wait.
func (w *Writer) open(f *file) error {
	if f.created {
		return nil
	}
	f.created = true
	for _, location := range f.Locations {
		out, err := w.store.Create(w.ctx, location)
		if err != nil {
			return err
		}
		f.outs = append(f.outs, out)
	}
	if err := f.write([]byte(parquet.Magic)); err != nil {
		return err
	}
	for _, p := range f.waiting {
		block, err := w.spillStore.take(p)
		if err == nil {
			err = f.write(block)
		}
		if err != nil {
			return err
		}
		blockPool.Free(block)
	}
	f.waiting = nil
	return nil
}

func (f *file) write(data []byte) error {
	for _, out := range f.outs {
		if _, err := out.Write(data); err != nil {
			return err
		}
	}
	return nil
}

// startClosing finishes f in the background, as soon as a closer is free.
func (w *Writer) startClosing(f *file) error {
	slots := min(1+f.account.Bytes/(256<<10), 8) // a large file holds more memory
	if w.closeSlots.Acquire(w.ctx, slots) != nil {
		return w.err()
	}
	w.closing.Go(func() {
		defer w.closeSlots.Release(slots)
		_ = w.fail(w.closeFile(f)) // the next call returns it
	})
	return nil
}

func (w *Writer) closeFile(f *file) error {
	if err := w.open(f); err != nil {
		return err
	}
	var entries packBuffer
	defer entries.free()
	for _, p := range f.entries {
		block, err := w.spillStore.take(p)
		if err != nil {
			return err
		}
		entries.push(block)
	}
	if err := f.write(f.account.Footer(entries.blocks)); err != nil {
		return err
	}
	var group errgroup.Group
	for _, out := range f.outs {
		group.Go(out.Close)
	}
	if err := group.Wait(); err != nil {
		return err
	}
	f.Rows, f.Bytes, f.SplitOffsets, f.Columns = f.account.Rows, f.account.Bytes, f.account.Offsets, w.metrics(f.account)
	f.account, f.entries, f.outs = nil, nil, nil
	return nil
}

func (w *Writer) metrics(account *parquet.File) []Column {
	length := boundLength
	if w.config.WholeBounds {
		length = math.MaxInt
	}
	w.mu.Lock()
	files := max(int64(len(w.files)), w.partitions.Load())
	w.mu.Unlock()
	most := int(min(int64(len(w.layout.Leaves)), max(leastMetrics, w.config.Memory/2/bytesPerMetric/files)))
	columns := make([]Column, 0, most)
	for i, leaf := range w.layout.Leaves {
		wanted, stats := w.config.Format.Metrics[leaf.ID], &account.Stats[i]
		if wanted == NoMetrics || len(columns) == most {
			continue
		}
		column := Column{
			ID: leaf.ID, Bytes: stats.Bytes, Values: stats.Values, Nulls: stats.Nulls, NaNs: stats.NaNs,
			Floating: leaf.Type.Kind == schema.Float || leaf.Type.Kind == schema.Double,
		}
		if stats.Bounded() && !leaf.Repeated() && wanted != CountsOnly && (wanted != ExactBounds || !stats.Loose) {
			column.Lower, column.Upper = leaf.IcebergBounds(stats, cmp.Or(int(wanted), length))
		}
		columns = append(columns, column)
	}
	return columns
}
