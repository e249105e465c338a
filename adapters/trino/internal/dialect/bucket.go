package dialect

import (
	"fmt"
	"strconv"

	"github.com/lakeqlgo/lakeql-go/schema"
)

// bucket computes Iceberg's bucket transform, for which Trino has no function. It reports false for
// the types whose bytes SQL cannot give.
func bucket(column string, t schema.Type, n int) (string, bool) {
	var bytes string
	switch t.Kind {
	case schema.Int, schema.Long:
		bytes = "reverse(to_big_endian_64(" + column + "))"
	case schema.Date:
		bytes = "reverse(to_big_endian_64(date_diff('day', DATE '1970-01-01', " + column + ")))"
	case schema.String:
		bytes = "to_utf8(" + column + ")"
	case schema.Binary, schema.UUID:
		bytes = "CAST(" + column + " AS varbinary)"
	default:
		return "", false
	}
	return "CAST(bitwise_and(" + murmur3(bytes) + ", 2147483647) % " + strconv.Itoa(n) + " AS varchar)", true
}

// murmur3 is the 32-bit x86 hash with seed 0, on bigints that hold 32 bits.
func murmur3(bytes string) string {
	word := func(start string) string { // little-endian, and filled up with zeros at the end
		return "from_big_endian_64(reverse(rpad(substr(b, " + start + ", 4), 8, X'00')))"
	}
	scramble := func(k string) string { return times(rotate(times(k, 0xcc9e2d51), 15), 0x1b873593) }
	fold := func(h string, bits int) string {
		return let("v", h, fmt.Sprintf("bitwise_xor(v, bitwise_right_shift(v, %d))", bits))
	}
	step := "(" + rotate("bitwise_xor(h, "+scramble(word("i * 4 - 3"))+")", 13) + " * 5 + 3864292196) % 4294967296"
	h := "reduce(sequence(0, length(b) / 4), BIGINT '0', (h, i) -> IF(i = 0, h, " + step + "), h -> h)"
	h = "bitwise_xor(bitwise_xor(" + h + ", " + scramble(word("length(b) / 4 * 4 + 1")) + "), length(b))"
	return let("b", bytes, fold(times(fold(times(fold(h, 16), 0x85ebca6b), 13), 0xc2b2ae35), 16))
}

// let names a value, which would otherwise be spelled out, and computed, more than once.
func let(name, value, expression string) string {
	return "transform(ARRAY[" + value + "], " + name + " -> " + expression + ")[1]"
}

// times multiplies in two halves, as a bigint would overflow.
func times(value string, factor uint32) string {
	return let("v", value, fmt.Sprintf("(v * %d + v * %d %% 65536 * 65536) %% 4294967296", factor&0xffff, factor>>16))
}

func rotate(value string, bits int) string {
	return let("v", value, fmt.Sprintf("bitwise_left_shift(v, %d) %% 4294967296 + bitwise_right_shift(v, %d)", bits, 32-bits))
}
