package extsort

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
)

// A record is the lengths of its key and its value, as varints, and then the two.
func appendRecord(dst, key, value []byte) []byte {
	dst = binary.AppendUvarint(binary.AppendUvarint(dst, uint64(len(key))), uint64(len(value)))
	return append(append(dst, key...), value...)
}

// parse returns the key of the record that data starts with, where its value starts, and its size.
func parse(data []byte) (key []byte, value, size int) {
	keyLength, valueLength, at := int(data[0]), int(data[1]), 2
	if keyLength|valueLength >= 0x80 {
		first, n := binary.Uvarint(data)
		second, m := binary.Uvarint(data[n:])
		keyLength, valueLength, at = int(first), int(second), n+m
	}
	return data[at : at+keyLength], at + keyLength, at + keyLength + valueLength
}

// entry is a record's place in a table, and eight bytes of its key.
type entry struct {
	word         uint64
	page, offset uint32
}

// entryCost is the memory that sorting takes for each record: an entry, twice.
const entryCost = 32

// table sorts records where they lie in memory. Its time goes into waiting for that, so it visits each seldom.
type table struct {
	pages          [][]byte
	entries, spare []entry
	// shared is what all keys start with. Each word follows it, but those of the first stale entries.
	shared         []byte
	stale, longest int
	// fetched gives a use to bytes that are only read to have them in the processor's cache.
	fetched byte
}

func (t *table) reset() {
	clear(t.pages)
	*t = table{pages: t.pages[:0], entries: t.entries[:0], spare: t.spare}
}

// add takes records that stand back to back.
func (t *table) add(page []byte) {
	const ahead = 1024
	entries, shared, longest, fetched := t.entries, t.shared, t.longest, t.fetched
	for offset := 0; offset < len(page); {
		fetched += page[min(offset+ahead, len(page)-1)] + page[min(offset+ahead+cacheLine, len(page)-1)]
		key, _, size := parse(page[offset:])
		if len(entries) == 0 {
			shared = key
		} else if !bytes.HasPrefix(key, shared) {
			shared, t.stale = sharedStart(shared, key), len(entries)
		}
		entries = append(entries, entry{wordAt(key[len(shared):]), uint32(len(t.pages)), uint32(offset)})
		offset, longest = offset+size, max(longest, len(key))
	}
	t.pages, t.entries, t.shared, t.longest, t.fetched = append(t.pages, page), entries, shared, longest, fetched
}

const cacheLine = 64

// fetch reads the starts of these entries' records. No read waits for another, as those of their users would.
func (t *table) fetch(entries []entry) {
	fetched := t.fetched
	for _, e := range entries {
		record := t.at(e)
		fetched += record[0] + record[min(cacheLine, len(record)-1)] + record[min(2*cacheLine, len(record)-1)]
	}
	t.fetched = fetched
}

func (t *table) at(e entry) []byte { return t.pages[e.page][e.offset:] }

func (t *table) key(e entry) []byte {
	key, _, _ := parse(t.at(e))
	return key
}

// records yields each entry's record, with whatever follows it.
func (t *table) records(yield func([]byte) bool) {
	const together = 64
	for some := range slices.Chunk(t.entries, together) {
		t.fetch(some)
		for _, e := range some {
			if !yield(t.at(e)) {
				return
			}
		}
	}
}

// all yields the keys and values.
func (t *table) all(yield func(key, value []byte) bool) {
	for record := range t.records {
		if key, value, size := parse(record); !yield(key, record[value:size]) {
			return
		}
	}
}

func (t *table) sort() {
	t.spare = slices.Grow(t.spare[:0], len(t.entries))[:len(t.entries)]
	t.loadWords(t.entries[:t.stale], len(t.shared))
	t.sortFrom(t.entries, len(t.shared))
}

func (t *table) loadWords(entries []entry, depth int) {
	for i, e := range entries {
		entries[i].word = wordAt(t.key(e)[depth:])
	}
}

// sortFrom sorts entries whose keys are alike before depth: by their words, which start there, and then
// those that are still alike by the next eight bytes in which they differ.
func (t *table) sortFrom(entries []entry, depth int) {
	t.sortByWord(entries)
	for depth += 8; len(entries) > 1 && depth < t.longest; {
		count := 1
		for count < len(entries) && entries[count].word == entries[0].word {
			count++
		}
		alike := entries[:count]
		if next, differ := t.firstDifference(alike, depth); differ {
			t.loadWords(alike, next)
			t.sortFrom(alike, next)
		}
		entries = entries[count:]
	}
}

// firstDifference finds where keys differ that are alike before depth.
func (t *table) firstDifference(entries []entry, depth int) (int, bool) {
	if len(entries) < 2 {
		return 0, false
	}
	first := t.key(entries[0])
	if depth >= len(first) { // No key is the start of another, so all end here.
		return 0, false
	}
	t.fetch(entries[:min(len(entries), 1024)])
	shared := first[depth:]
	for i := 1; i < len(entries) && len(shared) > 0; i++ {
		shared = sharedStart(shared, t.key(entries[i])[depth:])
	}
	return depth + len(shared), depth+len(shared) < len(first)
}

func sharedStart(a, b []byte) []byte {
	if bytes.HasPrefix(b, a) {
		return a
	}
	n := 0
	for n < len(b) && a[n] == b[n] {
		n++
	}
	return a[:n]
}

// wordAt returns the first eight bytes, padded with zeros.
func wordAt(key []byte) uint64 {
	if cap(key) >= 8 {
		return binary.BigEndian.Uint64(key[:8]) &^ (1<<(8*max(8-len(key), 0)) - 1)
	}
	var padded [8]byte
	copy(padded[:], key)
	return binary.BigEndian.Uint64(padded[:])
}

// sortByWord is a radix sort from the lowest byte up, which passes over the bits that never differ.
func (t *table) sortByWord(entries []entry) {
	const few = 48
	if len(entries) <= few {
		insertionSort(entries)
		return
	}
	var differing uint64
	for _, e := range entries {
		differing |= e.word ^ entries[0].word
	}
	from, to := entries, t.spare[:len(entries)]
	for differing != 0 {
		shift := bits.TrailingZeros64(differing) & 63
		differing &^= 0xff << shift
		var starts [256]uint32
		for _, e := range from {
			starts[byte(e.word>>shift)]++
		}
		var sum uint32
		for i, count := range &starts {
			starts[i], sum = sum, sum+count
		}
		for _, e := range from {
			digit := byte(e.word >> shift)
			to[starts[digit]] = e
			starts[digit]++
		}
		from, to = to, from
	}
	if &from[0] != &entries[0] {
		copy(entries, from)
	}
}

func insertionSort(entries []entry) {
	for i, e := range entries {
		for ; i > 0 && entries[i-1].word > e.word; i-- {
			entries[i] = entries[i-1]
		}
		entries[i] = e
	}
}
