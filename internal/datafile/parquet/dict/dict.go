// Package dict numbers the distinct values of a column, in the order in which they first appear.
package dict

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/lakeqlgo/lakeql-go/internal/datafile/parquet/encoding"
)

// The seeds differ from run to run, so that no input is slow every time. The numbering does not
// depend on them.
var seedA, seedB = rand.Uint64(), rand.Uint64()

// sample is after how many values a Builder judges whether the limit will hold.
const sample = 2048

// Builder holds the latest result, and memory to reuse for the next.
type Builder struct {
	// Indexes has the number of each value.
	Indexes []uint32
	// Numbers or Strings has the distinct values.
	Numbers []uint64
	Strings encoding.Strings

	slots  []uint32 // an open-addressed table of numbers, counted from 1
	keys   []key
	starts []int // where each of Strings begins
}

// key is a string of up to 15 bytes with its length, or the hash and length of a longer one.
type key struct{ low, high uint64 }

const longKey = 0xff << 56

// reset prepares for count values, and returns the table's size as a mask.
func (b *Builder) reset(count, limit int) uint64 {
	size := 4 << bits.Len(uint(min(count, limit)))
	b.slots = slices.Grow(b.slots[:0], size)[:size]
	clear(b.slots)
	b.Indexes = slices.Grow(b.Indexes[:0], count)[:count]
	b.Numbers, b.keys, b.starts = b.Numbers[:0], b.keys[:0], b.starts[:0]
	b.Strings.Reset()
	return uint64(size - 1)
}

// hopeless reports whether to give up on meeting one more distinct value at that position: past the
// limit, or when the sample repeats itself less than draws from limit values would.
func hopeless(distinct, position, count, limit int) bool {
	if distinct >= limit {
		return true
	}
	if limit >= count || position < sample || position > sample+16 {
		return false
	}
	return float64(distinct) > -float64(limit)*math.Expm1(-float64(position)/float64(limit))
}

func mix(a, b uint64) uint64 {
	high, low := bits.Mul64(a^seedA, b^seedB)
	return (high ^ low) * 0x9e3779b97f4a7c15 >> 32
}

// Numbers numbers values, and reports whether it did. Unless limit is at least len(values), it gives
// up as soon as it seems that more than limit are distinct.
func Numbers[T uint32 | uint64](b *Builder, values []T, limit int) bool {
	mask := b.reset(len(values), limit)
	slots, indexes := b.slots, b.Indexes[:len(values)]
	for i, value := range values {
		for slot := mix(uint64(value), 0); ; slot++ {
			number := slots[slot&mask]
			if number == 0 {
				if hopeless(len(b.Numbers), i, len(values), limit) {
					return false
				}
				b.Numbers = append(b.Numbers, uint64(value))
				number = uint32(len(b.Numbers))
				slots[slot&mask] = number
			} else if b.Numbers[number-1] != uint64(value) {
				continue
			}
			indexes[i] = number - 1
			break
		}
	}
	return true
}

// shortMasks keeps the first so many bytes of a key.
var shortMasks = func() (masks [16]key) {
	for n := range masks {
		masks[n] = key{1<<(8*min(n, 8)) - 1, 1<<(8*max(n-8, 0)) - 1}
	}
	return masks
}()

// Strings is as Numbers, and also gives up when the distinct values have more than maxBytes.
func Strings(b *Builder, values encoding.Strings, limit, maxBytes int) bool {
	count := len(values.Lengths)
	mask := b.reset(count, limit)
	values.Data = slices.Grow(values.Data, 16) // a key is read as two whole words
	slots, indexes, data := b.slots, b.Indexes[:count], values.Data[:len(values.Data)+16]
	at := 0
	for i, length := range values.Lengths {
		var k key
		if uint32(length) < 16 {
			words, keep := (*[16]byte)(data[at:]), &shortMasks[length&15]
			k = key{binary.LittleEndian.Uint64(words[:]) & keep.low, binary.LittleEndian.Uint64(words[8:])&keep.high | uint64(length)<<56}
		} else {
			k = key{xxh3.Hash(data[at : at+int(length)]), longKey | uint64(length)}
		}
		for slot := mix(k.low, k.high); ; slot++ {
			number := slots[slot&mask]
			if number == 0 {
				if hopeless(len(b.keys), i, count, limit) || len(b.Strings.Data)+int(length) > maxBytes {
					return false
				}
				number = b.add(k, data[at:at+int(length)])
				slots[slot&mask] = number
			} else if b.keys[number-1] != k || length >= 16 && !bytes.HasPrefix(b.Strings.Data[b.starts[number-1]:], data[at:at+int(length)]) {
				continue
			}
			indexes[i] = number - 1
			break
		}
		at += int(length)
	}
	return true
}

func (b *Builder) add(k key, value []byte) uint32 {
	b.keys, b.starts = append(b.keys, k), append(b.starts, len(b.Strings.Data))
	b.Strings.Add(value)
	return uint32(len(b.keys))
}
