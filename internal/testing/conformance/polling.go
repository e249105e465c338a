package conformance

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// Poll reads a table without pause during so many full loads, or more if it has yet to be read twice. Each
// read must succeed, and give exactly the rows of one load.
func Poll(t *testing.T, target Target, loads int) {
	generation := func(n int) []Row {
		var rows []Row
		for id := range 20 + n {
			rows = append(rows, Row{int64(id), strconv.Itoa(id % 3), strconv.Itoa(n)})
		}
		return rows
	}
	target.follow(t, "polled", model{}, step{strategy: lakeql.FullLoad, rows: generation(0)})

	var done atomic.Bool
	var reads atomic.Int64
	var reader errgroup.Group
	reader.Go(func() error {
		defer done.Store(true)
		for ; !done.Load(); reads.Add(1) {
			rows, err := target.rows(context.Background(), "polled")
			if err != nil {
				return err
			}
			if !slices.Equal(rows, generation(max(len(rows)-20, 0))) {
				return fmt.Errorf("read %d gave the rows of no load: %v", reads.Load(), rows)
			}
		}
		return nil
	})
	var err error
	for n := 1; (n <= loads || reads.Load() < 2) && err == nil && !done.Load(); n++ {
		_, err = target.run(t, "polled", step{strategy: lakeql.FullLoad, rows: generation(n)})
	}
	done.Store(true)
	require.NoError(t, reader.Wait())
	require.NoError(t, err)
	t.Logf("%d reads", reads.Load())
}
