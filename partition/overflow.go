package partition

import (
	"math"
	"math/big"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
)

// Overflows returns the rows of column that have no partition, because its value would not fit its
// type: Truncate rounds them down past the smallest number, or Hour cannot count that far.
func (f Field) Overflows(column arrow.Array) []int {
	overflows := f.overflowTest(column)
	if overflows == nil {
		return nil
	}
	var rows []int
	for row := range column.Len() {
		if overflows(row) && column.IsValid(row) {
			rows = append(rows, row)
		}
	}
	return rows
}

func (f Field) overflowTest(column arrow.Array) func(row int) bool {
	if c, ok := column.(*array.Timestamp); ok && f.Transform == Hour {
		return func(row int) bool {
			hour := floorDiv(int64(c.Value(row)), microsPerHour)
			return hour < math.MinInt32 || hour > math.MaxInt32
		}
	}
	if f.Transform != Truncate || f.checkNumber() != nil {
		return nil
	}
	// least is the smallest multiple of N that the type holds.
	switch c := column.(type) {
	case *array.Int32:
		least := math.MinInt32 / int32(f.N) * int32(f.N)
		return func(row int) bool { return c.Value(row) < least }
	case *array.Int64:
		least := math.MinInt64 / int64(f.N) * int64(f.N)
		return func(row int) bool { return c.Value(row) < least }
	case *array.Decimal128:
		smallest := decimal128.GetMaxValue(c.DataType().(*arrow.Decimal128Type).Precision).Negate()
		rest := new(big.Int).Rem(smallest.BigInt(), big.NewInt(int64(f.N)))
		least := smallest.Sub(decimal128.FromI64(rest.Int64()))
		return func(row int) bool { return c.Value(row).Less(least) }
	}
	return nil
}
