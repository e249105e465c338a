package pglog

import (
	"encoding/binary"
	"errors"

	"github.com/jackc/pglogrepl"
)

var errMalformed = errors.New("reading the log: a change is malformed")

// cell is a column's value in the log. Its kind is one of pglogrepl's tuple data types.
type cell struct {
	kind byte
	text []byte
}

// change is an insert, an update or a delete. It is parsed in place, as pglogrepl allocates for each cell.
type change struct {
	relation uint32
	// before is nil in an insert, and after in a delete. An update that names no old row has the new one in both.
	before, after []cell
	cells         []cell
}

// parse reads what follows a message's type. The cells are parts of data, and last until the next parse.
func (c *change) parse(kind pglogrepl.MessageType, data []byte) (err error) {
	if len(data) < 5 {
		return errMalformed
	}
	c.relation, data = binary.BigEndian.Uint32(data), data[4:]
	c.before, c.after, c.cells = nil, nil, c.cells[:0]
	if kind == pglogrepl.MessageTypeDelete || kind == pglogrepl.MessageTypeUpdate && data[0] != 'N' {
		c.before, data, err = c.row(data)
	}
	if err != nil || kind == pglogrepl.MessageTypeDelete {
		return err
	}
	c.after, _, err = c.row(data)
	if c.before == nil && kind == pglogrepl.MessageTypeUpdate {
		c.before = c.after
	}
	return err
}

// row reads a letter that says which row it is, the number of its cells, and those.
func (c *change) row(data []byte) (row []cell, rest []byte, err error) {
	if len(data) < 3 {
		return nil, nil, errMalformed
	}
	first, count := len(c.cells), binary.BigEndian.Uint16(data[1:])
	data = data[3:]
	for range count {
		switch {
		case len(data) > 0 && (data[0] == pglogrepl.TupleDataTypeNull || data[0] == pglogrepl.TupleDataTypeToast):
			c.cells, data = append(c.cells, cell{kind: data[0]}), data[1:]
		case len(data) >= 5 && data[0] == pglogrepl.TupleDataTypeText && int64(binary.BigEndian.Uint32(data[1:])) <= int64(len(data)-5):
			end := 5 + binary.BigEndian.Uint32(data[1:])
			c.cells, data = append(c.cells, cell{data[0], data[5:end]}), data[end:]
		default:
			return nil, nil, errMalformed
		}
	}
	return c.cells[first:], data, nil
}
