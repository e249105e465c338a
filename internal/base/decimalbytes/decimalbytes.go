// Package decimalbytes spells decimals as Iceberg and Parquet do: big-endian two's complement.
package decimalbytes

import (
	"encoding/binary"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
)

// Append appends all 16 bytes of n.
func Append(dst []byte, n decimal128.Num) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, uint64(n.HighBits())), n.LowBits())
}

// Shortest returns the end of number that has the same value in the fewest bytes.
func Shortest(number []byte) []byte {
	for len(number) > 1 && int8(number[0]) == int8(number[1])>>7 {
		number = number[1:]
	}
	return number
}
