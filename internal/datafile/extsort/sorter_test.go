package extsort

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/lakeqlgo/lakeql-go/internal/rows"
)

type pair struct{ key, value string }

func fill(ctx context.Context, s *Sorter, records []pair) error {
	chunks := slices.Collect(slices.Chunk(records, 97))
	group, ctx := errgroup.WithContext(ctx)
	for first := range s.workers {
		group.Go(func() error {
			worker := s.Worker()
			for chunk := first; chunk < len(chunks); chunk += s.workers {
				for _, r := range chunks[chunk] {
					worker.Add([]byte(r.key), []byte(r.value))
				}
				if err := worker.EndChunk(ctx, chunk); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

func TestTheResultIsThatOfAStableSort(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for name, key := range map[string]func(i int) string{
		"one":       func(int) string { return "k" },
		"few":       func(int) string { return fmt.Sprintf("camp_%d\x00", random.IntN(12)) },
		"random":    func(int) string { return string(binary.BigEndian.AppendUint64([]byte{1}, random.Uint64())) },
		"ascending": func(i int) string { return fmt.Sprintf("%08d", i) },
		"falling":   func(i int) string { return fmt.Sprintf("%08d", 1e6-i/3) },
		"zeros":     func(int) string { return strings.Repeat("\x00", random.IntN(30)) + "\x01" },
		"long": func(int) string {
			return fmt.Sprint(random.IntN(3), strings.Repeat("x", 150), random.IntN(9), strings.Repeat("y", random.IntN(20)), ".")
		},
	} {
		for _, memory := range []int64{20 << 10, 300 << 10, 64 << 20} {
			records := make([]pair, 1+random.IntN(6000))
			for i := range records {
				records[i] = pair{key(i), fmt.Sprint(i, strings.Repeat(" ", random.IntN(500)/499*3000))}
			}
			s := New(1+random.IntN(3), memory)
			require.NoError(t, fill(t.Context(), s, records))
			var got []pair
			var turns rows.Turns
			require.NoError(t, s.Merge(t.Context(), func(total int) int { return total / 10 }, func(ctx context.Context, r Range) error {
				return turns.Do(ctx, r.Number, func() error {
					before := len(got)
					for key, value := range r.Records {
						got = append(got, pair{string(key), string(value)})
					}
					if len(got) == before {
						return errors.New("an empty range")
					}
					return nil
				})
			}))
			slices.SortStableFunc(records, func(a, b pair) int { return strings.Compare(a.key, b.key) })
			require.True(t, slices.Equal(records, got), "%s in %d bytes", name, memory)
			require.NoError(t, s.Close())
		}
	}
}

func TestRangesStaySmallWhenAllKeysAreEqual(t *testing.T) {
	const memory = 1 << 20
	s := New(1, memory)
	defer s.Close()
	require.NoError(t, fill(t.Context(), s, slices.Repeat([]pair{{"k", strings.Repeat("v", 200)}}, 100_000)))
	most, all := 0, 0
	require.NoError(t, s.Merge(t.Context(), func(total int) int { return total }, func(_ context.Context, r Range) error {
		count := 0
		for range r.Records {
			count++
		}
		most, all = max(most, count), all+count
		return nil
	}))
	require.Equal(t, 100_000, all)
	require.Less(t, most*200, memory/4)
	require.Greater(t, s.store.Spilled(), int64(20_000_000))
}
