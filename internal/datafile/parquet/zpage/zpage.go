// Package zpage compresses Parquet pages as Zstandard frames (RFC 8878), in about half the time
// that a general encoder takes. It can because it knows where a page's repeats start: at the same
// bytes of each number, or with a word. For each column it tries its ways and the general encoder
// now and then, and keeps to the general one where that makes smaller pages.
package zpage

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/klauspost/compress/huff0"
	"github.com/klauspost/compress/zstd"
)

// Page is levels, and values after them.
type Page struct {
	Data []byte
	// Levels is how many bytes those take.
	Levels int
	// Width is that of each value, or Strings, or 0 for packed bits.
	Width int
}

// Strings is the Width of values that each follow their length.
const Strings = -1

// Column is what was learnt from the earlier pages of a column. Its zero value is ready.
type Column struct {
	way   way
	width int
	// untried counts the bytes since the ways were tried, and ratio is what the best made of that page.
	untried int
	ratio   float64
	worse   bool
}

// way is how to find repeats. The zero value leaves that to the general encoder.
type way struct {
	kind     kind
	from, to int // the bytes of each value that are looked up, in lanes
	// plain leaves what does not repeat as it is, in place of coding it by the frequency of its bytes.
	plain bool
}

type kind int

const (
	general kind = iota
	noRepeats
	lanes
	// Strings are searched at the start of each, of each word, or at each byte.
	starts
	words
	everywhere
)

const (
	// A column's ways are tried after so many bytes: at first, if its pages have come out larger, and anyway.
	firstTrial, earlyTrial, nextTrial = 64 << 10, 2 << 20, 32 << 20
	// A page must be this large to be a sample, and no larger than largestPage for our ways at all.
	leastSample, largestPage = 2 << 10, 8 << 20
	// A tinyPage is not worth compressing.
	tinyPage = 64
	// laneSample is how much of a page chooses among our ways, and sample how much text is held against the general encoder.
	laneSample, sample = 16 << 10, 256 << 10
	blockBytes         = 128 << 10
	// slack is how many elements the loops may touch past the end of a slice.
	slack = 128
)

// The inner loops. Some processors have them in assembly, with the same results.
var markWords, lookUp, extend, split, encode = markWordsPlainly, lookUpPlainly, extendPlainly, splitPlainly, encodePlainly

// Compressor is for one goroutine.
type Compressor struct {
	// General makes the frames that our ways would not make smaller.
	General *zstd.Encoder

	table     []uint32 // by hash, the last position
	nextValue int      // where the first string that is not marked yet starts
	marks     []uint32
	sequences []sequence
	coded     []coded
	literals  []byte
	huffman   huff0.Scratch
	counts    [3][64]uint32
	codes     [3]codeTable
}

// Append appends a frame of the page.
func (c *Compressor) Append(dst []byte, page Page, column *Column) []byte {
	if column.width != page.Width {
		*column = Column{width: page.Width}
	}
	if len(page.Data) <= tinyPage {
		return c.frame(dst, Page{Data: page.Data}, way{kind: noRepeats, plain: true})
	}
	if len(page.Data) > largestPage {
		return c.frame(dst, page, way{})
	}
	column.untried += len(page.Data)
	due := column.untried >= nextTrial || column.worse && column.untried >= earlyTrial || column.ratio == 0 && column.untried >= firstTrial
	if due = due && len(page.Data)-page.Levels >= leastSample; due {
		column.way = c.try(dst[len(dst):], page)
	}
	before := len(dst)
	dst = c.frame(dst, page, column.way)
	ratio := float64(len(dst)-before) / float64(len(page.Data))
	if due {
		column.untried, column.ratio = 0, ratio
	}
	column.worse = ratio > 1.15*column.ratio
	return dst
}

// try returns the best way for the page. It writes to scratch.
func (c *Compressor) try(scratch []byte, page Page) way {
	size := func(w way, most int) int {
		start := page
		start.Data = page.Data[:min(len(page.Data), page.Levels+most)]
		scratch = c.frame(scratch[:0], start, w)
		return len(scratch)
	}
	best := way{kind: noRepeats}
	least := size(best, laneSample)
	for _, w := range ways(page.Width) {
		if n := size(w, laneSample); n < least {
			best, least = w, n
		}
	}
	// The quickest is taken that is hardly larger than the smallest. Text is most of its table's bytes.
	plain := best
	plain.plain = true
	quickestFirst, tolerance, most := []way{plain, best, {}}, 20, sample/4
	if page.Width == Strings {
		quickestFirst, tolerance, most = []way{plain, best, {kind: words}, {}, {kind: everywhere}}, 32, sample
	}
	sizes := make([]int, len(quickestFirst))
	for i, w := range quickestFirst {
		sizes[i] = size(w, most)
	}
	least = slices.Min(sizes)
	enough := least + max(least/tolerance, min(len(page.Data), most)/1000)
	return quickestFirst[slices.IndexFunc(sizes, func(n int) bool { return n <= enough })]
}

// ways lists those that suit values of a width. Integers and times repeat their high bytes, and floats
// that were decimal numbers their low ones.
func ways(width int) (all []way) {
	if width == Strings {
		return []way{{kind: starts}}
	}
	for length := leastMatch; length < width && width <= 8; length++ {
		all = append(all, way{kind: lanes, from: width - length, to: width}, way{kind: lanes, to: length})
	}
	return all
}

func (c *Compressor) frame(dst []byte, page Page, w way) []byte {
	data := page.Data
	if w.kind == general || len(data) == page.Levels {
		return c.General.EncodeAll(data, dst)
	}
	const magic, singleSegmentOfKnownSize = 0xFD2FB528, 0xA0
	dst = append(binary.LittleEndian.AppendUint32(dst, magic), singleSegmentOfKnownSize)
	dst = binary.LittleEndian.AppendUint32(dst, uint32(len(data)))
	c.huffman.Reuse, c.huffman.WantLogLess = huff0.ReusePolicyNone, 6
	if w.kind != noRepeats {
		most := textTableBits
		if w.kind == lanes {
			most = laneTableBits
		}
		data, c.table = slices.Grow(data, slack), sized(c.table, 1<<min(most, bits.Len(uint(len(data)))))
		clear(c.table)
	}
	c.nextValue = page.Levels
	for start, end := 0, 0; start < len(data); start = end {
		end, c.sequences = min(start+blockBytes, len(data)), c.sequences[:0]
		if start < page.Levels {
			end = min(end, page.Levels)
		} else if w.kind != noRepeats {
			c.find(data, start, end, page.Width, w)
		}
		dst = c.appendBlock(dst, data, start, end, w.plain && end > page.Levels)
	}
	return dst
}
