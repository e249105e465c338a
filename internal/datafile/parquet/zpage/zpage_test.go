package zpage

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/require"
)

func newCompressor() *Compressor {
	general, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithAllLitEntropyCompression(true), zstd.WithEncoderConcurrency(1))
	return &Compressor{General: general}
}

var decoder, _ = zstd.NewReader(nil)

func requireEveryWayComesBack(t *testing.T, c *Compressor, page Page) {
	t.Helper()
	for _, w := range append(ways(page.Width), way{kind: noRepeats}, way{kind: starts}, way{kind: words}, way{kind: everywhere}) {
		w.plain = len(page.Data)%3 == 0
		frame := c.frame(nil, page, w)
		got, err := decoder.DecodeAll(frame, nil)
		require.NoError(t, err, "%+v", w)
		require.True(t, bytes.Equal(page.Data, got), "%+v", w)
		portably(func() { require.True(t, bytes.Equal(frame, c.frame(nil, page, w)), "%+v", w) })
	}
}

// portably does without assembly.
func portably(do func()) {
	a, b, c, d, e := markWords, lookUp, extend, split, encode
	defer func() { markWords, lookUp, extend, split, encode = a, b, c, d, e }()
	markWords, lookUp, extend, split, encode = markWordsPlainly, lookUpPlainly, extendPlainly, splitPlainly, encodePlainly
	do()
}

type shape struct {
	name  string
	width int
	value func(random *rand.Rand, i int) any
}

var shapes = []shape{
	{"counter", 8, func(_ *rand.Rand, i int) any { return int64(i) }},
	{"ids", 8, func(r *rand.Rand, _ int) any { return r.Int64N(2e6) }},
	{"small ids", 4, func(r *rand.Rand, i int) any { return int32(i/3 + r.IntN(40)) }},
	{"times", 8, func(r *rand.Rand, _ int) any { return 1.7e15 + r.Int64N(2.6e9)*1000 }},
	{"prices", 8, func(r *rand.Rand, _ int) any { return float64(r.IntN(1e6)) / 100 }},
	{"measures", 8, func(r *rand.Rand, _ int) any { return r.NormFloat64() }},
	{"zeros", 8, func(*rand.Rand, int) any { return int64(0) }},
	{"addresses", Strings, func(r *rand.Rand, _ int) any { return fmt.Sprintf("https://shop.example/p/%016x", r.Uint64()) }},
	{"hashes", Strings, func(r *rand.Rand, _ int) any { return fmt.Sprintf("%016x%016x", r.Uint64(), r.Uint64()) }},
	{"words", Strings, func(r *rand.Rand, _ int) any {
		var text strings.Builder
		for range 3 + r.IntN(100) {
			rank := uint64(math.Pow(20_000, r.Float64()))
			for letters, n := rand.New(rand.NewPCG(rank, 0)), 2+math.Log2(float64(rank))/2; n > 0; n-- {
				text.WriteByte("eeeettaaooiinnsshrdlcumwfgypb"[letters.IntN(29)])
			}
			text.WriteByte(' ')
		}
		return text.String()
	}},
	{"runs", Strings, func(r *rand.Rand, _ int) any {
		return strings.Repeat([]string{" ", "a ", "ab, c", "x"}[r.IntN(4)], 1<<r.IntN(18))
	}},
}

func (s shape) page(random *rand.Rand, levels, size int) Page {
	page := Page{Levels: levels, Width: s.width}
	for range levels {
		page.Data = append(page.Data, byte(random.IntN(8)))
	}
	for i := 0; len(page.Data) < levels+size; i++ {
		value := s.value(random, i)
		if text, ok := value.(string); ok {
			page.Data = append(binary.LittleEndian.AppendUint32(page.Data, uint32(len(text))), text...)
		} else {
			page.Data, _ = binary.Append(page.Data, binary.LittleEndian, value)
		}
	}
	return page
}

func TestEveryWayComesBack(t *testing.T) {
	random, c := rand.New(rand.NewPCG(1, 2)), newCompressor()
	for _, s := range shapes {
		for _, size := range []int{1, 9, 100, 700, 5000, blockBytes, blockBytes + 1, 3*blockBytes + 50} {
			requireEveryWayComesBack(t, c, s.page(random, []int{0, 6, 301, blockBytes + 3}[random.IntN(4)], size))
		}
	}
}

func TestPagesAreNoLargerThanTheGeneralEncoders(t *testing.T) {
	random, c := rand.New(rand.NewPCG(3, 4)), newCompressor()
	for _, s := range shapes {
		page := s.page(random, 6, sample)
		require.LessOrEqual(t, float64(len(c.Append(nil, page, &Column{}))), 1.05*float64(len(c.General.EncodeAll(page.Data, nil)))+sample/1000, s.name)
	}
}

func FuzzFramesComeBack(f *testing.F) {
	for _, s := range shapes {
		f.Add(s.page(rand.New(rand.NewPCG(5, 6)), 0, 300).Data[:300], uint8(0), uint8(2), true)
	}
	c := newCompressor()
	f.Fuzz(func(t *testing.T, data []byte, levels, times uint8, wide bool) {
		data = bytes.Repeat(data, int(times))
		requireEveryWayComesBack(t, c, Page{Data: data, Levels: min(int(levels), len(data)), Width: map[bool]int{false: 4, true: 8}[wide]})
	})
}

// BenchmarkBesideTheGeneralEncoder is why this package is there.
func BenchmarkBesideTheGeneralEncoder(b *testing.B) {
	for _, s := range shapes {
		c, page := newCompressor(), s.page(rand.New(rand.NewPCG(7, 8)), 6, map[bool]int{false: 160_000, true: 1 << 20}[s.width == Strings])
		for i, w := range []way{c.try(nil, page), {}} {
			b.Run(s.name+[]string{"/ours", "/general"}[i], func(b *testing.B) {
				var frame []byte
				b.SetBytes(int64(len(page.Data)))
				for b.Loop() {
					frame = c.frame(frame[:0], page, w)
				}
				b.ReportMetric(100*float64(len(frame))/float64(len(page.Data)), "%size")
			})
		}
	}
}
