package trino

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/testing/conformance"
	"github.com/lakeqlgo/lakeql-go/internal/testing/faults"
	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
	"github.com/lakeqlgo/lakeql-go/lakeql"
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

func TestADeleteSparesThePartitionOfNulls(t *testing.T) {
	r := newRig(t, "iceberg")
	r.exec("CREATE SCHEMA IF NOT EXISTS ~", `CREATE TABLE ~.t WITH (partitioning = ARRAY['part', 'day(at)']) AS SELECT * FROM (VALUES
		(1, 'a', DATE '2999-01-01'), (2, NULL, NULL), (3, 'A', DATE '2999-01-01'), (4, 'b', DATE '2001-01-01')) v(id, part, at)`)
	result, err := r.DeleteRows(t.Context(), "t", lakeql.DeleteRows{Where: "part < 'a'"})
	require.NoError(t, err)
	require.EqualValues(t, 1, result.RowsDeleted)
	_, err = r.Maintain(t.Context(), "t", lakeql.Maintain{DeleteOlderThan: time.Hour, TimeColumn: "at"})
	require.NoError(t, err)
	require.Equal(t, []string{"1", "2"}, r.query("SELECT id FROM ~.t ORDER BY id"))
}
