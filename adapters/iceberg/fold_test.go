package iceberg

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	ice "github.com/apache/iceberg-go"
	itable "github.com/apache/iceberg-go/table"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/manifest"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/tableread"
	"github.com/lakeqlgo/lakeql-go/internal/datafile"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/partition"
)

func rigWithoutUpkeep(t *testing.T) *rig {
	return openRig(t, Config{Location: t.TempDir(), TableProperties: map[string]string{upkeepKey: "false"}}, "t")
}

// beforeUpkeep appends the ids from 1 on, so that upkeep follows the next load.
func (r *rig) beforeUpkeep() (rows string) {
	for n := 1; n < foldInterval; n++ {
		r.append(fmt.Sprint("id ", n))
	}
	return numbered("id", "%d", 1, foldInterval-1)
}

func TestUpsertsKeepFewFilesAndTheRowsInOrder(t *testing.T) {
	t.Parallel()
	// With the smaller target, the first file counts as large.
	for _, target := range []string{"1000000", "8000"} {
		r := newRig(t)
		chance, model := rand.New(rand.NewPCG(1, 2)), []string{"id,v"}
		for id := range 1000 {
			model = append(model, fmt.Sprintf("%d,%x", id, chance.Uint64()))
		}
		r.append(strings.Join(model, " "))
		r.setProperty(itable.WriteTargetFileSizeBytesKey, target)
		first, _ := r.files()
		for n := range 2*foldInterval - 2 {
			// The second id is one that the load before has written.
			rows := []string{fmt.Sprintf("%d,a%d", 100+chance.IntN(900), n), fmt.Sprintf("%d,b%d", n, n), fmt.Sprintf("%d,c%d", n+1, n)}
			for _, row := range rows {
				id, _, _ := strings.Cut(row, ",")
				model = append(slices.DeleteFunc(model, func(old string) bool { return strings.HasPrefix(old, id+",") }), row)
			}
			require.EqualValues(t, 3, r.upsert("id,v "+strings.Join(rows, " ")))
		}
		require.Equal(t, strings.Join(model, " "), r.rows())
		if target != "8000" {
			r.requireFiles(1, 0)
			continue
		}
		r.requireFiles(2, 1)
		data, _ := r.files()
		require.Equal(t, first[0].FilePath(), data[0].FilePath())
		require.Equal(t, strings.Join(slices.Sorted(slices.Values(model[1:])), " "),
			r.pyiceberg(`print(*sorted(f"{row['id']},{row['v']}" for row in t.scan().to_arrow().to_pylist()))`))
		r.requireNoOrphans()
	}
}

func TestUpkeepLeavesTheLastLoadTheLast(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	before := r.beforeUpkeep()
	r.stage(lakeql.Load{ID: "staged", Strategy: lakeql.Upsert, Key: []string{"id"}}, "id 1")
	once := lakeql.Load{Strategy: lakeql.Upsert, Key: []string{"id"}, Once: true}
	result := r.loadFile(once, "id 77")
	r.requireFiles(1, 0)
	history := r.history()
	require.Equal(t, result.Tables[0].Snapshot, history[foldInterval-1].Snapshot)
	require.Equal(t, "maintain", history[foldInterval].Operation)
	require.Equal(t, lakeql.AlreadyLoaded, r.loadFile(once, "id 77").Status)
	r.rollback(0)
	require.Equal(t, before, r.rows())
	require.EqualValues(t, 1, r.publish("staged").RowsDeleted)
}

func TestUpkeepKeepsPositionsAndPairs(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for n := 1; n <= foldInterval; n++ {
		r.load(lakeql.Load{Writer: "w", Position: fmt.Sprint(n)}, fmt.Sprint("id ", n))
		r.of("p").load(lakeql.Load{Strategy: lakeql.FullLoadAppend}, fmt.Sprint("id ", n))
	}
	r.requireFiles(1, 0)
	require.Equal(t, fmt.Sprint(foldInterval), r.position("w"))
	r.rollback(0)
	require.Equal(t, fmt.Sprint(foldInterval-1), r.position("w"))

	r.of("p_all").requireFiles(1, 0)
	r.of("p").rollback(0)
	require.Equal(t, numbered("id", "%d", 1, foldInterval-1), r.of("p_all").rows())
	require.Equal(t, fmt.Sprint("id ", foldInterval-1), r.of("p_latest").rows())
}

func TestUpkeepIsOnlyForOurTablesThatWantIt(t *testing.T) {
	t.Parallel()
	for _, turnOff := range []func(r *rig){
		func(r *rig) {
			_, err := r.lake.Alter(t.Context(), r.table, lakeql.Alter{TableProperties: map[string]string{upkeepKey: "false"}})
			require.NoError(t, err)
		},
		func(r *rig) { r.foreign(itable.NewRemovePropertiesUpdate([]string{maxSnapshotsKey})) },
	} {
		r := newRig(t)
		r.beforeUpkeep()
		turnOff(r)
		r.append("id 77")
		r.requireFiles(foldInterval, 0)
	}
}

func TestUpkeepFollowsAPublish(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	before := r.beforeUpkeep()
	r.stage(lakeql.Load{ID: "staged"}, "id 77")
	r.publish("staged")
	r.requireFiles(1, 0)
	require.Equal(t, before+" 77", r.rows())
}

