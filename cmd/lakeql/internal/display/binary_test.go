package display

import (
	"io"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/value/render"
)

func TestOnlyTextCanHoldADecimalThatIsNoNumber(t *testing.T) {
	layout := arrow.NewSchema([]arrow.Field{{Name: "price", Type: &arrow.Decimal128Type{Precision: 5, Scale: 2}}}, nil)
	for format, refused := range map[Format]bool{CSV: false, JSONL: false, Parquet: true, Arrow: true} {
		builder := array.NewRecordBuilder(memory.DefaultAllocator, layout)
		builder.Field(0).(*array.Decimal128Builder).Append(render.NaN)
		reader, err := array.NewRecordReader(layout, []arrow.RecordBatch{builder.NewRecordBatch()})
		require.NoError(t, err)
		err = Rows{To: io.Discard, Format: format}.Write(t.Context(), reader)
		if refused {
			require.ErrorContains(t, err, `column "price" holds NaN`)
		} else {
			require.NoError(t, err)
		}
	}
}
