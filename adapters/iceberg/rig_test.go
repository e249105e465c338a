package iceberg

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/manifest"
	"github.com/lakeqlgo/lakeql-go/input"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/engine"
	"github.com/lakeqlgo/lakeql-go/internal/value/render"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// rig is a lake with one table, for the tests of everything that reads data files.
type rig struct {
	*testing.T
	lake   *Lake
	config Config
	table  string
}

func newRig(t *testing.T) *rig { return openRig(t, Config{Location: t.TempDir()}, "t") }

func openRig(t *testing.T, config Config, table string) *rig {
	t.Helper()
	lake, err := Open(t.Context(), config)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, lake.Close()) })
	return &rig{T: t, lake: lake, config: config, table: table}
}

// of returns the rig for another table of the lake.
func (r *rig) of(table string) *rig {
	return &rig{T: r.T, lake: r.lake, config: r.config, table: table}
}

// load takes CSV with spaces for line ends, or JSON Lines.
func (r *rig) load(load lakeql.Load, text string) lakeql.Result {
	r.Helper()
	result, err := r.tryLoad(load, text)
	require.NoError(r, err)
	return result
}

func (r *rig) tryLoad(load lakeql.Load, text string) (lakeql.Result, error) {
	load.Table = r.table
	return r.lake.Load(r.Context(), load, input.Stream(strings.NewReader(strings.ReplaceAll(text, " ", "\n")+"\n")))
}

func (r *rig) append(text string) lakeql.Result { r.Helper(); return r.load(lakeql.Load{}, text) }

func (r *rig) upsert(text string) int64 {
	r.Helper()
	return r.load(lakeql.Load{Strategy: lakeql.Upsert, Key: []string{"id"}}, text).RowsDeleted
}

func (r *rig) delete(text string) int64 {
	r.Helper()
	return r.load(lakeql.Load{Strategy: lakeql.Delete, Key: []string{"id"}}, text).RowsDeleted
}

func (r *rig) maintain(maintain lakeql.Maintain) lakeql.MaintainResult {
	r.Helper()
	result, err := r.lake.Maintain(r.Context(), r.table, maintain)
	require.NoError(r, err)
	return result
}

// alter takes changes such as "amount=double" and "old>new".
func (r *rig) alter(changes ...string) error {
	_, err := r.lake.Alter(r.Context(), r.table, r.alterOf(changes...))
	return err
}

func (r *rig) alterOf(changes ...string) lakeql.Alter {
	alter := lakeql.Alter{Types: map[string]schema.Type{}, Renames: map[string]string{}}
	for _, change := range changes {
		if name, text, retypes := strings.Cut(change, "="); retypes {
			var err error
			alter.Types[name], err = schema.ParseType(text)
			require.NoError(r, err)
		} else {
			name, to, _ := strings.Cut(change, ">")
			alter.Renames[name] = to
		}
	}
	return alter
}

// scan returns the header and the rows, spelled as load takes them, without the time of the load.
func (r *rig) scan(scan lakeql.Scan) string {
	r.Helper()
	records, err := r.lake.Scan(r.Context(), r.table, scan)
	require.NoError(r, err)
	defer records.Release()
	var names []string
	for _, field := range records.Schema().Fields() {
		if !strings.HasPrefix(field.Name, "_") {
			names = append(names, field.Name)
		}
	}
	lines := []string{strings.Join(names, ",")}
	for records.Next() {
		for row := range int(records.RecordBatch().NumRows()) {
			cells := make([]string, len(names))
			for i := range cells {
				if column := records.RecordBatch().Column(i); column.IsValid(row) {
					cells[i] = string(render.Text(nil, column, row))
				}
			}
			lines = append(lines, strings.Join(cells, ","))
		}
	}
	require.NoError(r, records.Err())
	return strings.Join(lines, " ")
}

func (r *rig) rows() string { r.Helper(); return r.scan(lakeql.Scan{}) }

// sorted returns the rows without the header, for tables whose partitions have no order.
func (r *rig) sorted() []string {
	r.Helper()
	return slices.Sorted(slices.Values(strings.Fields(r.rows())[1:]))
}

func (r *rig) files() (data, deletes []manifest.File) {
	r.Helper()
	tables, err := r.lake.lookup(r.Context(), r.table)
	require.NoError(r, err)
	files, err := tables[0].manifests.Files(r.Context(), tables[0].current())
	require.NoError(r, err)
	for _, file := range files {
		if file.IsData() {
			data = append(data, file)
		} else {
			deletes = append(deletes, file)
		}
	}
	return data, deletes
}

func (r *rig) requireFiles(data, deletes int) {
	r.Helper()
	gotData, gotDeletes := r.files()
	require.Equal(r, [2]int{data, deletes}, [2]int{len(gotData), len(gotDeletes)}, "data and delete files")
}

// onDisk counts the lake's Parquet files, live or not.
func (r *rig) onDisk() (count int) {
	require.NoError(r, filepath.WalkDir(r.config.Location, func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".parquet") {
			count++
		}
		return err
	}))
	return count
}

func (r *rig) partitionedBy(text string) lakeql.Load {
	spec, err := partition.Parse(text)
	require.NoError(r, err)
	return lakeql.Load{PartitionBy: spec}
}

// racing returns a rig whose first read of a Parquet file waits for another writer's commit. By then
// it has loaded the table, so it loses its first race.
func (r *rig) racing(other func()) *rig {
	loser := openRig(r.T, r.config, r.table)
	race := &racingStore{Store: loser.lake.warehouse().store, other: other}
	loser.lake.warehouse().store = race
	r.Cleanup(func() { require.True(r, race.ran, "no data file was read") })
	return loser
}

type racingStore struct {
	storage.Store
	once  sync.Once
	other func()
	ran   bool
}

func (s *racingStore) Get(ctx context.Context, location string) (io.ReadCloser, error) {
	if strings.HasSuffix(location, ".parquet") {
		s.once.Do(func() { s.other(); s.ran = true })
	}
	return s.Store.Get(ctx, location)
}

// numbered returns a header and a row for each number from first to last.
func numbered(header, format string, first, last int) string {
	lines := []string{header}
	for n := first; n <= last; n++ {
		lines = append(lines, fmt.Sprintf(format, n))
	}
	return strings.Join(lines, " ")
}

func (l *Lake) warehouse() *warehouse { return driver.Of(l).(*warehouse) }

// lookup opens the table of this name, or else those of its pair.
func (l *Lake) lookup(ctx context.Context, text string) (tables []*table, err error) {
	name, err := driver.ParseName(text)
	if err != nil {
		return nil, err
	}
	name, err = l.warehouse().Resolve(ctx, name)
	if err != nil {
		return nil, err
	}
	history, latest := engine.PairOf(name)
	for _, name := range []driver.Name{name, history, latest} {
		t, err := l.warehouse().Open(ctx, name)
		if err != nil {
			return nil, err
		}
		if t.State().Exists {
			tables = append(tables, t.(*table))
		}
	}
	if tables == nil {
		return nil, lakeql.ErrNotFound
	}
	return tables, nil
}
