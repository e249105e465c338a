package driver_test

import (
	"testing"

	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
)

func TestStoredShapingReadsWhole(t *testing.T) {
	testenv.RequireReadsWhole[driver.Checkpoint](t, "testdata/checkpoint-shaping-*.json")
}
