package trino

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/lakeqlgo/lakeql-go/internal/testing/conformance"
	"github.com/lakeqlgo/lakeql-go/internal/testing/faults"
	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

func TestSweepInsert(t *testing.T) {
	r := newRig(t, "iceberg")
	if testenv.Soak() { // which gives each load a pending table
		r.settings.BatchSize = 2
	}
	r.sweep(false, "upsert")
}

func TestSweepHiveInsert(t *testing.T) { newRig(t, "hive").sweep(false, "append", "full_load") }

func TestSweepHiveFiles(t *testing.T) {
	newRig(t, "hive", withFiles).sweep(true, "append", "full_load")
}

// sweep tries a fault in each kind of call with which these scenarios change something, and in a soak
// every fault point of every scenario.
func (r *rig) sweep(mixed bool, scenarios ...string) {
	sample := 1
	if testenv.Soak() {
		sample, scenarios = 0, nil
	}
	r.settings.Retries = 1 // enough to get over one fault, and a dead process gives up sooner
	config := conformance.SweepConfig{Sample: sample, Brief: scenarios, Seed: 1, Slow: true, Mixed: mixed, Open: func(_ *testing.T, injector *faults.Injector) conformance.Source {
		s := r.reopen()
		s.cluster.client.Intercept = injector.Call
		if s.cluster.store != nil {
			s.cluster.store = faults.Store(s.cluster.store, injector.Call)
		}
		return s
	}}
	conformance.Sweep(r.t, conformance.Target{Source: r.Source, Schema: r.settings.Schema, Read: r.readAcrossTheGap}, config)
}

// readAcrossTheGap reads a table. A writer that dies between two renames leaves it missing, as the
// capabilities say; its rows must then be whole under the other name.
func (r *rig) readAcrossTheGap(ctx context.Context, schema, table string) ([]conformance.Row, error) {
	read := conformance.SQLReader(r.db, r.settings.Catalog+".")
	rows, err := read(ctx, schema, table)
	if errors.Is(err, lakeql.ErrNotFound) && r.settings.Catalog == "hive" && strings.HasPrefix(table, "full_load") {
		if aside := r.query("SHOW TABLES FROM hive." + schema + ` LIKE '\_lakeql\_old%' ESCAPE '\'`); len(aside) == 1 {
			return read(ctx, schema, aside[0])
		}
	}
	return rows, err
}
