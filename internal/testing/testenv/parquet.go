package testenv

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// RequirePortable has PyArrow verify the page checksums of Parquet files, and fails unless their only
// encodings are those that every engine reads.
func RequirePortable(t testing.TB, paths ...string) {
	t.Helper()
	require.NotEmpty(t, paths)
	found := Python(t, filepath.Join(Root(), "internal", "testing", "testenv", "testdata", "list_encodings.py"), paths...)
	require.Subset(t, []string{"PLAIN", "RLE", "RLE_DICTIONARY"}, strings.Fields(string(found)))
}
