package arrowfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/dustin/go-humanize"

	"github.com/lakeqlgo/lakeql-go/internal/input/records"
)

// messages hands the library a file's messages, in either layout, as a stream. The library decodes a record
// batch whole, so a large one comes as many small ones.
type messages struct {
	*records.Stored
	file *io.SectionReader
	// schema is the first message, until it is taken.
	schema    []byte
	bigEndian bool
	places    []place

	// dictionaries has the size of each, by its id.
	dictionaries map[uint64]int64
	slicer       *slicer
	// rows counts those that have been handed on.
	rows int64
}

// Retain implements [ipc.MessageReader].
func (*messages) Retain() {}

// Release implements [ipc.MessageReader].
func (*messages) Release() {}

// Message implements [ipc.MessageReader].
func (m *messages) Message() (*ipc.Message, error) {
	if m.schema == nil && m.slicer == nil && len(m.places) == 0 {
		return nil, io.EOF
	}
	metadata, body, err := m.next()
	if errors.Is(err, io.EOF) { // which the library would take for the end
		return nil, errCut
	} else if err != nil {
		return nil, err
	}
	return ipc.NewMessage(memory.NewBufferBytes(metadata), memory.NewBufferBytes(body)), nil
}

func (m *messages) next() (metadata, body []byte, err error) {
	if m.schema != nil {
		metadata, m.schema = m.schema, nil
		return metadata, nil, nil
	}
	if m.slicer != nil {
		return m.nextSlice()
	}
	at := m.places[0]
	m.places = m.places[1:]
	metadata, err = bytesAt(m.file, at.offset, at.metadata)
	if err != nil {
		return nil, nil, err
	}
	large, stored := 2*records.ChunkBytes(m.Options), io.NewSectionReader(m.file, at.offset+at.metadata, at.body)
	if at.body <= large {
		body, err = bytesAt(stored, 0, at.body)
		stored = io.NewSectionReader(bytes.NewReader(body), 0, at.body)
	}
	if err != nil {
		return nil, nil, err
	}
	switch message := rootOf(metadata); message.scalar(1, 1) {
	case dictionaryMessage:
		err = m.admitDictionary(message.table(2), stored)
	case recordMessage:
		batch := batch{message.table(2), stored}
		size := batch.size()
		if size > large && batch.rows() > 0 && !m.bigEndian && canSlice(m.Layout.Fields()) {
			m.slicer, err = m.newSlicer(metadata, batch, size)
			if err != nil {
				return nil, nil, err
			}
			return m.nextSlice()
		}
		m.rows += batch.rows()
		err = m.admit(size, "a record batch takes", "Batches that are big-endian, or have unions, list views or run-end encoding, are read whole. "+
			"Write the file in smaller batches, or raise Load.Memory, a quarter of which is the limit.")
	}
	if err == nil && body == nil {
		body, err = bytesAt(stored, 0, at.body)
	}
	return metadata, body, err
}

func (m *messages) admitDictionary(header table, stored *io.SectionReader) error {
	id, size := header.scalar(0, 8), batch{header.table(1), stored}.size()
	if isDelta := header.scalar(2, 1) != 0; isDelta {
		size += m.dictionaries[id]
	}
	m.dictionaries[id] = size
	var all int64
	for _, size := range m.dictionaries {
		all += size
	}
	return m.admit(all, "its dictionaries take", "Write those columns without dictionaries, or raise Load.Memory, a quarter of which is the limit.")
}

func (m *messages) admit(size int64, what, hint string) error {
	if size <= m.Memory() {
		return nil
	}
	return &records.LimitError{Hint: hint,
		Reason: fmt.Sprintf("%s %s, and the limit is %s", what, humanize.IBytes(uint64(size)), humanize.IBytes(uint64(m.Memory())))}
}

func canSlice(fields []arrow.Field) bool {
	return !slices.ContainsFunc(fields, func(field arrow.Field) bool {
		switch t := storageOf(field.Type).(type) {
		case arrow.UnionType, *arrow.RunEndEncodedType, *arrow.ListViewType, *arrow.LargeListViewType:
			return true
		case arrow.NestedType:
			return !canSlice(t.Fields())
		}
		return false
	})
}

// storageOf returns the type of what a record batch has for a column.
func storageOf(t arrow.DataType) arrow.DataType {
	switch t := t.(type) {
	case arrow.ExtensionType:
		return storageOf(t.StorageType())
	case *arrow.DictionaryType:
		return t.IndexType
	}
	return t
}
