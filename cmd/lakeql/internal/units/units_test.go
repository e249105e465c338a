package units_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/cmd/lakeql/internal/units"
)

func TestDuration(t *testing.T) {
	for text, hours := range map[string]time.Duration{"0": 0, "0s": 0, "90d": 2160, "1.5d": 36, "1w2d3h": 219, "60m": 1, "120min": 2} {
		got, err := units.Duration(text)
		require.NoError(t, err, text)
		require.Equal(t, hours*time.Hour, got, text)
	}
	for _, text := range []string{"", "90", "d", "-1d", "1.2.3d", "1y", "999999d"} {
		_, err := units.Duration(text)
		require.Error(t, err, text)
	}
}

func TestAge(t *testing.T) {
	now := time.Date(2024, 8, 31, 12, 0, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"30min": "2024-08-31 11:30:00", "6mo": "2024-02-29 12:00:00", "1y": "2023-08-31 12:00:00", "1y1mo1d": "2023-07-30 12:00:00",
	} {
		age, err := units.Age(text, now)
		require.NoError(t, err, text)
		require.Equal(t, want, now.Add(-age).Format(time.DateTime), text)
	}
	for _, text := range []string{"", "6", "6m", "6M", "1h30m", "1.5y", "-1y", "999y", "mo"} {
		_, err := units.Age(text, now)
		require.Error(t, err, text)
	}
}
