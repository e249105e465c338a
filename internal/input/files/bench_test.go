package files

import (
	"os"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/rows"
)

// BenchmarkRead reads and parses the file that LAKEQL_BENCH_INPUT names, and drops the rows.
func BenchmarkRead(b *testing.B) {
	path := os.Getenv("LAKEQL_BENCH_INPUT")
	if path == "" {
		b.Skip("LAKEQL_BENCH_INPUT names no file")
	}
	source := Files(Settings{}, list(path))
	stat, err := source.Stat(b.Context())
	require.NoError(b, err)
	b.SetBytes(stat.Bytes)
	b.ReportAllocs()
	for b.Loop() {
		r, err := source.Open(b.Context(), rows.Options{Workers: runtime.GOMAXPROCS(0), Notice: func(string) {}, Progress: func(int64) {}})
		require.NoError(b, err)
		if err = r.Read(b.Context(), r.Columns(), rows.Discard{}); err != nil {
			require.ErrorIs(b, err, rows.ErrWidened)
			require.NoError(b, r.Read(b.Context(), r.Columns(), rows.Discard{}))
		}
		require.NoError(b, r.Close())
	}
}
