package squeeze

import (
	"bytes"
	"encoding/hex"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/require"
)

const size = 300_000

func noise() []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func digits() []byte { return []byte(hex.EncodeToString(noise()))[:size] }

func prose() (data []byte) {
	random := rand.New(rand.NewPCG(1, 2))
	for len(data) < size {
		word := uint64(math.Pow(20_000, random.Float64()))
		data = append(strconv.AppendUint(data, word*0x9e3779b97f4a7c15>>(30+word%20), 36), ' ')
	}
	return data
}

func TestEveryEffortMakesAValidFrame(t *testing.T) {
	decoder, err := zstd.NewReader(nil)
	require.NoError(t, err)
	defer decoder.Close()
	var c Compressor
	for _, data := range [][]byte{noise(), digits(), prose(), make([]byte, size)} {
		for _, length := range []int{1, leastCoded - 1, leastCoded, blockBytes, blockBytes + 1, size} {
			for e := store; e <= thorough; e++ {
				back, err := decoder.DecodeAll(c.frame([]byte{7}, data[:length], e)[1:], nil)
				require.NoError(t, err)
				require.True(t, bytes.Equal(data[:length], back))
			}
		}
	}
}

func TestEffortFollowsTheContent(t *testing.T) {
	var c Compressor
	series := Series{Text: true}
	for want, page := range [][]byte{store: noise(), huffman: digits(), fast: bytes.Repeat(noise()[:500], 100), thorough: prose()} {
		for range trialEvery + 1 {
			c.Append(nil, page, &series)
		}
		require.Equal(t, effort(want), series.effort)
	}
}
