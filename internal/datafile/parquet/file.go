package parquet

import (
	"encoding/binary"
)

// Magic is the first bytes of a file, and the last.
const Magic = "PAR1"

// File keeps account of a file that its caller writes: Magic, the Data of each row group, the Footer.
type File struct {
	// Bytes is the size so far.
	Rows, Bytes int64
	// Offsets is where each row group starts.
	Offsets []int64
	// Stats has an entry for each leaf of the layout.
	Stats  []Stats
	layout *Layout
	groups []groupSize
}

// groupSize is what the footer says of a row group as a whole.
type groupSize struct{ rows, bytes, rawBytes int64 }

// An entry has these parts for each leaf, each after its length.
const (
	columnIndexPart = iota
	offsetIndexPart
	metadataPart
	entryParts
)

// NewFile returns a file without rows.
func NewFile(layout *Layout) *File {
	return &File{Bytes: int64(len(Magic)), Stats: make([]Stats, len(layout.Leaves)), layout: layout}
}

// Add makes group the next in the file, and returns its entry for Footer.
func (f *File) Add(group *RowGroup) (entry []byte) {
	var w thriftWriter
	add := func(part []byte) { entry = append(binary.AppendUvarint(entry, uint64(len(part))), part...) }
	size, bloom := groupSize{rows: group.Rows}, f.Bytes+int64(len(group.Data)-len(group.blooms))
	for i, leaf := range f.layout.Leaves {
		c, offset := &group.chunks[i], f.Bytes+size.bytes
		add(w.columnIndex(leaf, c))
		add(w.offsetIndex(c, offset))
		add(w.message(func() { w.columnMetaData(leaf, c, offset, bloom) }))
		size.bytes, size.rawBytes, bloom = size.bytes+c.Bytes, size.rawBytes+c.rawBytes, bloom+int64(c.bloomBytes)
		f.Stats[i].merge(leaf, &c.Stats)
	}
	f.Offsets, f.groups = append(f.Offsets, f.Bytes), append(f.groups, size)
	f.Rows, f.Bytes = f.Rows+group.Rows, f.Bytes+int64(len(group.Data))
	return entry
}

// eachChunk calls use with the parts of each leaf in entries.
func eachChunk(entries [][]byte, use func(parts [entryParts][]byte)) {
	for _, entry := range entries {
		for rest := (cursor{rest: entry}); len(rest.rest) > 0; {
			var parts [entryParts][]byte
			for i := range parts {
				parts[i] = rest.take(rest.number())
			}
			use(parts)
		}
	}
}

// Footer returns the end of the file, given all that Add returned: every column index, every offset
// index, and the metadata. Some readers fetch all the indexes as one range.
func (f *File) Footer(entries [][]byte) (footer []byte) {
	var next [metadataPart]int64 // where the next index of each kind starts
	for kind := range next {
		next[kind] = f.Bytes + int64(len(footer))
		eachChunk(entries, func(parts [entryParts][]byte) { footer = append(footer, parts[kind]...) })
	}
	var w thriftWriter
	metadata := w.fileMetaData(f.layout, f.Rows, len(entries), func(group int) {
		w.rowGroup(f.groups[group], f.Offsets[group], len(f.layout.Leaves), func() {
			eachChunk(entries[group:group+1], func(parts [entryParts][]byte) { w.columnChunk(parts, &next) })
		})
	})
	footer = append(binary.LittleEndian.AppendUint32(append(footer, metadata...), uint32(len(metadata))), Magic...)
	f.Bytes += int64(len(footer))
	return footer
}
