package trino

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/testing/faults"
	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

func TestInsertCutsBatchesBySize(t *testing.T) {
	for _, longest := range variants(10_000, defaultStatementLength) {
		t.Run(fmt.Sprint(longest), func(t *testing.T) {
			r := newRig(t, "iceberg", func(_ *testing.T, c *Config) { c.MaxStatementLength = longest })
			r.cluster.client.Intercept = func(statement string, do func() error) error {
				assert.LessOrEqual(t, len(statement), longest)
				return do()
			}
			var text strings.Builder
			text.WriteString("id,note\n")
			for id := range 30 {
				fmt.Fprintf(&text, "%d,%s\n", id, strings.Repeat("'", longest/50))
			}
			require.EqualValues(t, 30, r.must(lakeql.Load{}, text.String()).RowsWritten)
			require.Equal(t, []string{fmt.Sprint("30|", 30*longest/50)}, r.query("SELECT count(DISTINCT id), sum(length(note)) FROM ~.t"))
			require.Equal(t, []string{"_lakeql_loads"}, r.ownTables())

			r.cluster.client.Intercept = func(statement string, do func() error) error {
				if err := do(); err != nil || !strings.HasPrefix(statement, "CREATE TABLE") {
					return err
				}
				return faults.ErrInjected
			}
			_, err := r.try(lakeql.Load{}, text.String())
			require.ErrorIs(t, err, faults.ErrInjected)
			require.Equal(t, []string{"_lakeql_loads"}, r.ownTables(), "a pending table whose reply was lost is dropped")

			_, err = r.try(lakeql.Load{}, "id,note\n1,"+strings.Repeat("x", longest))
			require.ErrorIs(t, err, lakeql.ErrValidation)
			require.ErrorContains(t, err, "Load.WriteStrategy storage")
		})
	}
}

func TestInsertPastThePartitionLimitChangesNothing(t *testing.T) {
	r := newRig(t, "iceberg")
	text := "id\n"
	for id := range 500 {
		text += fmt.Sprintln(id)
	}
	load := lakeql.Load{PartitionBy: must(partition.Parse("id"))}
	if testenv.Soak() { // Trino opens a hundred files before it gives up
		_, err := r.try(load, text)
		require.ErrorIs(t, err, lakeql.ErrQuery)
		require.ErrorContains(t, err, "Load.WriteStrategy storage")
	}
	load.MaxPartitions = 10
	_, err := r.try(load, text)
	require.ErrorContains(t, err, "Load.MaxPartitions")
	require.Empty(t, must(r.Tables(t.Context(), r.settings.Schema)))
}

func TestFullLoadKeepsTheDefinition(t *testing.T) {
	r := newRig(t, "iceberg")
	r.exec("CREATE SCHEMA ~")
	constraints := map[string]string{"merged": " NOT NULL COMMENT 'the key'"}
	for _, table := range variants("replaced", "merged") { // TestPresentTrino has the second, too
		constraint := constraints[table]
		r.exec("CREATE TABLE ~."+table+" (id bigint"+constraint+", part varchar) COMMENT 'it''s é, (really)' "+
			"WITH (partitioning = ARRAY['truncate(part, 1)'], sorted_by = ARRAY['id'], format = 'ORC')",
			"INSERT INTO ~."+table+" VALUES (1, 'a'), (2, 'b')")
		before := r.query("SHOW CREATE TABLE ~." + table)
		result := r.must(lakeql.Load{Table: table, Strategy: lakeql.FullLoad}, "id,part\n3,a\n4,c\n5,c\n")
		require.EqualValues(t, 2, result.RowsDeleted)
		require.Equal(t, before, r.query("SHOW CREATE TABLE ~."+table))
		require.Equal(t, []string{"3|a", "4|c", "5|c"}, r.query("SELECT * FROM ~."+table))
	}
	r.exec("COMMENT ON COLUMN ~.replaced.id IS 'the key'")
	r.must(lakeql.Load{Table: "replaced", Strategy: lakeql.FullLoad, AllowEmpty: true}, "id,part\n")
	require.Empty(t, r.query("SELECT * FROM ~.replaced"))
	require.Contains(t, r.query("SHOW CREATE TABLE ~.replaced")[0], "the key")
}

