package testenv

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// RequireReadsWhole checks that a T holds all that is in some JSON files, which earlier versions stored.
func RequireReadsWhole[T any](t *testing.T, pattern string) {
	paths, err := filepath.Glob(pattern)
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		stored, err := os.ReadFile(path)
		require.NoError(t, err)
		var value T
		require.NoError(t, json.Unmarshal(stored, &value), path)
		again, err := json.Marshal(value)
		require.NoError(t, err)
		require.JSONEq(t, string(stored), string(again), path)
	}
}
