// Package gunzip reads gzip streams (RFC 1951 and 1952).
//
// Inflating is the one step of a compressed file's load that cannot be shared among cores. This reader
// takes its input from a buffer eight bytes at a time, where the libraries' ask for each byte.
package gunzip

import (
	"errors"
	"hash/crc32"
	"io"
	"sync"
)

var (
	errHeader   = errors.New("invalid header")
	errChecksum = errors.New("invalid checksum")
	errCorrupt  = errors.New("corrupt data")
)

const (
	inSize = 64 << 10
	// history is how far back a match may reach.
	history = 32 << 10
	outSize = history + 224<<10
	// slack is room for the longest match, and for the bytes that a copy by words writes after it.
	slack = 258 + 62
)

// Reader inflates the members of a stream, one after another. It hands out what it has before it waits for more.
type Reader struct {
	source io.Reader
	err    error
	// step is what the stream goes on with.
	step func(*Reader) error

	// in[inPos:inEnd] follows the count lowest bits of bits. The higher bits are zero.
	inPos, inEnd int
	bits         uint64
	count        uint
	// out[given:outPos] is still to be handed out, and out[start:outPos] is what matches may refer to.
	start, given, outPos int

	final bool
	// stored counts the bytes left of a block that is not compressed.
	stored    int
	crc, size uint32

	literals  [literalsSize]entry
	distances [distancesSize]entry
	in        [inSize]byte
	out       [outSize + slack]byte
}

var readers = sync.Pool{New: func() any { return new(Reader) }}

// NewReader returns a reader that reuses the memory of a closed one.
func NewReader(source io.Reader) *Reader {
	r := readers.Get().(*Reader)
	r.source, r.err, r.step = source, nil, (*Reader).header
	r.inPos, r.inEnd, r.bits, r.count, r.given, r.outPos = 0, 0, 0, 0, 0, 0
	return r
}

// Close gives the reader's memory to another. No Read of the source may still be running.
func (r *Reader) Close() {
	r.source = nil
	readers.Put(r)
}

// Read implements [io.Reader]. A stream that is cut off ends with [io.ErrUnexpectedEOF].
func (r *Reader) Read(p []byte) (int, error) {
	for r.given == r.outPos {
		if r.err != nil {
			return 0, r.err
		}
		if r.outPos >= outSize {
			passed := r.outPos - history
			copy(r.out[:], r.out[passed:r.outPos])
			r.start, r.given, r.outPos = max(r.start-passed, 0), history, history
		}
		r.err = r.step(r)
		r.crc = crc32.Update(r.crc, crc32.IEEETable, r.out[r.given:r.outPos])
		r.size += uint32(r.outPos - r.given)
	}
	n := copy(p, r.out[r.given:r.outPos])
	r.given += n
	return n, nil
}

// more waits for input, once the buffer is used up.
func (r *Reader) more() (err error) {
	r.inPos = 0
	r.inEnd, err = io.ReadAtLeast(r.source, r.in[:], 1)
	if err == io.EOF { //nolint:errorlint // as io.Reader has it
		return io.ErrUnexpectedEOF
	}
	return err
}

// refill moves buffered bytes to bits.
func (r *Reader) refill() {
	for ; r.count < 56 && r.inPos < r.inEnd; r.inPos++ {
		r.bits |= uint64(r.in[r.inPos]) << r.count
		r.count += 8
	}
}

// need waits until there are n bits.
func (r *Reader) need(n uint) error {
	for r.count < n {
		if r.inPos == r.inEnd {
			if err := r.more(); err != nil {
				return err
			}
		}
		r.refill()
	}
	return nil
}

func (r *Reader) drop(n uint) { r.bits, r.count = r.bits>>n, r.count-n }

// take returns the next n bits.
func (r *Reader) take(n uint) (int, error) {
	if err := r.need(n); err != nil {
		return 0, err
	}
	value := r.bits & (1<<n - 1)
	r.drop(n)
	return int(value), nil
}

// The flags of a member's header.
const (
	hasChecksum = 2 << iota
	hasExtra
	hasName
	hasComment
)

// headerReader reads a member's header. After an error its bytes are zero.
type headerReader struct {
	from *Reader
	crc  uint32
	err  error
}

func (h *headerReader) number(size int) (value int) {
	for i := 0; i < size && h.err == nil; i++ {
		var b int
		b, h.err = h.from.take(8)
		h.crc = crc32.IEEETable[byte(h.crc)^byte(b)] ^ h.crc>>8
		value |= b << (8 * i)
	}
	return value
}

func (r *Reader) header() error {
	const magic = 0x088B1F // with the only method
	h := headerReader{from: r, crc: 0xFFFFFFFF}
	start, flags := h.number(3), h.number(1)
	if h.err == nil && start != magic {
		return errHeader
	}
	h.number(6)
	if flags&hasExtra != 0 {
		h.number(h.number(2))
	}
	for _, text := range [...]int{hasName, hasComment} {
		for open := flags&text != 0; open; {
			open = h.number(1) != 0
		}
	}
	sum := int(uint16(^h.crc))
	if flags&hasChecksum != 0 && h.number(2) != sum && h.err == nil {
		return errHeader
	}
	r.start, r.crc, r.size, r.final, r.step = r.outPos, 0, 0, false, (*Reader).block
	return h.err
}

// trailer checks a member, and finds out whether another follows.
func (r *Reader) trailer() error {
	r.drop(r.count % 8)
	for _, want := range [...]uint32{r.crc, r.size} {
		got, err := r.take(32)
		if err != nil {
			return err
		}
		if uint32(got) != want {
			return errChecksum
		}
	}
	r.step = (*Reader).header
	if r.count > 0 || r.inPos < r.inEnd {
		return nil
	}
	var err error
	r.inPos = 0
	r.inEnd, err = io.ReadAtLeast(r.source, r.in[:], 1)
	return err
}
