package render

import (
	"encoding/csv"
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/require"
)

func TestValuesAreSpelledAsByTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	same := func(want string, got []byte) {
		if want != string(got) {
			t.Fatalf("%s is spelled %s", want, got)
		}
	}
	for round := range int64(50_000) {
		n := int64(random.Uint64()) >> random.IntN(64)
		same(strconv.FormatInt(n, 10), integer(nil, n))
		same(strconv.FormatInt(round*10001, 10), integer(nil, round*10001))

		short := float64(n) / math.Pow10(random.IntN(9))
		for _, value := range []float64{short, -short, math.Nextafter(short, 0)} {
			if size := math.Abs(value); size == 0 || size >= 1e-6 && size < 1e15 {
				same(strconv.FormatFloat(value, 'f', -1, 64), []byte(strings.TrimSuffix(string(float(nil, value, 64)), ".0")))
			}
		}

		unscaled, scale := decimal128.FromI64(n).Mul(decimal128.FromI64(1<<random.IntN(40))), random.IntN(25)
		unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
		same("x"+new(big.Rat).SetFrac(unscaled.BigInt(), unit).FloatString(scale), decimal([]byte("x"), unscaled, scale))

		micros := n - n%int64(math.Pow10(random.IntN(8)))
		days, within := split(micros)
		same(time.UnixMicro(micros).UTC().Format("2006-01-02 15:04:05.999999"), clock(append(date(nil, days), ' '), within))
	}
}

func TestCSVQuotesOnlyWhatNeedsIt(t *testing.T) {
	layout := arrow.NewSchema([]arrow.Field{{Name: "a,b", Type: arrow.BinaryTypes.String}, {Name: "n", Type: arrow.PrimitiveTypes.Int64}}, nil)
	for text, quoted := range map[string]bool{
		"plain": false, "two words": false, "é": false, "": true, " a": true, "a\u00a0": true, `"`: true, ",": true, "a\nb": true,
		"0123456,": true, "01234567,": true, `0123"4567890123456`: true,
	} {
		builder := array.NewRecordBuilder(memory.DefaultAllocator, layout)
		builder.Field(0).(*array.StringBuilder).AppendValues([]string{",", "x", text, ""}, []bool{true, true, true, false})
		builder.Field(1).(*array.Int64Builder).AppendValues([]int64{0, 1, 0, 3}, []bool{true, true, false, true})
		lines := string(CSV(CSVHeader(nil, []string{"a,b", "n"}), builder.NewRecordBatch().NewSlice(1, 4)))

		rows, err := csv.NewReader(strings.NewReader(lines)).ReadAll()
		require.NoError(t, err)
		require.Equal(t, [][]string{{"a,b", "n"}, {"x", "1"}, {text, ""}, {"", "3"}}, rows)
		require.Equal(t, quoted, strings.HasPrefix(lines, "\"a,b\",n\nx,1\n\""), text)
		require.True(t, strings.HasSuffix(lines, "\n,3\n"), "null has no quotes")
	}
}
