package journal

import (
	"testing"

	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
)

func TestEarlierVersionsLedgersAreReadWhole(t *testing.T) {
	testenv.RequireReadsWhole[line](t, "testdata/ledger-*.json")
}
