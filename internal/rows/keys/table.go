package keys

import (
	"bytes"
	"math/bits"
	"slices"
)

// tableOverhead is the most that a table takes for a key, beside the key's bytes.
const tableOverhead = 24 + 4*8 + 4

// table is a hash table of keys with no pointer in it, so the collector has nothing to scan. The
// hash only finds candidates: keys are told apart by their bytes.
type table struct {
	// A slot is 0, or the low half of a key's hash above its place in entries plus one.
	slots   []uint64
	entries []entry
	arena   []byte
}

type entry struct {
	end  int // of the key in the arena; it starts where the one before ends
	rank rank
}

// sieve has a bit for each hash of a table. It is small enough for the processor's cache, and turns
// away most absent keys, which are nearly all that an upsert asks about.
type sieve []uint64

func newSieve(keys int) sieve { return make(sieve, 1<<bits.Len(uint(keys/4))) }

func (s sieve) add(hash uint64) { s[hash>>6&uint64(len(s)-1)] |= 1 << (hash & 63) }

func (s sieve) passes(hash uint64) bool { return s[hash>>6&uint64(len(s)-1)]&(1<<(hash&63)) != 0 }

// reset empties the table and makes room for so many keys.
func (t *table) reset(keys int) {
	size := 1 << bits.Len(uint(max(2*keys, 16)))
	t.slots = slices.Grow(t.slots[:0], size)[:size]
	clear(t.slots)
	t.entries, t.arena = slices.Grow(t.entries[:0], keys), t.arena[:0]
}

func (t *table) key(i int) []byte {
	if i == 0 {
		return t.arena[:t.entries[0].end]
	}
	return t.arena[t.entries[i-1].end:t.entries[i].end]
}

// find returns the key's place in entries, or -1 and the free slot where it belongs.
func (t *table) find(key []byte, hash uint64) (index int, slot uint64) {
	mask := uint64(len(t.slots) - 1)
	for slot = hash & mask; ; slot = (slot + 1) & mask {
		held := t.slots[slot]
		if held == 0 {
			return -1, slot
		}
		if index = int(uint32(held)) - 1; uint32(held>>32) == uint32(hash) && bytes.Equal(t.key(index), key) {
			return index, slot
		}
	}
}

func (t *table) has(key []byte, hash uint64) bool {
	index, _ := t.find(key, hash)
	return index >= 0
}

// put adds a key. If it was there, the later rank stays, and put returns the other.
func (t *table) put(key []byte, hash uint64, r rank) (loser rank, repeated bool) {
	index, slot := t.find(key, hash)
	if index >= 0 {
		if held := &t.entries[index].rank; r.after(*held) {
			r, *held = *held, r
		}
		return r, true
	}
	t.arena = append(t.arena, key...)
	t.entries = append(t.entries, entry{end: len(t.arena), rank: r})
	t.slots[slot] = hash<<32 | uint64(len(t.entries))
	if 2*len(t.entries) > len(t.slots) {
		t.grow()
	}
	return rank{}, false
}

func (t *table) grow() {
	old := t.slots
	t.slots = make([]uint64, 2*len(old))
	mask := uint64(len(t.slots) - 1)
	for _, held := range old {
		if held == 0 {
			continue
		}
		slot := held >> 32 & mask
		for t.slots[slot] != 0 {
			slot = (slot + 1) & mask
		}
		t.slots[slot] = held
	}
}
