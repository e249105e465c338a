package postgres

import (
	"strings"
	"testing"

	"github.com/lakeqlgo/lakeql-go/internal/testing/conformance"
	"github.com/lakeqlgo/lakeql-go/internal/testing/faults"
)

func TestSweepDeletes(t *testing.T) {
	f := newFixture(t)
	conformance.SweepDeletes(t, f.target(), conformance.SweepConfig{Open: func(_ *testing.T, injector *faults.Injector) conformance.Source {
		return f.through(func(statement string, do func() error) error {
			return injector.Call(strings.Fields(statement)[0], do)
		}).Database
	}}, false, func(string) {})
}
