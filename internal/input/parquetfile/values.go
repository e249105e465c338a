package parquetfile

import (
	"encoding/binary"
	"errors"
	"slices"
	"unsafe"
)

var errIndex = errors.New("an index lies outside its dictionary")

// pageValues copies the values of one physical type out of a page.
type pageValues interface {
	// setDictionary keeps data, which holds n plain values.
	setDictionary(data []byte, n int) error
	// addPlain adds the first n values of data, and returns the rest.
	addPlain(to *buffer, data []byte, n int) ([]byte, error)
	skipPlain(data []byte, n int) ([]byte, error)
	addIndexed(to *buffer, indices []uint32) error
}

type fixedValues[T uint8 | uint32 | uint64] struct{ dictionary []T }

// booleans are packed as bits, which a flatCursor takes for indices into these two values.
type booleans = fixedValues[uint8]

func (v *fixedValues[T]) setDictionary(data []byte, n int) error {
	if v.dictionary = cast[T](data); n > len(v.dictionary) {
		return errCutPage
	}
	v.dictionary = v.dictionary[:n]
	return nil
}

func (*fixedValues[T]) addPlain(to *buffer, data []byte, n int) ([]byte, error) {
	size := n * int(unsafe.Sizeof(T(0)))
	if size > len(data) {
		return nil, errCutPage
	}
	to.data = append(to.data, data[:size]...)
	return data[size:], nil
}

func (v *fixedValues[T]) addIndexed(to *buffer, indices []uint32) error {
	out, dictionary := cast[T](extend(&to.data, len(indices)*int(unsafe.Sizeof(T(0)))))[:len(indices)], v.dictionary
	for i, index := range indices {
		if uint(index) >= uint(len(dictionary)) {
			return errIndex
		}
		out[i] = dictionary[index]
	}
	return nil
}

// extend lengthens a slice by n elements, which hold anything, and returns those.
func extend[T any](s *[]T, n int) []T {
	*s = slices.Grow(*s, n)[:len(*s)+n]
	return (*s)[len(*s)-n:]
}

// variableValues reads strings and binary values, each of which follows its length.
type variableValues struct {
	dictionary []byte
	entries    []span
	spans      [stageSize]span
}

type span struct{ start, size uint32 }

// locate finds the first values of data, and returns where they end.
func locate(spans []span, data []byte) (end int, err error) {
	for i := range spans {
		if end+4 > len(data) {
			return 0, errCutPage
		}
		size := binary.LittleEndian.Uint32(data[end:])
		spans[i] = span{uint32(end + 4), size}
		end += 4 + int(size)
	}
	if end > len(data) {
		return 0, errCutPage
	}
	return end, nil
}

func (v *variableValues) setDictionary(data []byte, n int) error {
	if n > len(data)/4 {
		return errCutPage
	}
	v.dictionary, v.entries = data, make([]span, n)
	_, err := locate(v.entries, data)
	return err
}

func (v *variableValues) addPlain(to *buffer, data []byte, n int) ([]byte, error) {
	end, err := locate(v.spans[:n], data)
	if err != nil {
		return nil, err
	}
	return data[end:], addSpans(to, data, v.spans[:n], end-4*n)
}

func (v *variableValues) addIndexed(to *buffer, indices []uint32) error {
	spans, entries, size := v.spans[:len(indices)], v.entries, 0
	for i, index := range indices {
		if uint(index) >= uint(len(entries)) {
			return errIndex
		}
		spans[i] = entries[index]
		size += int(entries[index].size)
	}
	return addSpans(to, v.dictionary, spans, size)
}

// addSpans adds values that take size bytes together.
func addSpans(to *buffer, from []byte, spans []span, size int) error {
	// One move of a fixed size is far cheaper than a call, and the next value covers the excess.
	const short = 16
	end := len(to.data)
	if end+size > mostBuffered {
		return errTooLarge
	}
	data, offsets := slices.Grow(to.data, size+short)[:end+size+short], extend(&to.offsets, len(spans))
	from = from[:cap(from)]
	for i, value := range spans {
		start, size := int(value.start), int(value.size)
		if size <= short && start+short <= len(from) {
			*(*[short]byte)(data[end : end+short]) = [short]byte(from[start : start+short])
		} else {
			copy(data[end:], from[start:start+size])
		}
		end += size
		offsets[i] = int32(end)
	}
	to.data = data[:end]
	return nil
}
