package batch

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// Repeat returns a column of n rows, given one in which all rows have the same value.
func Repeat(same arrow.Array, n int) (_ arrow.Array, err error) {
	for same.Len() < n {
		same, err = array.Concatenate([]arrow.Array{same, same}, memory.DefaultAllocator)
		if err != nil {
			return nil, err
		}
	}
	return array.NewSlice(same, 0, int64(n)), nil
}
