package parquetfile

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
)

// int96Array returns the timestamps of Impala, Hive and Spark in a type that holds them all. No one
// type does: 9999-12-31, the usual "for ever", is beyond a count of nanoseconds.
func int96Array(values []parquet.Int96, valid []byte, nulls int) arrow.ArrayData {
	const julianEpoch, microsPerDay = 2_440_588, 86_400_000_000
	micros, rest := make([]int64, len(values)), make([]int16, len(values))
	far, fine := false, false
	for i, value := range values {
		if nulls > 0 && bitutil.BitIsNotSet(valid, i) {
			continue
		}
		nanos, day := int64(binary.LittleEndian.Uint64(value[:8])), int32(binary.LittleEndian.Uint32(value[8:]))
		micros[i], rest[i] = (int64(day)-julianEpoch)*microsPerDay+nanos/1000, int16(nanos%1000)
		far = far || micros[i] >= math.MaxInt64/1000 || micros[i] <= math.MinInt64/1000
		fine = fine || rest[i] != 0
	}
	if far && fine {
		texts := array.NewStringBuilder(memory.DefaultAllocator)
		for i := range values {
			if nulls > 0 && bitutil.BitIsNotSet(valid, i) {
				texts.AppendNull()
				continue
			}
			texts.Append(time.UnixMicro(micros[i]).Add(time.Duration(rest[i])).UTC().Format("2006-01-02T15:04:05.999999999"))
		}
		return texts.NewArray().Data()
	}
	dataType := &arrow.TimestampType{Unit: arrow.Microsecond}
	if fine {
		dataType.Unit = arrow.Nanosecond
		for i := range micros {
			micros[i] = micros[i]*1000 + int64(rest[i])
		}
	}
	return array.NewData(dataType, len(values), []*memory.Buffer{wrap(valid), memory.NewBufferBytes(arrow.GetBytes(micros))}, nil, nulls, 0)
}
