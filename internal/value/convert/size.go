package convert

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// Size returns about how many bytes the values from start to end take once they are plain.
func Size(column arrow.Array, start, end int) int64 {
	n := int64(end - start)
	if n <= 0 {
		return 0
	}
	var size int64
	switch a := column.(type) {
	case array.ExtensionArray:
		return Size(a.Storage(), start, end)
	case *array.Dictionary:
		return n * averageSize(a.Dictionary())
	case *array.RunEndEncoded:
		return n * averageSize(a.Values())
	case array.Union:
		for i := range a.NumFields() {
			size += Size(a.Field(i), 0, a.Field(i).Len())
		}
		return n * (size/int64(a.Len()) + 1)
	case *array.Struct:
		for i := range a.NumField() {
			size += Size(a.Field(i), start, end)
		}
		return size
	case *array.ListView, *array.LargeListView:
		for i := start; i < end; i++ {
			first, last := a.(array.ListLike).ValueOffsets(i)
			size += Size(a.(array.ListLike).ListValues(), int(first), int(last))
		}
		return 4*n + size
	case array.ListLike:
		first, _ := a.ValueOffsets(start)
		_, last := a.ValueOffsets(end - 1)
		return 4*n + Size(a.ListValues(), int(first), int(last))
	case array.BinaryLike:
		return 4*n + a.ValueOffset64(end-1) + int64(a.ValueLen(end-1)) - a.ValueOffset64(start)
	case array.ViewLike:
		for i := start; i < end; i++ {
			size += int64(a.ValueHeader(i).Len())
		}
		return 4*n + size
	}
	if t, ok := column.DataType().(arrow.FixedWidthDataType); ok {
		return n * int64(max(t.Bytes(), 1))
	}
	return n
}

func averageSize(values arrow.Array) int64 {
	return Size(values, 0, values.Len())/int64(max(values.Len(), 1)) + 1
}
