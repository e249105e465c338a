package trino

import (
	"strings"
	"testing"

	"github.com/lakeqlgo/lakeql-go/internal/testing/conformance"
	"github.com/lakeqlgo/lakeql-go/internal/testing/faults"
	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
)

// Every run breaks the DELETE statements, and a soak the reads before them too.
func TestSweepDeletes(t *testing.T) {
	r := newRig(t, "iceberg")
	r.settings.Retries = 1
	config := conformance.SweepConfig{Sample: 1, Seed: 1, Open: func(_ *testing.T, injector *faults.Injector) conformance.Source {
		s := r.reopen()
		s.cluster.client.Intercept = func(statement string, do func() error) error {
			if !testenv.Soak() && !strings.HasPrefix(statement, "DELETE") {
				return do()
			}
			return injector.Call(statement, do)
		}
		return s
	}}
	if testenv.Soak() {
		config.Sample = 0
	}
	conformance.SweepDeletes(t, conformance.Target{Source: r.Source, Schema: r.settings.Schema}, config, false, func(string) {})
}
