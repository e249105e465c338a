package delimited

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestBothIndexersFindEveryMark(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		alphabet := ";\"\r\n\xBB\xA2ab,:cdefghijklmnopqrstuvwxyz"[:1+random.IntN(34)]
		data, want := make([]byte, random.IntN(400)), []int32{}
		for i := range data {
			choice := random.IntN(len(alphabet))
			if data[i] = alphabet[choice]; choice < 4 {
				want = append(want, int32(1000+i))
			}
		}
		for _, indexer := range []func([]int32, []byte, int32, byte, byte) int{index, indexWords} {
			marks := make([]int32, len(data)+2*indexSlack)
			require.Equal(t, want, marks[:indexer(marks, data, 1000, ';', '"')])
			require.Equal(t, make([]int32, indexSlack), marks[len(data)+indexSlack:], "it stays within its slack")
		}
	}
}

// Cut reads backwards, and the splitter forwards. They must agree on where records end.
func TestCutFindsTheSplittersLastEnd(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 50_000 {
		data := make([]byte, random.IntN(24))
		for i := range data {
			data[i] = "\"\"\",\n\ra "[random.IntN(8)]
		}
		dialect := Dialect{Delimiter: ',', Padded: random.IntN(2) == 0}
		s, want := newSplitter(dialect, data), 0
		for s.more() {
			if bounds := s.record(nil); int(bounds[len(bounds)-1]) < len(data) {
				want = s.pos
			}
		}
		s.release()
		require.Equal(t, want, dialect.Cut(data), "%q", data)
	}
}
