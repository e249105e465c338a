// Package squeeze makes zstd frames with no more effort than their content repays. Packed numbers do
// not shrink at all, random ids shrink by Huffman coding alone, and prose repays a thorough search
// for repeats. Trying each way on a page now and then costs less than one way for all.
package squeeze

import (
	"github.com/klauspost/compress/huff0"
	"github.com/klauspost/compress/zstd"
)

// effort is a way to make a frame. Each takes longer than the one before.
type effort int

const (
	store effort = iota
	huffman
	fast
	thorough
)

const (
	// A page below tinyPage is stored, and one below leastTrial is not worth a trial.
	tinyPage, leastTrial = 64, 8 << 10
	// trialBytes is how much of a page is tried, and trialEvery for how many pages that holds.
	trialBytes, trialEvery = 256 << 10, 32
	window                 = 1 << 20
)

// Series is what has been learnt of pages that are alike. Its zero value is ready.
type Series struct {
	// Text allows the thorough search, which numbers never repay.
	Text bool

	effort effort
	left   int     // pages until the next trial
	ratio  float64 // of the sizes after and before, in the trial
}

// Compressor is for one goroutine. Its zero value is ready.
type Compressor struct {
	encoders [thorough + 1]*zstd.Encoder
	huffman  huff0.Scratch
}

// Append appends page, the next of a series, as one frame.
func (c *Compressor) Append(dst, page []byte, series *Series) []byte {
	switch {
	case len(page) < tinyPage:
		return c.frame(dst, page, store)
	case series.left == 0 && len(page) < leastTrial:
		return c.frame(dst, page, fast)
	case series.left == 0:
		// A page's start holds levels and lengths, so the values are judged by its end.
		dst = c.try(dst, page[max(0, len(page)-trialBytes):], series)
	}
	start := len(dst)
	dst = c.frame(dst, page, series.effort)
	series.left--
	if ratio := float64(len(dst)-start) / float64(len(page)); ratio < series.ratio*0.75 || ratio > series.ratio*1.25 {
		series.left = min(series.left, trialEvery/4) // the content has changed
	}
	return dst
}

// try sets the series' effort, and uses the end of dst to work in.
func (c *Compressor) try(dst, sample []byte, series *Series) []byte {
	most := fast
	if series.Text {
		most = thorough
	}
	start, chosen := len(dst), len(sample)
	series.effort, series.left = store, trialEvery
	for e := huffman; e <= most; e++ {
		dst = c.frame(dst[:start], sample, e)
		if size := len(dst) - start; size < chosen-chosen/worthwhile[e] {
			series.effort, chosen = e, size
		}
	}
	series.ratio = float64(chosen) / float64(len(sample))
	return dst[:start]
}

// worthwhile is the fraction (one in so many) that an effort must save over those before it.
var worthwhile = [...]int{huffman: 32, fast: 16, thorough: 40}

func (c *Compressor) frame(dst, data []byte, e effort) []byte {
	if e <= huffman {
		return c.literalFrame(dst, data, e)
	}
	if c.encoders[e] == nil {
		level := zstd.SpeedFastest
		if e == thorough {
			level = zstd.SpeedDefault
		}
		// NewWriter fails only on invalid options.
		c.encoders[e], _ = zstd.NewWriter(nil, zstd.WithEncoderLevel(level), zstd.WithEncoderConcurrency(1),
			zstd.WithEncoderCRC(false), zstd.WithWindowSize(window), zstd.WithAllLitEntropyCompression(true))
	}
	return c.encoders[e].EncodeAll(data, dst)
}
