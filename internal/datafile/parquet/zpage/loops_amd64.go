//go:build !purego

package zpage

import "golang.org/x/sys/cpu"

func init() {
	if cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT {
		markWords, lookUp, extend, split, encode = markWordsAVX2, lookUpAVX2, extendAVX2, splitAVX2, encodeAVX2
	}
}

func markWordsAVX2(marks []uint32, data []byte, start, size int) (n int)

func lookUpAVX2(found []sequence, marks []uint32, data []byte, table []uint32, length int) (n int)

func extendAVX2(found []sequence, data []byte, covered, end, least int) (n int)

func splitAVX2(out []coded, literals []byte, counts *[3][64]uint32, sequences []sequence, data []byte, start int) (n int)

func encodeAVX2(out []byte, writer *bitWriter, states *[3]uint32, tables *[3]codeTable, all []coded)
