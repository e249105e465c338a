package units_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/cmd/lakeql/internal/units"
)

func TestDuration(t *testing.T) {
	for text, hours := range map[string]time.Duration{"0": 0, "0s": 0, "90d": 2160, "1.5d": 36, "1w2d3h": 219, "60m": 1} {
		got, err := units.Duration(text)
		require.NoError(t, err, text)
		require.Equal(t, hours*time.Hour, got, text)
	}
	for _, text := range []string{"", "90", "d", "-1d", "1.2.3d", "1y", "999999d"} {
		_, err := units.Duration(text)
		require.Error(t, err, text)
	}
}
