package catalog

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzHint(f *testing.F) {
	for _, text := range []string{"12", "12\n", "dropped 7", "dropped ", "-1", "0", "99999999999999999999", "v3.metadata.json"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		read := parseHint(text, "etag")
		require.GreaterOrEqual(t, read.number, 0)
		require.False(t, read.dropped && read.number == 0)
		require.Equal(t, read, parseHint(read.text(), "etag"))
	})
}
