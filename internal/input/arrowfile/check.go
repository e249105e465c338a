package arrowfile

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/lakeqlgo/lakeql-go/internal/rows"
)

// The checks in this file run before the library sees the data. It allocates whatever a count in the
// metadata asks for, so one damaged byte could end the process; and it takes a stream that is cut off
// between two records for whole.

var (
	errCut      = errors.New("it is cut off")
	errMetadata = errors.New("its metadata is damaged")
	little      = binary.LittleEndian
)

func bytesAt(file *io.SectionReader, offset, size int64) ([]byte, error) {
	if offset < 0 || size < 0 || size > file.Size()-offset {
		return nil, errCut
	}
	data := make([]byte, size)
	_, err := io.ReadFull(io.NewSectionReader(file, offset, size), data)
	return data, err
}

// The kinds of messages.
const schemaMessage, dictionaryMessage, recordMessage = 1, 2, 3

// place is where a message's metadata starts, and the sizes of that and of the body after it.
type place struct{ offset, metadata, body int64 }

type checker struct {
	file *io.SectionReader
	// views counts the fields of a view type, for each of which a record says how many buffers it has.
	views  int
	places []place
	// kind is that of the last message.
	kind uint64
}

// checkStream returns the metadata of the first message, and where the others are.
func checkStream(file *io.SectionReader) (schema []byte, places []place, err error) {
	c := checker{file: file}
	for offset, last := int64(0), false; ; {
		switch offset, last, err = c.message(offset); {
		case err != nil:
			return nil, nil, err
		case last && offset < file.Size():
			return nil, nil, errors.New("it goes on after the end-of-stream mark")
		case last && len(c.places) == 0:
			return nil, nil, errors.New("it has no schema")
		case last:
			schema, err = bytesAt(file, c.places[0].offset, c.places[0].metadata)
			return schema, c.places[1:], err
		}
	}
}

// checkFile is checkStream for the file layout, whose footer has the schema and lists the messages.
func checkFile(file *io.SectionReader) (schema []byte, places []place, err error) {
	const tailSize, blockSize = 10, 24
	tail, err := bytesAt(file, file.Size()-tailSize, tailSize)
	if err != nil || string(tail[4:]) != "ARROW1" {
		return nil, nil, errCut
	}
	size := int64(little.Uint32(tail))
	data, err := bytesAt(file, file.Size()-tailSize-size, size)
	if err != nil {
		return nil, nil, err
	}
	footer := rootOf(data)
	c := checker{file: file, views: footer.table(1).checkSchema()}
	footer.vector(4, 4)
	for _, slot := range []int{2, 3} { // dictionaries and records
		for block := range slices.Chunk(footer.vector(slot, blockSize), blockSize) {
			_, last, err := c.message(int64(little.Uint64(block)))
			if err != nil || last || int(c.kind) != slot { // which are also the kinds of their messages
				return nil, nil, cmp.Or(err, errMetadata)
			}
		}
	}
	return asSchemaMessage(footer.table(1)), c.places, nil
}

// asSchemaMessage puts the table of a message before the data that a schema is in.
func asSchemaMessage(schema table) []byte {
	start := []byte{
		16, 0, 0, 0, // where the table is
		10, 0, 12, 0, 8, 0, 10, 0, 4, 0, 0, 0, // its layout: two sizes, and where its version, kind and header are
		12, 0, 0, 0, 0, 0, 0, 0, 4, 0, schemaMessage, 0, // the way back to the layout, the header, version 5 and the kind
		0, 0, 0, 0,
	}
	const header = 20
	little.PutUint32(start[header:], uint32(len(start)+schema.at-header))
	return append(start, schema.data...)
}

