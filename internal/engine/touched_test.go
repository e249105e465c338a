package engine_test

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/lakeql"
)

func TestAFileThatWasOnlyTouchedIsReadOnce(t *testing.T) {
	for name, others := range map[string]int64{"alone": 0, "beside a new file": 1} {
		t.Run(name, func(t *testing.T) {
			l, folder, touched := newLake(t), t.TempDir(), time.Now().Add(-time.Hour)
			touch := func(text string) { require.NoError(t, os.Chtimes(write(t, folder, "a.csv", text), touched, touched)) }
			write(t, folder, "first.csv", "n\n0\n")
			require.EqualValues(t, 1, l.newFiles(lakeql.Load{}, folder))
			write(t, folder, "a.csv", "n\n1\n")
			require.EqualValues(t, 1, l.newFiles(lakeql.Load{}, folder))

			touch("n\n1\n")
			if others > 0 {
				write(t, folder, "b.csv", "n\n2\n")
			}
			require.Equal(t, others, l.newFiles(lakeql.Load{}, folder))
			// A run that read the file would refuse this change, which keeps its size and time.
			touch("n\n9\n")
			require.Zero(t, l.newFiles(lakeql.Load{}, folder))

			touch("n\n1\n")
			for range 1 + others {
				_, err := l.Rollback(t.Context(), "t", lakeql.Rollback{})
				require.NoError(t, err)
			}
			require.Equal(t, 1+others, l.newFiles(lakeql.Load{}, folder), "a rollback takes the new version back too")
		})
	}
}
