package arrowfile

import (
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

type checker struct {
	file *io.SectionReader
	// views counts the fields of a view type, for each of which a record says how many buffers it has.
	views int
}

func checkStream(file *io.SectionReader) error {
	c := checker{file: file}
	for offset, last := int64(0), false; ; {
		var err error
		switch offset, last, err = c.message(offset); {
		case err != nil:
			return err
		case last && offset < file.Size():
			return errors.New("it goes on after the end-of-stream mark")
		case last:
			return nil
		}
	}
}

func checkFile(file *io.SectionReader) error {
	const tailSize, blockSize = 10, 24
	tail, err := bytesAt(file, file.Size()-tailSize, tailSize)
	if err != nil || string(tail[4:]) != "ARROW1" {
		return errCut
	}
	size := int64(little.Uint32(tail))
	data, err := bytesAt(file, file.Size()-tailSize-size, size)
	if err != nil {
		return err
	}
	footer := rootOf(data)
	c := checker{file: file, views: footer.table(1).checkSchema()}
	footer.vector(4, 4)
	for _, slot := range []int{2, 3} { // dictionaries and records
		for block := range slices.Chunk(footer.vector(slot, blockSize), blockSize) {
			if _, _, err := c.message(int64(little.Uint64(block))); err != nil {
				return err
			}
		}
	}
	return nil
}

// message returns where the message at offset ends, and whether it is the end-of-stream mark.
func (c *checker) message(offset int64) (end int64, last bool, err error) {
	const continuation, schema, dictionary = 0xffffffff, 1, 2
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
	switch header := message.table(2); message.scalar(1, 1) {
	case schema:
		c.views = header.checkSchema()
	case dictionary:
		header.table(1).checkRecord(0)
	default:
		header.checkRecord(c.views)
	}
	end = offset + int64(size)
	if body := message.scalar(3, 8); body <= uint64(c.file.Size()-end) {
		return end + int64(body), false, nil
	}
	return 0, false, errCut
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