func insertIntoATableThatFilesMade(t *testing.T) {
	r := newRig(t, "iceberg", withLake)
	r.must(lakeql.Load{ID: "files", Strategy: lakeql.Upsert, Key: []string{"Id"}, PartitionBy: must(partition.Parse("Part"))}, `{"Id": 1, "Part": "a", "O": {"X": 1}}
{"Id": 2, "Part": ""}`)
	r.must(lakeql.Load{}, `{"Id": 1, "Part": "b"}`)
	upsert := lakeql.Load{WriteStrategy: lakeql.WriteInsert, Strategy: lakeql.Upsert, NewColumns: lakeql.Add}
	result := r.must(upsert, `{"Id": 1, "Part": "c", "O": {"X": 2, "Y": "y"}, "New": true}`)
	require.EqualValues(t, 2, result.RowsDeleted)
	require.Equal(t, []string{`{"Id":1,"Part":"c","O":{"X":2,"Y":"y"},"New":true}`, `{"Id":2,"Part":"","O":null,"New":null}`}, r.scan("t", lakeql.Scan{}))

	r.must(lakeql.Load{WriteStrategy: lakeql.WriteInsert, Strategy: lakeql.FullLoad}, `{"Id": 3, "Part": "a"}`)
	require.Equal(t, "Part", must(r.settings.Lake.Describe(t.Context(), r.settings.Schema+".t")).Columns[1].Name)
	require.Equal(t, []string{"3"}, r.query("SELECT id FROM ~.t"))
	history := must(r.History(t.Context(), "t"))
	require.Equal(t, "files", history[0].LoadID)
	require.Equal(t, result.LoadID, history[2].LoadID)
}

// The rows that stay are those that the lake, with its own transforms, leaves.
func TestReplacePartitionsAgreesWithTheLake(t *testing.T) {
	r := newRig(t, "iceberg", withLake)
	rows := func(from, to int) string {
		text := "id,name,at,amount\n"
		for id := from; id < to; id++ {
			text += fmt.Sprintf("%d,%s,1969-12-%02dT23:30:00Z,%d.%02d\n", id-9, strings.Repeat("é", id%7), 29+id%3, id%5-2, id)
		}
		return text
	}
	types := map[string]schema.Type{"amount": must(schema.ParseType("decimal(9,2)"))}
	for i, spec := range variants("bucket(id, 3), bucket(name, 5)", "day(at), truncate(amount, 150), truncate(id, 10)") {
		var left [2][]string
		for j, strategy := range []lakeql.WriteStrategy{lakeql.WriteStorage, lakeql.WriteInsert} {
			table := fmt.Sprintf("t%d%d", i, j)
			r.must(lakeql.Load{Table: table, Types: types, PartitionBy: must(partition.Parse(spec))}, rows(0, 30))
			result := r.must(lakeql.Load{Table: table, Strategy: lakeql.ReplacePartitions, WriteStrategy: strategy}, rows(5, 10))
			left[j] = append(r.query("SELECT id FROM ~."+table), fmt.Sprint(result.RowsDeleted))
		}
		require.Equal(t, left[0], left[1], spec)
	}
}

func TestAutoGoesByTheInputsSize(t *testing.T) {
	r := newRig(t, "iceberg", withLake, func(_ *testing.T, c *Config) { c.WriteStrategy, c.AutoThreshold = lakeql.WriteAuto, 5 })
	require.Equal(t, lakeql.WriteStorage, r.must(lakeql.Load{}, "id\n22\n").WriteStrategy)
	require.Equal(t, lakeql.WriteInsert, r.must(lakeql.Load{}, "id\n1\n").WriteStrategy)
	require.Equal(t, []string{"1", "22"}, r.query("SELECT * FROM ~.t"))
	r.must(lakeql.Load{Strategy: lakeql.FullLoad}, "id\n3\n")
	r.must(lakeql.Load{}, "id\n44\n")
	require.Equal(t, []string{"3", "44"}, r.query("SELECT * FROM ~.t"))

	// A stream's position must not be spread over both paths.
	r.must(lakeql.Load{Writer: "w", Position: "large"}, "id\n55\n")
	r.must(lakeql.Load{Writer: "w", Position: "small"}, "id\n6\n")
	require.Equal(t, "small", must(r.Position(t.Context(), "t", "w")))

	_, err := r.try(lakeql.Load{Table: "hive.s.t", WriteStrategy: lakeql.WriteStorage}, "id\n1\n")
	require.ErrorIs(t, err, lakeql.ErrUnsupported)
}

func aLineOfAPairsHistoryScansTLatestAfterThatLoad(t *testing.T) {
	r := newRig(t, "iceberg", withLake)
	for _, path := range []lakeql.WriteStrategy{lakeql.WriteStorage, lakeql.WriteInsert} {
		table := string(path)
		for _, text := range []string{"id\n1\n", "id\n2\n", "id\n3\n"} {
			r.must(lakeql.Load{Table: table, Strategy: lakeql.FullLoadAppend, WriteStrategy: path}, text)
		}
		history := must(r.History(t.Context(), table))
		second := history[len(history)-2]
		for _, scan := range []lakeql.Scan{{Snapshot: second.Snapshot}, {AsOf: second.Time}} {
			rows := r.scan(table, scan)
			require.Len(t, rows, 1, path)
			require.Contains(t, rows[0], `"id":2,`, path)
		}
	}
}

