package object

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestACopyOfAMarkedFileIsNotMarked(t *testing.T) {
	mark := MarkOf("table")
	name := "data/" + mark.NewName()
	require.True(t, mark.On(name+".parquet"))
	require.True(t, mark.On(name+".parquet.partial"))
	for _, ending := range []string{".parquet.bak", ".csv", "-backup.parquet", " copy.parquet"} {
		require.False(t, mark.On(name+ending), ending)
	}
}
