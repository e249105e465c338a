package iceberg

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/lakeqlgo/lakeql-go/input"
	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// jobVariable makes the test binary a writer: see job.
const jobVariable = "LAKEQL_TEST_JOB"

// job is loads of one row each into table t, with the numbers First to Last as their values and ids.
// The process prints each number once it is loaded.
type job struct {
	Config      Config
	Strategy    lakeql.Strategy
	Stage       bool
	First, Last int
}

func runJob(text string) int {
	var j job
	err := json.Unmarshal([]byte(text), &j)
	if err == nil {
		err = j.run(context.Background())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

func (j job) run(ctx context.Context) error {
	lake, err := Open(ctx, j.Config)
	if err != nil {
		return err
	}
	for n := j.First; n <= j.Last; n++ {
		request := lakeql.Load{Table: "t", Strategy: j.Strategy, Stage: j.Stage, ID: fmt.Sprint(n)}
		if _, err := lake.Load(ctx, request, input.Slice([]map[string]any{{"id": n}})); err != nil {
			return err
		}
		fmt.Println(n)
	}
	return lake.Close()
}

func (j job) command(t *testing.T) *exec.Cmd {
	text, err := json.Marshal(j)
	require.NoError(t, err)
	command := exec.CommandContext(t.Context(), os.Args[0])
	command.Env, command.Stderr = append(os.Environ(), jobVariable+"="+string(text)), os.Stderr
	return command
}

// race runs so many processes at once, each with its own numbers, from 0 up.
func (j job) race(t *testing.T, writers, loads int) {
	var group errgroup.Group
	for w := range writers {
		j.First, j.Last = w*loads, (w+1)*loads-1
		group.Go(j.command(t).Run)
	}
	require.NoError(t, group.Wait())
}

func numbers(first, last int) []string {
	return slices.Sorted(slices.Values(strings.Fields(numbered("", "%d", first, last))))
}

// blankCatalog is a PostgreSQL schema without Iceberg's SQL tables.
func blankCatalog(t *testing.T) string {
	address, name := testenv.Env(t, "POSTGRES_URL"), testenv.Name(t)
	psql := func(statement string) {
		output, err := exec.Command(testenv.Program(t, "psql"), address, "-c", statement).CombinedOutput()
		require.NoError(t, err, string(output))
	}
	psql("CREATE SCHEMA " + name)
	t.Cleanup(func() { psql("DROP SCHEMA " + name + " CASCADE") })
	if strings.Contains(address, "?") {
		return address + "&search_path=" + name
	}
	return address + "?search_path=" + name
}

func TestSixteenWritersRaceFromNothing(t *testing.T) {
	loads := inSoak(3, 1)
	for name, catalog := range map[string]func(*testing.T) string{"sqlite": func(*testing.T) string { return "" }, "postgres": blankCatalog} {
		for _, strategy := range []lakeql.Strategy{lakeql.Append, lakeql.FullLoadAppend} {
			if !testenv.Soak() && (name == "sqlite") == (strategy == lakeql.Append) { // Each catalog and each strategy once.
				continue
			}
			t.Run(name+" "+string(strategy), func(t *testing.T) {
				r := openRig(t, Config{Location: t.TempDir(), Catalog: catalog(t), Retention: Retention{MaxSnapshots: 10}}, "t")
				job{Config: r.config, Strategy: strategy}.race(t, 16, loads)
				r.requireNoOrphans()
				if strategy == lakeql.FullLoadAppend {
					all := strings.Fields(r.of("t_all").rows())
					require.Equal(t, all[len(all)-1:], r.sorted())
					r = r.of("t_all")
				}
				require.Equal(t, numbers(0, 16*loads-1), r.sorted())
			})
		}
	}
}

func TestTheSameLoadsFromManyProcessesLandOnce(t *testing.T) {
	r := newRig(t)
	var group errgroup.Group
	for range 6 {
		group.Go(job{Config: r.config, Last: 7}.command(t).Run)
	}
	require.NoError(t, group.Wait())
	require.Equal(t, numbered("id", "%d", 0, 7), r.rows())
	r.requireNoOrphans()
}

func TestKilledWritersLoseAndRepeatNothing(t *testing.T) {
	r := openRig(t, Config{Location: t.TempDir(), Retention: Retention{MaxSnapshots: 5}}, "t")
	j := job{Config: r.config, Strategy: lakeql.FullLoadAppend, Last: 1 << 30}
	for range inSoak(300, 10) {
		command := j.command(t)
		output, err := command.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, command.Start())
		lines := bufio.NewScanner(output)
		require.True(t, lines.Scan())
		time.Sleep(rand.N(40 * time.Millisecond))
		require.NoError(t, command.Process.Kill())
		for j.First++; lines.Scan(); j.First++ {
		}
		require.Error(t, command.Wait())
		// The load that was under way is in neither table, in t_all, or in both.
		require.Contains(t, []string{numbered("id", "%d", 0, j.First-1), numbered("id", "%d", 0, j.First)}, r.of("t_all").rows())
		require.Contains(t, []string{fmt.Sprint("id ", j.First-1), fmt.Sprint("id ", j.First)}, r.rows())
	}
	j.Last = j.First
	require.NoError(t, j.command(t).Run())
	r.maintain(keepNothing)
	require.Equal(t, numbered("id", "%d", 0, j.Last), r.of("t_all").rows())
	require.Equal(t, fmt.Sprint("id ", j.Last), r.rows())
	require.Len(t, r.stored(".parquet"), 2)
}
