package files

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/rows"
)

// A file on disk is read in spans, and the same text in memory from start to end.
func TestSpansGiveWhatOneReaderGives(t *testing.T) {
	for seed := range 16 {
		r := rand.New(rand.NewPCG(uint64(seed), 1))
		x := newTable(r)
		x.rows = slices.Repeat(x.rows, 3000/len(x.rows))
		x.rows[2500] = slices.Clone(x.rows[2500])
		x.rows[2500][0] = `"` + strings.Repeat(`long\n`, 2000) + `"`
		for _, text := range list(x.csv(t, r), "\uFEFF"+x.csv(t, r), x.json(t, r)) {
			// With a known type, the long row is a bad one, whose line must be right.
			tr := trial{chunk: []int{20, 66_000}[seed%2] + r.IntN(3000), sample: 1, known: list("", x.types[0])[r.IntN(2)]}
			want, err := tr.text(t, text)
			require.NoError(t, err, "seed %d", seed)
			got, err := tr.files(t, filepath.Join(write(t, "data", text), "data"))
			require.NoError(t, err, "seed %d", seed)
			require.Equal(t, want.rows, got.rows, "seed %d", seed)
			require.Equal(t, strings.ReplaceAll(fmt.Sprint(want.bad), streamName, "data"), fmt.Sprint(got.bad), "seed %d", seed)
			require.Equal(t, want.digest, got.digest, "seed %d", seed)
			require.Equal(t, len(want.absent), len(got.absent), "seed %d", seed)
			require.EqualValues(t, len(text), got.progress, "seed %d", seed)
		}
	}
}

func TestTheRowLimitHoldsInSpans(t *testing.T) {
	start := "a\n" + strings.Repeat("x\n", 1<<20)
	for extra, refused := range map[int]bool{0: false, 2: true} {
		folder := write(t, "a.csv", start+strings.Repeat("x", rows.MaxRowBytes+extra)+"\nx\n")
		o, err := trial{chunk: 1 << 20}.files(t, folder)
		if refused {
			require.ErrorContains(t, err, fmt.Sprintf("a.csv:%d: the row is longer than the limit", 1<<20+2))
		} else {
			require.NoError(t, err)
			require.Len(t, o.rows, 1<<20+2)
		}
	}
}

// meddler runs a function when the third chunk has ended.
type meddler struct {
	rows.Discard

	meddle func()
}

func (m *meddler) Worker() rows.Worker { return m }

func (m *meddler) EndChunk(_ context.Context, chunk int) error {
	if chunk == 2 {
		m.meddle()
	}
	return nil
}

func TestAFileThatGrowsOrShrinksUnderItsSpansIsRefused(t *testing.T) {
	text := "a\n" + strings.Repeat("1234567\n", 1<<20)
	for _, size := range []int{len(text) + 8, len(text) - 8, len(text) / 2} {
		path := filepath.Join(write(t, "a.csv", text), "a.csv")
		options := rows.Options{Workers: 1, Memory: 1, Notice: func(string) {}, Progress: func(int64) {}}
		r, err := Files(Settings{}, list(path)).Open(t.Context(), options)
		require.NoError(t, err)
		err = r.Read(t.Context(), r.Columns(), &meddler{meddle: func() { require.NoError(t, os.Truncate(path, int64(size))) }})
		require.ErrorContains(t, err, "a.csv changed while it was being read")
		require.NoError(t, r.Close())
	}
}

func TestAFirstRowMayBeLongerThanASpan(t *testing.T) {
	long := strings.Repeat("x", 2<<20)
	for name, text := range map[string]string{
		"a.csv":  "a\n" + long + "\n" + strings.Repeat(long[:1000]+"\n", 9000),
		"a.json": `[{"a":"` + long + `"}` + strings.Repeat(`,{"a":"`+long[:1000]+`"}`, 9000) + "]",
	} {
		// The second file is not sampled, so nothing of it has been read ahead.
		folder := write(t, "0.csv", "a\n"+strings.Repeat("y\n", 100_000), name, text)
		o, err := trial{chunk: 100_000, sample: 1}.files(t, folder)
		require.NoError(t, err, name)
		require.Len(t, o.rows, 109_001, name)
		require.Equal(t, `"`+long+`"`, o.rows[100_000], name)
	}
}
