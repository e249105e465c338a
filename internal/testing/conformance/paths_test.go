package conformance

import (
	"database/sql"
	"encoding/json"
	"strconv"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg"
	"github.com/lakeqlgo/lakeql-go/adapters/mysql"
	"github.com/lakeqlgo/lakeql-go/adapters/postgres"
	"github.com/lakeqlgo/lakeql-go/adapters/trino"
	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

func keep[S Source](t *testing.T, opened S, err error) S {
	t.Helper()
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, opened.Close()) })
	return opened
}

func localLake(t *testing.T, folder string) Target {
	lake, err := iceberg.Open(t.Context(), iceberg.Config{Location: folder})
	return Target{Source: keep(t, lake, err), Schema: "suite"}
}

func sharedLake(t *testing.T) *iceberg.Lake {
	s3, _ := testenv.S3(t)
	lake, err := iceberg.Open(t.Context(), iceberg.Config{
		Location: testenv.Env(t, "LAKE_LOCATION"), Catalog: testenv.Env(t, "CATALOG_URL"), Storage: s3,
	})
	return keep(t, lake, err)
}

func throughTrino(t *testing.T, config trino.Config, write lakeql.WriteStrategy) Target {
	var err error
	config.Host = "127.0.0.1"
	config.Port, err = strconv.Atoi(testenv.Env(t, "TRINO_PORT"))
	require.NoError(t, err)
	cluster, err := trino.Open(t.Context(), config)
	return Target{
		Source: keep(t, cluster, err), WriteStrategy: write, Schema: testenv.Name(t),
		Read: SQLReader(testenv.Trino(t), config.Catalog+"."), ViewCatalog: "hive.", FoldsToCapitals: true,
	}
}

func readByTrino(t *testing.T, lake Target) Target {
	lake.Read = SQLReader(testenv.Trino(t), "iceberg.")
	return lake
}

// paths has every way in which rows can travel here. A server's rows are read by its own SQL. Those of
// "lake" are read by Trino in TestHistories, and in a soak always.
var paths = []struct {
	name string
	open func(t *testing.T) Target
	// loads is how many full loads a reader polls through, and rounds the length of a random history.
	loads, rounds int
}{
	{"local", func(t *testing.T) Target { return localLake(t, t.TempDir()) }, 50, 25},
	{"lake", func(t *testing.T) Target {
		target := Target{Source: sharedLake(t), Schema: testenv.Name(t)}
		if testenv.Soak() {
			target = readByTrino(t, target)
		}
		return target
	}, 20, 8},
	{"bucket", func(t *testing.T) Target {
		s3, location := testenv.S3(t)
		lake, err := iceberg.Open(t.Context(), iceberg.Config{Location: location, Storage: s3})
		return Target{Source: keep(t, lake, err), Schema: "suite"}
	}, 20, 8},
	{"trino-storage", func(t *testing.T) Target {
		return throughTrino(t, trino.Config{Catalog: "iceberg", Lake: sharedLake(t)}, lakeql.WriteStorage)
	}, 10, 0},
	{"trino-insert", func(t *testing.T) Target {
		return throughTrino(t, trino.Config{Catalog: "iceberg"}, lakeql.WriteInsert)
	}, 2, 5},
	{"hive", func(t *testing.T) Target {
		s3, location := testenv.S3(t)
		target := throughTrino(t, trino.Config{Catalog: "hive", Location: location, Storage: s3}, lakeql.WriteStorage)
		target.FixedStructs = true
		return target
	}, 3, 4},
	{"postgres", func(t *testing.T) Target {
		url := testenv.Env(t, "POSTGRES_URL")
		db, err := sql.Open("pgx", url)
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, db.Close()) })
		database, err := postgres.Open(t.Context(), postgres.Config{URL: url})
		return Target{Source: keep(t, database, err), Schema: testenv.Name(t), Read: SQLReader(db, "")}
	}, 50, 15},
	{"mysql", func(t *testing.T) Target {
		url, schema, db := testenv.MySQL(t)
		database, err := mysql.Open(t.Context(), mysql.Config{URL: url})
		return MySQL(keep(t, database, err), schema+"_new", db)
	}, 50, 15},
}

