package iceberg

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	ice "github.com/apache/iceberg-go"
	itable "github.com/apache/iceberg-go/table"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/lakeql"
)

func age(t *testing.T, by time.Duration, files ...string) {
	for _, file := range files {
		require.NoError(t, os.Chtimes(file, time.Now().Add(-by), time.Now().Add(-by)))
	}
}

func TestExpiredRowsWaitForRunningQueries(t *testing.T) {
	r := openRig(t, Config{Location: t.TempDir(), Retention: Retention{MaxSnapshots: 2}}, "t")
	full := lakeql.Load{Strategy: lakeql.FullLoad}
	for n := range 5 {
		r.load(full, fmt.Sprint("id ", n))
	}
	require.Len(t, r.history(), 2)
	age(t, 48*time.Hour, r.stored(".parquet")...)
	r.maintain(lakeql.Maintain{})
	require.Len(t, r.stored(".parquet"), 5)
	age(t, readerGrace, r.stored("trash")...)
	r.load(full, "id 5")
	require.Len(t, r.stored(".parquet"), 3)
	r.requireNoOrphans()
	r.rollback(0)
	require.Equal(t, "id 4", r.rows())
}

func TestExpiryByAgeKeepsTheNewestAndTheTagged(t *testing.T) {
	r := openRig(t, Config{Location: t.TempDir(), Retention: Retention{KeepSnapshots: 3, KeepFor: time.Nanosecond}}, "t")
	tagged := r.append("id 0").Tables[0].Snapshot
	r.foreign(itable.NewSetSnapshotRefUpdate("audit", tagged, itable.TagRef, 0, 0, 0))
	for n := range 6 {
		r.load(lakeql.Load{Strategy: lakeql.FullLoad}, fmt.Sprint("id ", n+1))
	}
	require.Len(t, r.history(), 4)
	r.rollback(0)
	dry := keepNothing
	dry.DryRun = true
	planned, files := r.maintain(dry), r.stored("")
	require.Len(t, r.stored(""), len(files))
	require.Equal(t, planned, r.maintain(keepNothing))
	require.Equal(t, "id 0", r.scan(lakeql.Scan{Snapshot: tagged}))
	require.Equal(t, "id 5", r.rows())
	require.Len(t, r.stored(".parquet"), 2)
}

func TestOthersTablesAreNotExpiredAsLoadsCommit(t *testing.T) {
	r := openRig(t, Config{Location: t.TempDir(), Retention: Retention{MaxSnapshots: 1}}, "t")
	r.pyiceberg(`catalog.create_namespace("default"); catalog.create_table("default.t", pa.schema([("id", pa.int64())]))`)
	for range 3 {
		r.append("id 1")
	}
	require.Len(t, r.history(), 3)
	require.EqualValues(t, 3, r.maintain(keepNothing).SnapshotsExpired)
	require.Equal(t, "3", r.pyiceberg(`print(len(t.scan().to_arrow()))`))
}

func TestOnlyOldOrphansAreRemoved(t *testing.T) {
	r := newRig(t)
	folder := r.append("id 1").Tables[0].Location
	newFile := func() string { return shown(r.handle().newDataLocation()) }
	old, young, notOurs := newFile(), newFile(), filepath.Join(folder, "data", "mine.parquet")
	for _, file := range []string{old, young, notOurs} {
		require.NoError(t, os.WriteFile(file, nil, 0o600))
	}
	upload, err := r.lake.warehouse().store.Create(t.Context(), newFile())
	require.NoError(t, err)
	t.Cleanup(func() { _ = upload.Abort() })
	age(t, 25*time.Hour, r.stored("default")...)
	age(t, 23*time.Hour, young)

	r.foreign(itable.NewSetPropertiesUpdate(ice.Properties{"gc.enabled": "false"}))
	require.Len(t, r.maintain(lakeql.Maintain{}).Notices, 1)
	r.foreign(itable.NewRemovePropertiesUpdate([]string{"gc.enabled"}))
	require.EqualValues(t, 1, r.maintain(lakeql.Maintain{DryRun: true}).FilesRemoved)
	require.FileExists(t, old)

	result := r.maintain(lakeql.Maintain{})
	require.Equal(t, []int64{1, 1}, []int64{result.FilesRemoved, result.UploadsAborted})
	require.NoFileExists(t, old)
	require.FileExists(t, young)
	require.FileExists(t, notOurs)
	require.Equal(t, "id 1", r.rows())
}

func TestCleaningUpKnowsS3AFromS3(t *testing.T) {
	r := openRig(t, sharedLake(t), "t")
	location := r.append("id 1").Tables[0].Location
	r.foreign(itable.NewSetLocationUpdate(strings.Replace(location, "s3://", "s3a://", 1)))
	r.append("id 2")
	require.NoError(t, r.lake.warehouse().store.Put(t.Context(), r.handle().newDataLocation(), nil))
	orphans, _, err := r.handle().orphans(t.Context(), 0, nil)
	require.NoError(t, err)
	require.Len(t, orphans, 1)
	r.maintain(keepNothing)
	require.Equal(t, "id 1 2", r.rows())
	r.requireNoOrphans()
}

func TestKeepSnapshotsAloneLetsRunningQueriesFinish(t *testing.T) {
	r := newRig(t)
	r.append("id 1")
	r.load(lakeql.Load{Strategy: lakeql.FullLoad}, "id 2")
	require.EqualValues(t, 1, r.maintain(lakeql.Maintain{KeepSnapshots: 1}).SnapshotsExpired)
	require.Equal(t, 2, r.onDisk())
	r.maintain(keepNothing)
	require.Equal(t, 1, r.onDisk())
}

func TestAFailureAfterRowsOrATableAreGoneIsNoPlainFailure(t *testing.T) {
	r := newRig(t)
	failing := func(kind string, after int) *Lake {
		return r.through(func(op string, do func() error) error {
			if op == kind {
				if after--; after < 0 {
					return errors.New("refused")
				}
			}
			return do()
		}).lake
	}
	r.append("id,day 1,2001-01-01 2,2999-01-01")
	result, err := failing("list", 3).Maintain(t.Context(), "t", lakeql.Maintain{DeleteOlderThan: time.Hour, TimeColumn: "day"})
	require.ErrorIs(t, err, lakeql.ErrOutcomeUnknown)
	require.EqualValues(t, 1, result.RowsDeleted)
	r.drop()

	r.load(lakeql.Load{Strategy: lakeql.FullLoadAppend}, "id 1")
	_, err = failing("drop", 1).Drop(t.Context(), "t", lakeql.Drop{})
	require.ErrorIs(t, err, lakeql.ErrOutcomeUnknown)
	r.drop()
	require.Zero(t, r.onDisk())
}
