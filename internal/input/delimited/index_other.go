//go:build !amd64 || purego

package delimited

func index(marks []int32, data []byte, base int32, delimiter, quote byte) int {
	return indexWords(marks, data, base, delimiter, quote)
}
