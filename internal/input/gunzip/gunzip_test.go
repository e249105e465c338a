package gunzip

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"hash/crc32"
	"io"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
)

func packed(t testing.TB, data []byte, level int) []byte {
	var out bytes.Buffer
	w, err := gzip.NewWriterLevel(&out, level)
	require.NoError(t, err)
	w.Name, w.Comment, w.Extra = "a.csv", "note", []byte("extra")
	_, err = w.Write(data)
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return out.Bytes()
}

func unpacked(source io.Reader) ([]byte, error) {
	r := NewReader(source)
	defer r.Close()
	return io.ReadAll(r)
}

// mixed has matches of every length and distance, and bytes so rare that their codes are the longest.
func mixed(random *rand.Rand, size int) (data []byte) {
	for len(data) < size {
		for range random.IntN(20) {
			data = append(data, byte(8*bits.TrailingZeros32(random.Uint32())+random.IntN(8)))
		}
		distance := 1 + random.IntN(1<<random.IntN(16))
		for n := random.IntN(1 << random.IntN(10)); n > 0 && distance <= len(data); n-- {
			data = append(data, data[len(data)-distance])
		}
	}
	return data
}

func TestReadsWhatTheLibraryWrites(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, level := range []int{gzip.HuffmanOnly, gzip.NoCompression, gzip.BestSpeed, gzip.DefaultCompression} {
		for _, size := range []int{0, 1, 300, 2 * outSize} {
			first, second := mixed(random, size), mixed(random, size/7)
			stream := slices.Concat(packed(t, first, level), packed(t, nil, level), packed(t, second, level))
			for _, source := range []io.Reader{iotest.DataErrReader(bytes.NewReader(stream)), bytes.NewReader(stream), iotest.OneByteReader(bytes.NewReader(stream))} {
				got, err := unpacked(source)
				require.NoError(t, err)
				require.True(t, bytes.Equal(slices.Concat(first, second), got), "level %d, size %d", level, size)
			}
		}
	}
}

func TestChecksAHeadersChecksum(t *testing.T) {
	stream := []byte("\x1f\x8b\x08\x02\x00\x00\x00\x00\x00\x03..\x03\x00\x00\x00\x00\x00\x00\x00\x00\x00")
	_, err := unpacked(bytes.NewReader(stream))
	require.ErrorIs(t, err, errHeader)
	sum := crc32.ChecksumIEEE(stream[:10])
	stream[10], stream[11] = byte(sum), byte(sum>>8)
	_, err = unpacked(bytes.NewReader(stream))
	require.NoError(t, err)
}

func TestHandsOutWhatWasFlushedWithoutWaiting(t *testing.T) {
	var pipe bytes.Buffer // reading past its end would end the stream
	w, r := gzip.NewWriter(&pipe), NewReader(&pipe)
	for i := range 50 {
		line := bytes.Repeat(fmt.Appendf(nil, "%d,", i), i+1)
		_, err := w.Write(line)
		require.NoError(t, err)
		require.NoError(t, w.Flush())
		got := make([]byte, len(line))
		_, err = io.ReadFull(r, got)
		require.NoError(t, err)
		require.Equal(t, line, got)
	}
}

func agreesWithTheLibrary(t *testing.T, stream []byte) {
	var want []byte
	library, wantErr := gzip.NewReader(bytes.NewReader(stream))
	if wantErr == nil {
		want, wantErr = io.ReadAll(library)
	}
	got, err := unpacked(bytes.NewReader(stream))
	if wantErr == gzip.ErrHeader && len(stream) > 512 && err == nil { //nolint:errorlint // the library refuses long names
		return
	}
	require.Equal(t, wantErr == nil, err == nil, "%v, and the library: %v", err, wantErr)
	common := min(len(got), len(want))
	require.True(t, bytes.Equal(want[:common], got[:common]) && (err != nil || len(got) == len(want)))
}

func TestRefusesWhatIsCutOffOrDamaged(t *testing.T) {
	stream := packed(t, mixed(rand.New(rand.NewPCG(3, 4)), 1200), gzip.DefaultCompression)
	for i := range stream {
		_, err := unpacked(bytes.NewReader(stream[:i]))
		require.ErrorIs(t, err, io.ErrUnexpectedEOF, "cut at %d", i)
		for bit := range 8 {
			damaged := slices.Clone(stream)
			damaged[i] ^= 1 << bit
			agreesWithTheLibrary(t, damaged)
		}
	}
}

func FuzzReader(f *testing.F) {
	for _, size := range []int{0, 40, 1000} {
		for _, level := range []int{gzip.NoCompression, gzip.DefaultCompression} {
			f.Add(packed(f, mixed(rand.New(rand.NewPCG(5, 6)), size), level))
		}
	}
	f.Fuzz(agreesWithTheLibrary)
}
