package datafile

import (
	"context"
	"encoding/binary"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeqlgo/lakeql-go/internal/datafile/extsort"
	"github.com/lakeqlgo/lakeql-go/internal/datafile/parquet"
	"github.com/lakeqlgo/lakeql-go/internal/datafile/rowbytes"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/rows/keys"
)

// A reader skips whole row groups, so sorted rows make at least so many, if each can still have this size.
const (
	sortedGroups                      = 64
	sortedGroupBytes, sortedLeafBytes = 4 << 20, 32 << 10
)

// sortingWriter sorts all rows by their partition's number and Format.Order before it writes any. Each range
// of the result becomes a row group for each partition in it, so no two files of a partition overlap.
type sortingWriter struct {
	*Writer
	partitionSet
	sorter *extsort.Sorter

	writing    rows.Turns // by range; guards the next
	unfinished *part
}

func newSortingWriter(w *Writer) *sortingWriter {
	s := &sortingWriter{Writer: w, sorter: extsort.New(w.config.Workers, w.config.Memory)}
	if w.config.Partition == nil {
		s.parts = []*part{{}}
	}
	return s
}

type sortingWorker struct {
	*sortingWriter
	records *extsort.Worker
	keys    *keys.SortKeys
	encoder rowbytes.Encoder
	packer  *parquet.Packer
	grouper grouper
	numbers []uint32 // of the rows' partitions
	key     []byte
}

func (s *sortingWriter) Worker() rows.Worker {
	return &sortingWorker{sortingWriter: s, records: s.sorter.Worker(), packer: parquet.NewPacker(s.layout)}
}

func (s *sortingWorker) Write(_ context.Context, batch rows.Batch) (err error) {
	if s.keys == nil {
		s.keys, err = keys.NewSortKeys(s.config.Schema, s.config.Format.Order)
	}
	if err != nil {
		return err
	}
	return s.eachSlice(batch.Record, s.collect)
}

func (s *sortingWorker) collect(record arrow.RecordBatch) error {
	if err := s.packer.Bind(record); err != nil { // It checks the types.
		return err
	}
	if err := s.keys.Encode(record.Columns()); err != nil {
		return err
	}
	if err := s.findPartitions(record); err != nil {
		return err
	}
	key := s.key
	for row, value := range s.encoder.Rows(record) {
		key = key[:0]
		if s.numbers != nil {
			key = binary.BigEndian.AppendUint32(key, s.numbers[row])
		}
		key = s.keys.Append(key, row)
		s.records.Add(key, value)
	}
	s.key = key
	return nil
}

func (s *sortingWorker) findPartitions(record arrow.RecordBatch) error {
	if s.config.Partition == nil {
		return nil
	}
	fields, err := s.config.Partition(record)
	if err != nil {
		return err
	}
	count := int(record.NumRows())
	s.numbers = slices.Grow(s.numbers[:0], count)[:count]
	for key, members := range s.grouper.group(fields, count) {
		p, err := s.find(s.Writer, key, fields, int(members[0]))
		if err != nil {
			return err
		}
		for _, row := range members {
			s.numbers[row] = uint32(p.number)
		}
	}
	return nil
}

func (s *sortingWorker) EndChunk(ctx context.Context, chunk int) error {
	return s.records.EndChunk(ctx, chunk)
}

func (s *sortingWriter) finish(ctx context.Context) error {
	size := func(total int) int {
		return min(s.groupBytes, max(total/sortedGroups, sortedGroupBytes, sortedLeafBytes*len(s.layout.Leaves)))
	}
	packers := sync.Pool{New: func() any {
		return &rowPacker{decoder: rowbytes.NewDecoder(s.config.Schema.Arrow()), packer: parquet.NewPacker(s.layout)}
	}}
	err := s.sorter.Merge(ctx, size, func(ctx context.Context, r extsort.Range) error {
		packer := packers.Get().(*rowPacker)
		if err := s.writeRange(ctx, r, packer); err != nil {
			return s.fail(err)
		}
		packers.Put(packer)
		return nil
	})
	if err != nil || s.unfinished == nil {
		return err
	}
	return s.closePart(s.unfinished)
}

// writeRange waits for earlier ranges only with its first partition, as the others start in this one.
func (s *sortingWriter) writeRange(ctx context.Context, r extsort.Range, packer *rowPacker) error {
	var first, last *part
	var head *packBuffer
	endPart := func(complete bool) error {
		packs, err := packer.take()
		if err != nil || last == first {
			head = packs
			return err
		}
		return s.encode(packs, func(group *parquet.RowGroup) error { return s.append(last, group, complete) })
	}
	for key, row := range r.Records {
		p := s.parts[0]
		if s.config.Partition != nil {
			p = s.parts[binary.BigEndian.Uint32(key)]
		}
		if first == nil {
			first = p
		} else if p != last {
			if err := endPart(true); err != nil {
				return err
			}
		}
		last = p
		if err := packer.add(row); err != nil {
			return err
		}
	}
	if err := endPart(false); err != nil {
		return err
	}
	return s.encode(head, func(group *parquet.RowGroup) error {
		return s.writing.Do(ctx, r.Number, func() error {
			if s.unfinished != nil && s.unfinished != first {
				if err := s.closePart(s.unfinished); err != nil {
					return err
				}
			}
			s.unfinished = last
			return s.append(first, group, first != last)
		})
	})
}

// append adds a row group to a partition's file. complete means that it is the partition's last.
func (s *sortingWriter) append(p *part, group *parquet.RowGroup, complete bool) error {
	if p.current == nil {
		p.current = s.newFile(p.values)
	} else if err := s.open(p.current); err != nil {
		return err
	}
	if err := s.add(p.current, group, complete); err != nil || !complete && !s.full(p.current) {
		return err
	}
	return s.closePart(p)
}

func (s *sortingWriter) closePart(p *part) error {
	f := p.current
	if f == nil {
		return nil
	}
	p.current = nil
	return s.startClosing(f)
}

// rowPacker makes packs of sorted rows.
type rowPacker struct {
	decoder *rowbytes.Decoder
	packer  *parquet.Packer
	pack    []byte
	packs   packBuffer
}

func (p *rowPacker) add(row []byte) error {
	if p.decoder.Add(row) {
		return p.flush()
	}
	return nil
}

func (p *rowPacker) flush() (err error) {
	record := p.decoder.Batch()
	if record == nil {
		return nil
	}
	if err := p.packer.Bind(record); err != nil {
		return err
	}
	p.pack, err = p.packer.Pack(p.pack[:0], nil)
	p.packs.add(p.pack)
	return err
}

// take returns the rows that were added since the last call.
func (p *rowPacker) take() (*packBuffer, error) {
	err := p.flush()
	packs := p.packs
	p.packs = packBuffer{}
	return &packs, err
}