func TestUpkeepTakesOnlyWhatIsWorthItAndAllowed(t *testing.T) {
	const kb = 1 << 10
	for name, c := range map[string]struct {
		// sizes are those of files of 100 rows, and loads their sequence numbers if these do not count up.
		sizes, loads []int64
		deleted      uint64 // of the first file
		left         allowance
		want         []int // how many files each run has, newest first
	}{
		"too few":             {sizes: []int64{kb, kb, kb}},
		"tiny":                {sizes: []int64{60 * kb, kb, kb, kb}, want: []int{4}},
		"around a large file": {sizes: []int64{kb, kb, kb, kb, kb, 900 * kb, kb, kb, kb, kb}, want: []int{4, 5}},
		"grown to match":      {sizes: []int64{900 * kb, 80 * kb, 80 * kb, 80 * kb}, want: []int{4}},
		"worn":                {sizes: []int64{900 * kb}, deleted: 21, want: []int{1}},
		"hardly worn":         {sizes: []int64{900 * kb}, deleted: 19},
		"not within a load":   {sizes: []int64{kb, kb, kb, kb, kb, 900 * kb}, loads: []int64{1, 2, 3, 4, 5, 5}, want: []int{4}},
		"few bytes left":      {sizes: slices.Repeat([]int64{kb}, 20), left: allowance{bytes: 6 * kb, files: 99}, want: []int{6}},
		"few files left":      {sizes: slices.Repeat([]int64{kb}, 20), left: allowance{bytes: 99 * kb, files: 5}, want: []int{5}},
	} {
		now := &census{deleted: map[string]*roaring64.Bitmap{}}
		for i, size := range c.sizes {
			file, err := manifest.NewFile(*ice.UnpartitionedSpec, ice.EntryContentData, nil, fmt.Sprint(i), datafile.File{Rows: 100, Bytes: size})
			require.NoError(t, err)
			file.Sequence = int64(i)
			if c.loads != nil {
				file.Sequence = c.loads[i]
			}
			now.tasks, now.deleted[file.FilePath()] = append(now.tasks, tableread.Task{Data: file}), roaring64.New()
		}
		now.deleted["0"].AddRange(0, c.deleted)
		left := cmp.Or(c.left, allowance{bytes: foldBytes, files: leastFoldFiles})
		var got []int
		for _, r := range left.runs(now.tasks, now) {
			got = append(got, len(r.tasks))
		}
		require.Equal(t, c.want, got, name)
	}
}

func TestUpkeepSortsNoLoadsTogetherThatOnlyTheirFilesTellApart(t *testing.T) {
	t.Parallel()
	order, err := partition.ParseOrder("v")
	require.NoError(t, err)
	for loadedAt, files := range map[bool]int{false: foldInterval, true: 1} {
		r := newRig(t)
		for n := range foldInterval {
			r.load(lakeql.Load{SortBy: order, LoadedAt: loadedAt}, fmt.Sprint("id,v 1,", -n))
		}
		r.requireFiles(files, 0)
		require.Equal(t, fmt.Sprint("id,v 1,", 1-foldInterval), r.scan(lakeql.Scan{LatestBy: []string{"id"}}))
	}
}

// atUpkeep returns a rig whose second commit, that of the upkeep after a load, goes through call.
func (r *rig) atUpkeep(call func(commit func() error) error) *rig {
	commits := 0
	return r.through(func(op string, do func() error) error {
		if op != "commit" {
			return do()
		}
		commits++
		if commits == 2 {
			return call(do)
		}
		return do()
	})
}

func TestAFailedUpkeepIsOnlyANotice(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	before, committed := r.beforeUpkeep(), false
	result := r.through(func(op string, do func() error) error {
		if committed && op == "put" {
			return errors.New("the disk is full")
		}
		err := do()
		committed = committed || op == "commit"
		return err
	}).append("id 77")
	require.Equal(t, lakeql.Committed, result.Status)
	require.Len(t, result.Notices, 1)
	require.Contains(t, result.Notices[0], "the disk is full")
	require.Equal(t, before+" 77", r.rows())
	require.Equal(t, foldInterval, r.onDisk())
}

func TestUpkeepYieldsToWhatComesBetween(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		other func(r *rig)
		rows  string
		files int
	}{
		"append":   {func(r *rig) { r.append("id 88") }, "id 1 2 3 4 5 6 7 8 9 77 78 88", 2},
		"upsert":   {func(r *rig) { r.upsert("id 2 77") }, "id 1 3 4 5 6 7 8 9 78 2 77", 1},
		"rollback": {func(r *rig) { r.rollback(0) }, "id 1 2 3 4 5 6 7 8 9", 9},
		"maintain": {func(r *rig) { r.maintain(lakeql.Maintain{}) }, "id 1 2 3 4 5 6 7 8 9 77 78", 1},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.beforeUpkeep()
			result := r.atUpkeep(func(commit func() error) error { c.other(r); return commit() }).append("id 77 78")
			require.Empty(t, result.Notices)
			require.Equal(t, c.rows, r.rows())
			r.requireFiles(c.files, 0)
			r.requireNoOrphans()
		})
	}
}

func TestCompactionKeepsTheOrderAcrossAChangeOfPartitioning(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.append("id,v 1,old")
	for _, step := range []struct {
		spec partition.Spec
		rows string
	}{{r.partitionedBy("id").PartitionBy, "id,v 1,new"}, {partition.Spec{}, "id,v 2,other"}} {
		_, err := r.lake.Alter(t.Context(), r.table, lakeql.Alter{PartitionBy: &step.spec})
		require.NoError(t, err)
		r.append(step.rows)
	}
	r.maintain(lakeql.Maintain{})
	require.Equal(t, "id,v 1,new 2,other", r.scan(lakeql.Scan{LatestBy: []string{"id"}}))
}
