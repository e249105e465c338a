package engine

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheDefaultMemoryStaysWithinAContainersLimit(t *testing.T) {
	const budget = 2048 << 20
	for limit, want := range map[uint64]int64{0: budget, math.MaxUint64: budget, 8 << 30: budget, 1000 << 20: 800 << 20, 32 << 20: leastMemory} {
		require.Equal(t, want, within(budget, limit), limit)
	}
}
