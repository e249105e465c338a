package pglog

import (
	"encoding/binary"

	"github.com/lakeqlgo/lakeql-go/internal/base/spill"
)

// pending is the messages of a large transaction, which the server sends before it knows whether that
// commits. That spares the server writing them to its own disk, and half of its work.
type pending struct {
	spill  spill.Buffer
	pieces []spill.Piece
	// gathered is not in spill yet. Each message follows its length.
	gathered []byte
	// undone has the subtransactions that were rolled back.
	undone map[uint32]bool
}

// add takes a message that has the id of its subtransaction after its type.
func (p *pending) add(message []byte) error {
	if len(message) < 5 {
		return errMalformed
	}
	p.gathered = append(binary.BigEndian.AppendUint32(p.gathered, uint32(len(message))), message...)
	if len(p.gathered) < pieceBytes {
		return nil
	}
	return p.flush()
}

func (p *pending) flush() error {
	if len(p.gathered) == 0 {
		return nil
	}
	piece, err := p.spill.Put(p.gathered)
	p.pieces, p.gathered = append(p.pieces, piece), p.gathered[:0]
	return err
}

// pause frees the memory, since many transactions may be waiting for their next messages.
func (p *pending) pause() error {
	err := p.flush()
	p.gathered = nil
	return err
}

// replay calls each for the messages of a piece that still count, as a small transaction would have had them.
func (p *pending) replay(piece spill.Piece, each func(message []byte) error) error {
	data, err := p.spill.Get(piece, &p.gathered)
	for err == nil && len(data) > 0 {
		end := 4 + binary.BigEndian.Uint32(data)
		message := data[4:end]
		data = data[end:]
		if !p.undone[binary.BigEndian.Uint32(message[1:])] {
			message[4] = message[0]
			err = each(message[4:])
		}
	}
	return err
}

func (p *pending) close() { _ = p.spill.Close() } // the file has no name