func eachWriteStrategyTakesTheOthersKey(t *testing.T) {
	r := newRig(t, "iceberg", withLake)
	for table, order := range map[string][]lakeql.WriteStrategy{"a": {lakeql.WriteInsert, lakeql.WriteStorage}, "b": {lakeql.WriteStorage, lakeql.WriteInsert}} {
		r.must(lakeql.Load{Table: table, Strategy: lakeql.Upsert, WriteStrategy: order[0], Key: []string{"id"}}, "id,v\n1,old\n")
		r.must(lakeql.Load{Table: table, Strategy: lakeql.Upsert, WriteStrategy: order[1]}, "id,v\n1,new\n")
		require.Equal(t, []string{"1|new"}, r.query("SELECT * FROM ~."+table))
	}
}

func TestEngineTrinoMergesAndCompacts(t *testing.T) {
	r := newRig(t, "iceberg", withLake)
	r.must(lakeql.Load{LoadedAt: true}, "id,v\n1,a\n2,b\n")
	load := lakeql.Load{ID: "merge", Strategy: lakeql.Upsert, Key: []string{"id"}, Engine: lakeql.EngineTrino}
	result := r.must(load, "id,v\n2,x\n3,y\n2,z\n")
	require.Equal(t, []any{lakeql.WriteStorage, int64(2), int64(1)}, []any{result.WriteStrategy, result.RowsWritten, result.RowsDeleted})
	require.Equal(t, []string{"_lakeql_loads"}, r.ownTables())

	r.exec("CREATE TABLE ~._lakeql_pending_20200101000000_old (id bigint)")
	upkeep := must(r.Maintain(t.Context(), "t", lakeql.Maintain{Engine: lakeql.EngineTrino, KeepSnapshots: 1, KeepFor: new(time.Duration)}))
	require.Equal(t, []int64{2, 1, 1}, []int64{upkeep.FilesCompacted, upkeep.FilesWritten, upkeep.PendingDropped})
	require.Equal(t, []string{"1|a", "2|z", "3|y"}, r.query("SELECT id, v FROM ~.t"))
	require.Len(t, r.query(`SELECT snapshot_id FROM ~."t$snapshots"`), 1)
	require.Equal(t, lakeql.AlreadyLoaded, r.must(load, "id,v\n2,x\n3,y\n2,z\n").Status)
}

func TestWriteSettings(t *testing.T) {
	r := newRig(t, "iceberg", func(_ *testing.T, c *Config) {
		c.BatchSize, c.KeepPending, c.TableProperties = 1, true, map[string]string{"format": "'ORC'"}
	})
	plan := r.must(lakeql.Load{DryRun: true}, "id\n1\n").Plan
	require.Contains(t, strings.Join(plan.SQL, "\n"), `."t" WITH (format = 'ORC') AS SELECT`)
	require.NotContains(t, must(r.Schemas(t.Context())), r.settings.Schema)

	limit := int64(1)
	result, err := r.try(lakeql.Load{MaxRows: &limit}, "id\n1\n2\n3\n")
	require.ErrorIs(t, err, lakeql.ErrValidation)
	require.Contains(t, strings.Join(result.Notices, "\n"), "pending table")
	require.Len(t, r.ownTables(), 2)

	r.cluster.config.NoCreateTables = true
	r.cluster.catalogs.Clear()
	_, err = r.try(lakeql.Load{}, "id\n1\n")
	require.ErrorIs(t, err, lakeql.ErrNotFound)
}

func dedupeViewInAnotherCatalog(t *testing.T) {
	r := newRig(t, "iceberg", withLake)
	r.must(lakeql.Load{LoadedAt: true}, "campaign,impressions,clicks\ncamp_123,1000,50\ncamp_456,800,30\n")
	r.must(lakeql.Load{}, "campaign,impressions,clicks\ncamp_123,1050,52\ncamp_456,820,31\n")
	view := lakeql.DedupeView{Key: []string{"campaign"}}
	_, err := r.DedupeView(t.Context(), "t", view)
	require.ErrorIs(t, err, lakeql.ErrUnsupported)
	require.ErrorContains(t, err, "DedupeView.View")
	require.False(t, must(r.Capabilities(t.Context())).Views)

	view.View = "hive." + r.settings.Schema + ".t_unique"
	must(r.DedupeView(t.Context(), "t", view))
	require.Equal(t, []string{"1050|52", "820|31"}, r.query("SELECT impressions, clicks FROM "+view.View))
	require.Contains(t, r.scan("t", lakeql.Scan{LatestBy: view.Key})[1], `"impressions":820`)
	for _, check := range r.Doctor(t.Context()) {
		require.True(t, check.OK, check)
	}
}
