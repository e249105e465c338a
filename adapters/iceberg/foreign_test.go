package iceberg

import (
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	itable "github.com/apache/iceberg-go/table"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/journal"
	"github.com/lakeqlgo/lakeql-go/input"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// pyTypes starts a test's Python statements.
const pyTypes = `from pyiceberg.schema import Schema
from pyiceberg.types import *
import datetime, decimal
catalog.create_namespace_if_not_exists("default")
`

func TestDefaultsApplyToOldRowsAndToLoads(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.pyiceberg(pyTypes + `t = catalog.create_table("default.t", pa.schema([("id", pa.int64())]))
t.append(pa.table({"id": [1]}))
t.append(pa.table({"id": [2]}))
with t.update_schema() as u:
    u.add_column("country", StringType(), default_value="NL")
    u.add_column("most", LongType(), required=True, default_value=2**63 - 1)
    u.add_column("rate", DoubleType(), default_value=1.0)
    u.add_column("level", IntegerType(), default_value=3)
t.update_schema().set_default_value("country", "DE").commit()`)
	const rest = ",9223372036854775807,1,3"
	header := "id,country,most,rate,level "
	require.Equal(t, header+"1,NL"+rest+" 2,NL"+rest, strings.ReplaceAll(r.rows(), "1.0", "1"))
	require.EqualValues(t, 2, r.maintain(keepNothing).FilesCompacted)

	require.Contains(t, strings.Join(r.append("id 3").Notices, "\n"), "default")
	r.append("id,country 4,FR 5,")
	r.append(`{"id":6} {"id":7,"country":null} {"id":8,"country":"IT"}`)
	folder := t.TempDir()
	for name, text := range map[string]string{"a.csv": "id\n9\n", "b.csv": "id,country\n10,\n", "c.csv": "id\n11\n"} {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	_, err := r.lake.Load(t.Context(), lakeql.Load{Table: "t"}, input.Files(folder))
	require.NoError(t, err)
	r.load(lakeql.Load{NewColumns: lakeql.Add, Renames: map[string]string{"land": "country"}}, "id,land,extra 12,,x")
	require.NoError(t, r.alter("level=string"))
	r.append("id 13")

	require.Equal(t, `['NL', 'NL', 'DE', 'FR', None, 'DE', None, 'IT', 'DE', None, 'DE', None, 'DE'] {9223372036854775807} {1.0} {'3'} NL 3`,
		r.pyiceberg(`rows = t.scan().to_arrow().sort_by("id")
print(rows["country"].to_pylist(), *(set(rows[c].to_pylist()) for c in ("most", "rate", "level")),
    t.schema().find_field("country").initial_default, t.schema().find_field("level").write_default)`))
	stored, err := os.ReadFile(shown(r.handle().pointer))
	require.NoError(t, err)
	require.Contains(t, string(stored), `"initial-default":9223372036854775807`)
	require.Contains(t, string(stored), `"write-default":1.0`)
}

func TestAWidenedFloatKeepsItsDefaults(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.pyiceberg(pyTypes + `t = catalog.create_table("default.t", pa.schema([("id", pa.int64())]))
t.append(pa.table({"id": [1]}))
t.update_schema().add_column("f", FloatType(), default_value=0.1).commit()`)
	r.append("id 2")
	require.NoError(t, r.alter("f=double"))
	r.append("id 3")
	require.Equal(t, "{0.10000000149011612}", r.pyiceberg(`print(set(t.scan().to_arrow()["f"].to_pylist()))`))
}

func TestIdentifiersNamesAndTheNameMappingAreKept(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.pyiceberg(pyTypes + `import pyarrow.parquet as pq
catalog.create_table("default.t", Schema(NestedField(1, "id", LongType(), True, doc="the order"), NestedField(2, "shop", StringType(), True),
    NestedField(3, "note", StringType()), identifier_field_ids=[1, 2]), properties={"write.metadata.metrics.column.note": "none"})
catalog.create_namespace("Sales")
for name in ("Orders", "Twin", "TWIN"):
    catalog.create_table(("Sales", name), pa.schema([("id", pa.int64())]))
added = catalog.create_table("default.added", pa.schema([("a", pa.int64())]))
path = added.location().removeprefix("file://") + "/first.parquet"
pq.write_table(pa.table({"a": [1]}), path)
added.add_files([path])`)

	keyless := lakeql.Load{Strategy: lakeql.Upsert}
	first := r.load(keyless, "id,shop,note 1,a,x 1,b,y")
	require.NoError(t, r.alter("id=string"))
	r.rollback(first.Tables[0].Snapshot)
	require.ErrorContains(t, r.alter("id=double"), "identifier field")
	require.NoError(t, r.alter("id=string", "id>code", "note>secret"))
	r.load(keyless, "code,shop,secret 1,a,z")
	require.Equal(t, []string{"1,a,z", "1,b,y"}, r.sorted())

	for i, name := range []string{`"Sales"."Orders"`, "sales.orders", "Sales.TWIN"} {
		r.of(name).append(fmt.Sprint("id ", i))
	}
	_, err := r.of("sales.twin").tryLoad(lakeql.Load{}, "id 1")
	require.ErrorContains(t, err, "could mean")
	tables, err := r.lake.Tables(t.Context(), "sales")
	require.NoError(t, err)
	require.ElementsMatch(t, []string{"Sales.Orders", "Sales.TWIN", "Sales.Twin"}, tables)

	// The old file's a must stay in b, though a new column takes that name.
	require.NoError(t, r.of("added").alter("a>b"))
	r.of("added").load(lakeql.Load{NewColumns: lakeql.Add, Renames: map[string]string{"a": "a"}}, "b,a,c 2,20,x")
	require.Equal(t, "b,a,c 1,, 2,20,x", r.of("added").rows())

	require.Equal(t, `['code', 'shop'] the order ['write.metadata.metrics.column.secret']
[0, 1] False
[{'b': 1, 'c': None}, {'b': 2, 'c': 'x'}, {'b': 3, 'c': 'y'}]`, r.pyiceberg(`import pyarrow.parquet as pq
print(sorted(t.schema().identifier_field_names()), t.schema().find_field("code").doc, [k for k in t.properties if "metrics" in k])
print(sorted(catalog.load_table("Sales.Orders").scan().to_arrow()["id"].to_pylist()), catalog.table_exists("sales.orders"))
added = catalog.load_table("default.added")
path = added.location().removeprefix("file://") + "/second.parquet"
pq.write_table(pa.table({"b": [3], "c": ["y"]}), path)
added.add_files([path])
print(added.scan(selected_fields=("b", "c")).to_arrow().sort_by("b").to_pylist())`))
}

func TestFilesAreWrittenAsTheTableAsks(t *testing.T) {
	t.Parallel()
	r, elsewhere := newRig(t), t.TempDir()
	r.pyiceberg(pyTypes + fmt.Sprintf(`columns = pa.schema([(name, pa.string()) for name in ("id", "secret", "counted", "whole", "huge", "short")])
m = "write.metadata.metrics."
catalog.create_table("default.t", columns, properties={m + "default": "full", m + "column.secret": "none", m + "column.counted": "counts",
    m + "column.short": "truncate(2)", "write.parquet.compression-codec": "snappy", "write.metadata.compression-codec": "gzip",
    "write.data.path": %[1]q + "/rows", "write.metadata.path": %[1]q + "/meta", "write.object-storage.enabled": "true"})
for codec in ("gzip", "uncompressed", "brotli"):
    catalog.create_table("default." + codec, columns, properties={"write.parquet.compression-codec": codec, "write.metadata.previous-versions-max": "1"})`, elsewhere))
	row := "id,secret,counted,whole,huge,short %d,s,c,longer_than_sixteen_letters," + strings.Repeat("h", 3000) + ",abcd"
	require.Empty(t, r.append(fmt.Sprintf(row, 1)).Notices)
	r.append(fmt.Sprintf(row, 2))
	r.upsert(fmt.Sprintf(row, 2))
	r.maintain(lakeql.Maintain{})
	for range 3 {
		r.of("gzip").append(fmt.Sprintf(row, 1))
	}
	r.of("uncompressed").append(fmt.Sprintf(row, 1))
	require.Contains(t, strings.Join(r.of("brotli").append(fmt.Sprintf(row, 1)).Notices, "\n"), "cannot honour \"write.parquet.compression-codec=brotli\"")
	r.of("gzip").maintain(lakeql.Maintain{KeepFor: new(time.Duration), KeepSnapshots: 9})
	require.Len(t, r.stored("/gzip/metadata/00000"), 1, "another engine's old metadata files stay")

	require.Equal(t, `{'SNAPPY'} {'GZIP'} {'UNCOMPRESSED'} {'ZSTD'} 2 3 1 1
{((1, 3, 4, 5, 6), (1, 4, 6), b'longer_than_sixteen_letters', b'ab', b'ac')}
True True`, r.pyiceberg(fmt.Sprintf(`import re, pyarrow.parquet as pq
tables = [catalog.load_table("default." + name) for name in ("t", "gzip", "uncompressed", "brotli")]
codecs = lambda t: {pq.read_metadata(f.file.file_path.removeprefix("file://")).row_group(0).column(0).compression for f in t.scan().plan_files()}
print(*map(codecs, tables), *(len(t.scan().to_arrow()) for t in tables))
files = [task.file for s in t.snapshots() for task in t.scan(snapshot_id=s.snapshot_id).plan_files()]
print({(tuple(sorted(f.value_counts)), tuple(sorted(f.upper_bounds)), f.upper_bounds[4], f.lower_bounds[6], f.upper_bounds[6]) for f in files})
print(all(re.fullmatch(%[1]q + r"/rows/([01]{4}/){3}[01]{8}/[^/]+", f.file_path) for f in files),
    bool(re.fullmatch(%[1]q + r"/meta/[^/]+\.gz\.metadata\.json", t.metadata_location)))`, elsewhere)))

	r.drop()
	r.config.Location = elsewhere
	require.Empty(t, r.stored(".parquet"))
}

func TestEachBranchKeepsItsOwnSnapshots(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.pyiceberg(pyTypes + `from pyiceberg.table.statistics import StatisticsFile
# With this target no file is small enough to be compacted.
t = catalog.create_table("default.t", pa.schema([("id", pa.int64())]), properties={"write.target-file-size-bytes": "100"})
add = lambda n, branch: t.append(pa.table({"id": [n]}), branch=branch, snapshot_properties={"n": str(n)})
add(0, "main")
first = t.current_snapshot().snapshot_id
for n in (1, 2, 3):
    add(n, "main")
    if n == 1:
        t.manage_snapshots().create_branch(t.current_snapshot().snapshot_id, "audit", min_snapshots_to_keep=3).commit()
        t.manage_snapshots().create_tag(first, "brief", max_ref_age_ms=1).commit()
add(10, "audit")
add(11, "audit")
t.manage_snapshots().create_branch(t.current_snapshot().snapshot_id, "work").commit()
for n in (20, 21, 22):
    add(n, "work")
path = t.location() + "/metadata/shared.stats"
open(path.removeprefix("file://"), "w").close()
for snapshot in (first, t.current_snapshot().snapshot_id):
    t.update_statistics().set_statistics(StatisticsFile(snapshot_id=snapshot, statistics_path=path, file_size_in_bytes=0, file_footer_size_in_bytes=0, blob_metadata=[])).commit()`)
	// PyIceberg drops a branch's settings as it appends.
	audit := r.handle().meta.SnapshotByName("audit").SnapshotID
	r.foreign(itable.NewSetSnapshotRefUpdate("audit", audit, itable.BranchRef, 0, 0, 3))
	kept := func() (numbers []string) {
		for _, s := range r.handle().meta.Snapshots() {
			numbers = append(numbers, s.Summary.Properties["n"])
		}
		return numbers
	}
	expire := func(keep int) {
		r.maintain(lakeql.Maintain{KeepSnapshots: keep, KeepFor: new(time.Duration)})
	}
	expire(2)
	require.ElementsMatch(t, []string{"1", "2", "3", "10", "11", "21", "22"}, kept())
	require.Len(t, r.stored("shared.stats"), 1)

	r.foreign(itable.NewSetSnapshotRefUpdate("main", r.handle().state.Snapshot, itable.BranchRef, 0, time.Hour.Milliseconds(), 0))
	expire(1)
	require.ElementsMatch(t, []string{"1", "2", "3", "10", "11", "22"}, kept())
	require.Equal(t, "['audit', 'main', 'work'] [2, 3, 3, 4, 4, 7]",
		r.pyiceberg(`print(sorted(t.refs()), sorted(len(t.scan(snapshot_id=s.snapshot_id).to_arrow()) for s in t.snapshots()))`))

	r.append("id 4")
	_, err := r.lake.Rollback(t.Context(), "t", lakeql.Rollback{Snapshot: r.handle().meta.SnapshotByName("work").SnapshotID})
	require.ErrorContains(t, err, "nothing tells which loads it has")
}

func TestOnlyTrueEnablesCollection(t *testing.T) {
	for value, snapshots := range map[string]int{"no": 2, "1": 2, "TRUE": 1} {
		r := openRig(t, Config{Location: t.TempDir(), TableProperties: map[string]string{"gc.enabled": value}}, "t")
		r.append("id 1")
		r.load(lakeql.Load{Strategy: lakeql.FullLoad}, "id 2")
		r.maintain(keepNothing)
		require.Equal(t, snapshots, r.onDisk(), value)
	}
}

func TestBothZerosAreWithinAManifestsBounds(t *testing.T) {
	for _, text := range []string{"p 0.0 -0.0", "p -0.0 0.0"} {
		r := newRig(t)
		r.load(r.partitionedBy("p"), text)
		manifests, err := r.handle().manifests.List(t.Context(), r.handle().current())
		require.NoError(t, err)
		bounds := manifests[0].Partitions()[0]
		require.Equal(t, math.Float64bits(math.Copysign(0, -1)), binary.LittleEndian.Uint64(*bounds.LowerBound))
		require.Zero(t, binary.LittleEndian.Uint64(*bounds.UpperBound))
	}
}

func TestNothingLoadsTwiceAfterAnotherEnginesCleanUp(t *testing.T) {
	file := filepath.Join(t.TempDir(), "a.csv")
	require.NoError(t, os.WriteFile(file, []byte("id\n0\n"), 0o600))
	for name, cleanUp := range map[string]func(*rig){
		"folder":   func(r *rig) { require.NoError(r, os.RemoveAll(shown(journal.Folder(r.handle().meta)))) },
		"property": func(r *rig) { r.foreign(itable.NewRemovePropertiesUpdate([]string{journal.Property})) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			newFiles := func() error {
				_, err := r.lake.Load(t.Context(), lakeql.Load{Table: "t", NewFilesOnly: true}, input.Files(file))
				return err
			}
			require.NoError(t, newFiles())
			r.load(lakeql.Load{ID: "1"}, "id 1")
			r.remember("filler-", 32) // which moves that id to a file
			cleanUp(r)
			_, err := r.tryLoad(lakeql.Load{ID: "1"}, "id 1")
			require.ErrorIs(t, err, journal.ErrDamaged)
			require.ErrorIs(t, newFiles(), journal.ErrDamaged)
			_, err = r.lake.Maintain(t.Context(), "t", lakeql.Maintain{})
			require.ErrorIs(t, err, journal.ErrDamaged)
			require.Equal(t, numbers(0, 1), r.sorted())

			require.NotEmpty(t, r.maintain(lakeql.Maintain{ForgetDamaged: true}).Notices)
			require.NoError(t, newFiles())
			require.Len(t, r.sorted(), 3)
		})
	}
}

func TestALostJournalIsNoticedAfterItsLoadsHaveExpired(t *testing.T) {
	r := newRig(t)
	r.load(lakeql.Load{ID: "x"}, "id 1")
	r.pyiceberg(`import datetime
t.append(pa.table({"id": [2]}))
t.maintenance.expire_snapshots().older_than(datetime.datetime.now() + datetime.timedelta(days=2)).commit()
t.transaction().remove_properties("lakeql.journal").commit_transaction()`)
	require.Len(t, r.handle().meta.Snapshots(), 1)
	_, err := r.tryLoad(lakeql.Load{ID: "x"}, "id 1")
	require.ErrorIs(t, err, journal.ErrDamaged)
	_, err = r.lake.Maintain(t.Context(), "t", lakeql.Maintain{})
	require.ErrorIs(t, err, journal.ErrDamaged)
	require.Equal(t, numbers(1, 2), r.sorted())

	require.NotEmpty(t, r.maintain(lakeql.Maintain{ForgetDamaged: true}).Notices)
	require.Equal(t, lakeql.Committed, r.load(lakeql.Load{ID: "x"}, "id 1").Status)
}
