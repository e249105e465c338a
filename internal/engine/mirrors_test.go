package engine

import (
	"testing"

	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
)

func TestStoredCursorsAndMarksOpenWhole(t *testing.T) {
	testenv.RequireReadsWhole[cursor](t, "testdata/cursor-v*.json")
	testenv.RequireReadsWhole[mirrorMark](t, "testdata/mirror-v*.json")
}
