package hive

import (
	"testing"

	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
)

func TestEarlierVersionsJournalsAreReadWhole(t *testing.T) {
	testenv.RequireReadsWhole[journal](t, "testdata/journal-*.json")
}
