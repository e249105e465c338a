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
}

// NewFile returns a file without rows.
func NewFile(layout *Layout) *File {
	return &File{Bytes: int64(len(Magic)), Stats: make([]Stats, len(layout.Leaves)), layout: layout}
}

// Add makes group the next in the file, and returns its entry for Footer.
func (f *File) Add(group *RowGroup) (entry []byte) {
	entry = new(thriftWriter).rowGroup(f.layout, group, f.Bytes)
	f.Offsets = append(f.Offsets, f.Bytes)
	f.Rows, f.Bytes = f.Rows+group.Rows, f.Bytes+int64(len(group.Data))
	for i, leaf := range f.layout.Leaves {
		f.Stats[i].merge(leaf, &group.chunks[i].Stats)
	}
	return entry
}

// Footer returns the end of the file, given all that Add returned.
func (f *File) Footer(entries [][]byte) []byte {
	metadata := new(thriftWriter).fileMetaData(f.layout, f.Rows, entries)
	footer := append(binary.LittleEndian.AppendUint32(metadata, uint32(len(metadata))), Magic...)
	f.Bytes += int64(len(footer))
	return footer
}
