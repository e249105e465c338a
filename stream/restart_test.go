package stream_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/stream"
)

const lakeVariable, endVariable = "STREAM_TEST_LAKE", "STREAM_TEST_END"

// TestMain makes the test's own program a consumer when it is given a lake.
func TestMain(m *testing.M) {
	if folder := os.Getenv(lakeVariable); folder != "" {
		end, _ := strconv.Atoi(os.Getenv(endVariable))
		if err := consume(context.Background(), folder, end); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	m.Run()
}

// consume loads the events from the stored position up to end, and prints each position it commits.
func consume(ctx context.Context, folder string, end int) error {
	lake, err := iceberg.Open(ctx, iceberg.Config{Location: folder})
	if err != nil {
		return err
	}
	position, err := lake.Position(ctx, "events", "consumer")
	if err != nil {
		return err
	}
	writer, err := stream.NewWriter[event](ctx, lake, lakeql.Load{Table: "events", Writer: "consumer"}, stream.Options{
		BatchRows: 100, OnCommit: func(_ lakeql.Result, position string) { fmt.Println(position) },
	})
	if err != nil {
		return err
	}
	for n, _ := strconv.Atoi(position); n < end && err == nil; n++ {
		err = writer.Write(ctx, strconv.Itoa(n+1), event{n})
	}
	return errors.Join(err, writer.Close(ctx), lake.Close())
}

func TestAStreamThatIsKilledAndRestartedHasEveryRecordOnce(t *testing.T) {
	folder, reached := t.TempDir(), 0
	consumer := func(end int) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), os.Args[0])
		cmd.Env, cmd.Stderr = append(os.Environ(), lakeVariable+"="+folder, endVariable+"="+strconv.Itoa(end)), os.Stderr
		return cmd
	}
	for range 15 {
		cmd := consumer(1 << 30)
		out, err := cmd.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, cmd.Start())
		commits := bufio.NewScanner(out)
		require.True(t, commits.Scan())
		// The kill falls anywhere in the next few commits.
		first := time.Now()
		require.True(t, commits.Scan())
		time.Sleep(rand.N(2*time.Since(first) + time.Millisecond))
		require.NoError(t, cmd.Process.Kill())
		for more := true; more; more = commits.Scan() {
			reached, err = strconv.Atoi(commits.Text())
			require.NoError(t, err)
		}
		require.Error(t, cmd.Wait())
	}
	end := reached + 350
	require.NoError(t, consumer(end).Run())

	lake, err := iceberg.Open(t.Context(), iceberg.Config{Location: folder})
	require.NoError(t, err)
	defer func() { require.NoError(t, lake.Close()) }()
	records, err := lake.Scan(t.Context(), "events", lakeql.Scan{})
	require.NoError(t, err)
	defer records.Release()
	times := make([]int, end)
	for records.Next() {
		for _, n := range records.RecordBatch().Column(0).(*array.Int64).Values() {
			times[n]++
		}
	}
	require.NoError(t, records.Err())
	require.Equal(t, slices.Repeat([]int{1}, end), times)
	t.Logf("%d records", end)
}