func TestHistories(t *testing.T) {
	for _, path := range paths {
		if path.name == "trino-storage" && !testenv.Soak() { // its loads are the lake's
			continue
		}
		t.Run(path.name, func(t *testing.T) {
			target := path.open(t)
			if path.name == "lake" {
				target = readByTrino(t, target)
			}
			Run(t, target)
		})
	}
}

// briefCommands are the parts that the paths through Trino take outside a soak. Each part runs on one of
// them at least, and on all whose own code it tests.
var briefCommands = map[string][]string{
	"trino-storage":     {"pair", "stage"},
	"trino-insert":      {"pair", "lossy alters", "shaping", "similar names"},
	"trino-insert-lake": {"table"},
	"hive":              {"table", "lossy alters", "altered pair", "similar names"},
	"hive-insert":       {"lossy alters", "altered table", "similar names"},
}

func TestCommands(t *testing.T) {
	run := func(name string, open func(t *testing.T) Target) {
		t.Run(name, func(t *testing.T) { Commands(t, open(t), briefCommands[name]...) })
	}
	for _, path := range paths {
		run(path.name, path.open)
	}
	// Here the loads are in Trino's log, and the lake does the other commands.
	run("trino-insert-lake", func(t *testing.T) Target {
		return throughTrino(t, trino.Config{Catalog: "iceberg", Lake: sharedLake(t)}, lakeql.WriteInsert)
	})
	run("hive-insert", func(t *testing.T) Target { return throughTrino(t, trino.Config{Catalog: "hive"}, lakeql.WriteInsert) })
}

func TestReadersSeeWholeLoads(t *testing.T) {
	for _, path := range paths {
		loads := path.loads
		if testenv.Soak() {
			loads *= 3
		}
		t.Run(path.name, func(t *testing.T) { Poll(t, path.open(t), loads) })
	}
}

func TestRandomHistories(t *testing.T) {
	for _, path := range paths {
		if path.rounds == 0 || path.name == "hive" && !testenv.Soak() {
			continue
		}
		t.Run(path.name, func(t *testing.T) {
			target := path.open(t)
			from, to, rounds := uint64(0), uint64(3), path.rounds
			switch {
			case target.brief(t): // the seed of a type 2 history, which has every kind of merge
				from, rounds = 2, 3
			case testenv.Soak() && target.path(t).ConcurrentWriters:
				to, rounds = 12, 2*rounds
			case testenv.Soak():
				to, rounds = 6, 2*rounds
			}
			for seed := from; seed < to; seed++ {
				t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) { Random(t, target, seed, rounds) })
			}
		})
	}
}

func TestTrinoMergesParquet(t *testing.T) {
	target := throughTrino(t, trino.Config{Catalog: "iceberg", Lake: sharedLake(t)}, "")
	target.Engine = lakeql.EngineTrino
	steps := []step{{strategy: lakeql.Upsert, rows: first}, {strategy: lakeql.Delete, rows: first[:2]}}
	if testenv.Soak() { // the Trino adapter has its own test of an upsert and its retry
		again := step{strategy: lakeql.Upsert, rows: second, id: "1"}
		steps = []step{steps[0], again, steps[1], again}
	}
	target.follow(t, "merged", model{}, steps...)
}

func TestPyIcebergReadsEveryHistory(t *testing.T) {
	testenv.Program(t, "python")
	folder := t.TempDir()
	target := localLake(t, folder)
	want := map[string][]Row{}
	for _, history := range histories {
		for suffix, rows := range target.follow(t, history.table, model{}, history.steps...).tables {
			want[history.table+suffix] = rows
		}
	}

	var read map[string][]json.RawMessage
	require.NoError(t, json.Unmarshal(testenv.Python(t, "testdata/read_lake.py", folder, target.Schema), &read))
	got := map[string][]Row{}
	for table, objects := range read {
		got[table] = sorted()
		for _, object := range objects {
			row := Row{Part: Null, Note: Null} // which a null in the JSON leaves as it is
			require.NoError(t, json.Unmarshal(object, &row))
			got[table] = sorted(got[table], []Row{row})
		}
	}
	require.Equal(t, want, got)
}
