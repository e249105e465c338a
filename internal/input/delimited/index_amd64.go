//go:build !purego

package delimited

import "golang.org/x/sys/cpu"

var hasVectors = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasPOPCNT

// index is [indexWords], by the quickest means. Marks needs indexSlack more entries than data has bytes.
func index(marks []int32, data []byte, base int32, delimiter, quote byte) (count int) {
	whole := len(data) &^ 63
	if !hasVectors || whole == 0 {
		return indexWords(marks, data, base, delimiter, quote)
	}
	count = indexVectors(&marks[:whole+indexSlack][0], &data[0], whole, base, delimiter, quote)
	return count + indexWords(marks[count:], data[whole:], base+int32(whole), delimiter, quote)
}

// indexVectors indexes size bytes, a multiple of 64.
//
//go:noescape
func indexVectors(marks *int32, data *byte, size int, base int32, delimiter, quote byte) int
