package manifest

import (
	"bytes"
	"encoding/binary"
	"strings"

	ice "github.com/apache/iceberg-go"
)

// packed is an ice.DataFile in a tenth of the memory of iceberg-go's own, which has each metric in a list
// and in a map. It is for Parquet files with none of the rarer fields.
type packed struct {
	path        string
	partition   *partition
	count, size int64
	content     ice.ManifestEntryContent
	sortOrder   *int
	splits      []int64
	// metrics has its sections one after the other, and ends says where each ends. A section has a field id
	// and a number for each column, and after the number so many bytes if it is of bounds.
	metrics []byte
	ends    [sections]uint32
}

const (
	columnSizes = iota
	valueCounts
	nullCounts
	nanCounts
	lowerBounds
	upperBounds
	sections
)

// partition is shared by the files that one packer has packed. Nobody changes its values.
type partition struct {
	spec   int32
	key    string
	values map[int]any
}

// packer holds the partitions that it has seen, by their keys.
type packer map[string]*partition

// pack returns the same description in less memory, or else the one that it is given.
func (known packer) pack(f ice.DataFile) ice.DataFile {
	if f.FileFormat() != ice.ParquetFile || f.Count() < 0 || f.FileSizeBytes() < 0 || f.FilePath() == "" || f.KeyMetadata() != nil || f.EqualityFieldIDs() != nil ||
		f.FirstRowID() != nil || f.ReferencedDataFile() != nil || f.ContentOffset() != nil || f.ContentSizeInBytes() != nil {
		return f
	}
	values := f.Partition()
	key := partitionKey(f.SpecID(), values)
	if known[key] == nil {
		known[key] = &partition{spec: f.SpecID(), key: key, values: values}
	}
	p := &packed{
		path: strings.Clone(f.FilePath()), partition: known[key], count: f.Count(), size: f.FileSizeBytes(), content: f.ContentType(),
		sortOrder: f.SortOrderID(), splits: f.SplitOffsets(),
	}
	data := make([]byte, 0, 1024)
	for i, counts := range [...]map[int]int64{f.ColumnSizes(), f.ValueCounts(), f.NullValueCounts(), f.NaNValueCounts()} {
		for id, count := range counts {
			data = binary.AppendUvarint(binary.AppendUvarint(data, uint64(id)), uint64(count))
		}
		p.ends[columnSizes+i] = uint32(len(data))
	}
	for i, bounds := range [...]map[int][]byte{f.LowerBoundValues(), f.UpperBoundValues()} {
		for id, bound := range bounds {
			data = append(binary.AppendUvarint(binary.AppendUvarint(data, uint64(id)), uint64(len(bound))), bound...)
		}
		p.ends[lowerBounds+i] = uint32(len(data))
	}
	p.metrics = bytes.Clone(data)
	return p
}

// unpack returns a description that iceberg-go can write.
func unpack(f ice.DataFile, spec ice.PartitionSpec) (ice.DataFile, error) {
	p, ok := f.(*packed)
	if !ok {
		return f, nil
	}
	builder, err := ice.NewDataFileBuilder(spec, p.content, p.path, ice.ParquetFile, p.Partition(), nil, nil, p.count, p.size)
	if err != nil {
		return nil, err
	}
	builder.ColumnSizes(p.ColumnSizes()).ValueCounts(p.ValueCounts()).NullValueCounts(p.NullValueCounts()).NaNValueCounts(p.NaNValueCounts()).
		LowerBoundValues(p.LowerBoundValues()).UpperBoundValues(p.UpperBoundValues())
	if p.splits != nil {
		builder.SplitOffsets(p.splits)
	}
	if p.sortOrder != nil {
		builder.SortOrderID(*p.sortOrder)
	}
	return builder.Build(), nil
}

// each visits the entries of a section. Bound is empty unless that is of bounds.
func (p *packed) each(section int, visit func(id int, number int64, bound []byte)) {
	data := p.metrics[:p.ends[section]]
	if section > 0 {
		data = data[p.ends[section-1]:]
	}
	for len(data) > 0 {
		id, n := binary.Uvarint(data)
		number, m := binary.Uvarint(data[n:])
		data = data[n+m:]
		var length uint64
		if section >= lowerBounds {
			length = number
		}
		visit(int(id), int64(number), data[:length:length])
		data = data[length:]
	}
}

func (p *packed) counts(section int) map[int]int64 {
	counts := map[int]int64{}
	p.each(section, func(id int, count int64, _ []byte) { counts[id] = count })
	return counts
}

func (p *packed) bounds(section int) map[int][]byte {
	bounds := map[int][]byte{}
	p.each(section, func(id int, _ int64, bound []byte) { bounds[id] = bound })
	return bounds
}

func (p *packed) ContentType() ice.ManifestEntryContent { return p.content }
func (p *packed) FilePath() string                      { return p.path }
func (p *packed) Partition() map[int]any                { return p.partition.values }
func (p *packed) SpecID() int32                         { return p.partition.spec }
func (p *packed) Count() int64                          { return p.count }
func (p *packed) FileSizeBytes() int64                  { return p.size }
func (p *packed) SplitOffsets() []int64                 { return p.splits }
func (p *packed) SortOrderID() *int                     { return p.sortOrder }
func (p *packed) ColumnSizes() map[int]int64            { return p.counts(columnSizes) }
func (p *packed) ValueCounts() map[int]int64            { return p.counts(valueCounts) }
func (p *packed) NullValueCounts() map[int]int64        { return p.counts(nullCounts) }
func (p *packed) NaNValueCounts() map[int]int64         { return p.counts(nanCounts) }
func (p *packed) LowerBoundValues() map[int][]byte      { return p.bounds(lowerBounds) }
func (p *packed) UpperBoundValues() map[int][]byte      { return p.bounds(upperBounds) }
func (*packed) FileFormat() ice.FileFormat              { return ice.ParquetFile }
func (*packed) DistinctValueCounts() map[int]int64      { return nil } // iceberg-go never writes them
func (*packed) KeyMetadata() []byte                     { return nil }
func (*packed) EqualityFieldIDs() []int                 { return nil }
func (*packed) FirstRowID() *int64                      { return nil }
func (*packed) ReferencedDataFile() *string             { return nil }
func (*packed) ContentOffset() *int64                   { return nil }
func (*packed) ContentSizeInBytes() *int64              { return nil }
