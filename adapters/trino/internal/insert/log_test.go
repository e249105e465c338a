package insert

import (
	"testing"

	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
)

func TestEarlierVersionsEntriesAreReadWhole(t *testing.T) {
	testenv.RequireReadsWhole[struct {
		Loads    []attempt   `json:"load"`
		Verdicts []verdict   `json:"verdict"`
		Files    []rows.File `json:"file"`
	}](t, "testdata/log-*.json")
}

func TestAStoredSummaryReadsWhole(t *testing.T) {
	testenv.RequireReadsWhole[attempt](t, "testdata/summary-*.json")
}
