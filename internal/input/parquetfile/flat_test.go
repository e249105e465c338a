package parquetfile

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	pq "github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/stretchr/testify/require"
)

// encodeRuns spells random runs bit by bit, and returns their values too.
func encodeRuns(random *rand.Rand, width uint) (data []byte, values []uint32) {
	value := func() uint32 { return uint32(random.Uint64() & (1<<width - 1)) }
	for range 1 + random.IntN(6) {
		n := 1 + random.IntN(40)
		if random.IntN(2) == 0 {
			repeated := value()
			data = binary.AppendUvarint(data, uint64(n<<1))
			data = append(data, binary.LittleEndian.AppendUint32(nil, repeated)[:(width+7)/8]...)
			for range n {
				values = append(values, repeated)
			}
			continue
		}
		packed := make([]byte, n*int(width))
		for i := range uint(8 * n) {
			values = append(values, value())
			for bit := range width {
				packed[(i*width+bit)/8] |= byte(values[len(values)-1]>>bit&1) << ((i*width + bit) % 8)
			}
		}
		data = append(binary.AppendUvarint(data, uint64(n<<1|1)), packed...)
	}
	return data, values
}

func TestHybridReadsRunsOfEveryWidthInAnySteps(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for round := range uint(33 * 30) {
		data, want := encodeRuns(random, round%33)
		h, got := hybrid{data: data, width: round % 33}, make([]uint32, len(want))
		for rest := got; len(rest) > 0; {
			n := 1 + random.IntN(len(rest))
			require.NoError(t, h.read(rest[:n]))
			rest = rest[n:]
		}
		require.Equal(t, want, got)
		require.ErrorIs(t, h.read(got[:1]), errCutPage)
	}
}

// textColumn writes one optional column of strings, in small pages.
func textColumn(t testing.TB, values []parquet.ByteArray, defs []int16, options ...parquet.WriterProperty) []byte {
	root, err := pq.NewGroupNode("schema", parquet.Repetitions.Required, pq.FieldList{pq.NewByteArrayNode("text", parquet.Repetitions.Optional, -1)}, -1)
	require.NoError(t, err)
	var content bytes.Buffer
	options = append(options, parquet.WithDataPageSize(64), parquet.WithBatchSize(16), parquet.WithDictionaryPageSizeLimit(256))
	writer := file.NewParquetWriter(&content, root, file.WithWriterProps(parquet.NewWriterProperties(options...)))
	group, err := writer.AppendRowGroupChecked()
	require.NoError(t, err)
	column, err := group.NextColumn()
	require.NoError(t, err)
	_, err = column.(*file.ByteArrayColumnChunkWriter).WriteBatch(values, defs, nil)
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	return content.Bytes()
}

// FuzzFlatCursor holds the flat cursor against the library's. With delta, the column leaves its
// dictionary for an encoding that makes the flat cursor hand over.
func FuzzFlatCursor(f *testing.F) {
	var words []string
	for i := range 3000 {
		words = append(words, strings.Repeat(strconv.Itoa(i*i%(i/20+1)), i%13))
	}
	for i := range 4 {
		f.Add(strings.Join(words, " "), uint16(700*i), i&1 == 0, i&2 == 0)
	}
	f.Fuzz(func(t *testing.T, text string, step uint16, delta, version2 bool) {
		var values []parquet.ByteArray
		var defs []int16
		for word := range strings.SplitSeq(text, " ") {
			if defs = append(defs, int16(min(len(word), 1))); word != "" {
				values = append(values, []byte(word[1:]))
			}
		}
		var options []parquet.WriterProperty
		if delta {
			options = append(options, parquet.WithEncoding(parquet.Encodings.DeltaByteArray))
		}
		if version2 {
			options = append(options, parquet.WithDataPageVersion(parquet.DataPageV2))
		}
		reader, err := file.NewParquetReader(bytes.NewReader(textColumn(t, values, defs, options...)))
		require.NoError(t, err)
		general := func() (cursor, error) {
			pages, err := reader.RowGroup(0).Column(0)
			return cursorFor(addVariable[parquet.ByteArray])(pages), err
		}
		pages, err := reader.RowGroup(0).GetColumnPageReader(0)
		require.NoError(t, err)
		theirs, err := general()
		require.NoError(t, err)
		var read [2]buffer
		for i, c := range []cursor{theirs, &flatCursor{pages: pages, optional: true, values: &variableValues{}, general: general}} {
			read[i].reset()
			for left := len(defs); left > 0; left -= int(step) + 1 {
				require.NoError(t, c.read(&read[i], min(left, int(step)+1)))
			}
			require.NoError(t, c.close())
			read[i].data = append(read[i].data, 0) // an empty slice may be nil or not
		}
		require.Equal(t, read[0], read[1])
	})
}

func TestInt96WithFarDatesAndNanosecondsKeepsBoth(t *testing.T) {
	var far, fine parquet.Int96
	binary.LittleEndian.PutUint32(far[8:], 5_373_484)
	binary.LittleEndian.PutUint32(fine[8:], 2_440_588)
	binary.LittleEndian.PutUint64(fine[:8], uint64(time.Hour+1))
	texts := array.MakeFromData(int96Array([]parquet.Int96{far, fine}, nil, 0))
	require.Equal(t, `["9999-12-31T00:00:00" "1970-01-01T01:00:00.000000001"]`, texts.String())
}
