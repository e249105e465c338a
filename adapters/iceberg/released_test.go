package iceberg

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/testing/conformance"
)

func TestALakeThatTheReleaseWrote(t *testing.T) {
	folder := t.TempDir()
	require.NoError(t, os.CopyFS(folder, os.DirFS("testdata/release-1")))
	conformance.Released(t, conformance.Target{Source: openFixture(t, folder).lake, Schema: "default"})
}