// message returns where the message at offset ends, and whether it is the end-of-stream mark.
func (c *checker) message(offset int64) (end int64, last bool, err error) {
	const continuation = 0xffffffff
	size := uint32(continuation)
	for tries := 0; size == continuation && tries < 2; tries, offset = tries+1, offset+4 {
		prefix, err := bytesAt(c.file, offset, 4)
		if err != nil {
			return 0, false, err
		}
		size = little.Uint32(prefix)
	}
	data, err := bytesAt(c.file, offset, int64(size))
	if err != nil || size == 0 {
		return offset, true, err
	}
	message := rootOf(data)
	message.vector(4, 4)
	c.kind = message.scalar(1, 1)
	switch header := message.table(2); c.kind {
	case schemaMessage:
		c.views = header.checkSchema()
	case dictionaryMessage:
		header.table(1).checkRecord(0)
	case recordMessage:
		header.checkRecord(c.views)
	default:
		return 0, false, errMetadata
	}
	end, body := offset+int64(size), message.scalar(3, 8)
	if body > uint64(c.file.Size()-end) {
		return 0, false, errCut
	}
	c.places = append(c.places, place{offset, int64(size), int64(body)})
	return end + int64(body), false, nil
}

// table is a FlatBuffers table. Its slots are numbered as in Arrow's Schema.fbs and Message.fbs, and
// its methods panic where it is damaged.
type table struct {
	data []byte
	at   int
}

func rootOf(data []byte) table { return table{data: data}.follow(0) }

func (t table) follow(at int) table { return table{t.data, at + int(little.Uint32(t.data[at:]))} }

// slot returns the position of a field, or 0 if it is not set.
func (t table) slot(number int) int {
	layout, entry := t.data[t.at-int(int32(little.Uint32(t.data[t.at:]))):], 4+2*number
	if entry >= int(little.Uint16(layout)) || little.Uint16(layout[entry:]) == 0 {
		return 0
	}
	return t.at + int(little.Uint16(layout[entry:]))
}

func (t table) scalar(number, size int) uint64 {
	var value [8]byte
	if at := t.slot(number); at != 0 {
		copy(value[:], t.data[at:at+size])
	}
	return little.Uint64(value[:])
}

func (t table) table(number int) table {
	if t.slot(number) == 0 {
		panic(errMetadata)
	}
	return t.follow(t.slot(number))
}

// vector returns the bytes of a vector's elements.
func (t table) vector(number, elementSize int) []byte {
	if t.slot(number) == 0 {
		return nil
	}
	at := t.table(number).at
	size := int(little.Uint32(t.data[at:])) * elementSize
	if size > len(t.data)-at-4 {
		panic(errMetadata)
	}
	return t.data[at+4:][:size]
}

func (t table) checkSchema() (views int) {
	t.vector(2, 4)
	budget := len(t.data)
	return t.checkFields(1, 0, &budget)
}

// checkFields counts the fields against a budget, as damaged offsets can make many lists share some.
func (t table) checkFields(number, depth int, budget *int) (views int) {
	const union, binaryView, stringView = 14, 23, 24
	for i := range len(t.vector(number, 4)) / 4 {
		if *budget--; *budget < 0 {
			panic(errMetadata)
		}
		if depth > 2*rows.MaxDepth+2 { // a map is two levels here
			panic(fmt.Errorf("it is nested deeper than the limit of %d", rows.MaxDepth))
		}
		field := t.follow(t.table(number).at + 4 + 4*i)
		field.vector(6, 4)
		inner := field.checkFields(5, depth+1, budget)
		switch field.scalar(2, 1) {
		case union:
			field.table(3).vector(1, 4)
		case binaryView, stringView:
			inner++
		}
		if field.slot(4) == 0 { // the values of a dictionary are in a message of their own
			views += inner
		}
	}
	return views
}

func (t table) checkRecord(views int) {
	if t.vector(1, 16); len(t.vector(4, 8))/8 < views {
		panic(errMetadata)
	}
	buffers := uint64(len(t.vector(2, 16)) / 16)
	for count := range slices.Chunk(t.vector(4, 8), 8) {
		if little.Uint64(count) > buffers {
			panic(errMetadata)
		}
	}
}
