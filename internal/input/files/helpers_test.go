package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/value/render"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// outcome is all that reading an input gave.
type outcome struct {
	columns schema.Schema
	// rows are the good ones, as JSON arrays without their brackets.
	rows, bad, originals, notices []string
	absent                        []rows.Absence
	digest                        string
	conventions                   rows.Conventions
	passes                        int
	progress                      int64
}

func (o outcome) types() string {
	return strings.TrimSuffix(strings.TrimPrefix(schema.Type{Kind: schema.Struct, Fields: o.columns}.String(), "struct<"), ">")
}

// trial says how to read. Zero sizes are the usual ones.
type trial struct {
	Settings
	rows.Options
	known         string
	chunk, sample int
}

type collector struct {
	mu     sync.Mutex
	chunks map[int]*outcome
}

func (c *collector) Worker() rows.Worker                 { return c }
func (c *collector) EndChunk(context.Context, int) error { return nil }

func (c *collector) Write(_ context.Context, batch rows.Batch) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	o := cmp.Or(c.chunks[batch.Chunk], &outcome{})
	c.chunks[batch.Chunk] = o
	for row := range int(batch.Record.NumRows()) {
		if i := slices.IndexFunc(batch.Bad, func(bad rows.Bad) bool { return bad.Row == row }); i >= 0 {
			file, line := batch.Origin.Place(row)
			bad := batch.Bad[i]
			o.bad = append(o.bad, fmt.Sprintf("%s:%d: %s: %s. %s", filepath.Base(file), line, bad.Column, bad.Reason, bad.Hint))
			o.originals = append(o.originals, string(batch.Origin.Original(row)))
			continue
		}
		var values []string
		for _, column := range batch.Record.Columns() {
			values = append(values, brief(column, row))
		}
		o.rows = append(o.rows, strings.Join(values, ","))
	}
	return nil
}

// brief is a value as JSON, with decimals in quotes and no ".0" after a whole float.
func brief(column arrow.Array, row int) string {
	text := string(render.JSON(nil, column, row))
	switch id := column.DataType().ID(); {
	case id == arrow.DECIMAL128 && column.IsValid(row):
		return `"` + text + `"`
	case arrow.IsFloating(id):
		return strings.TrimSuffix(text, ".0")
	}
	return text
}

func columnsOf(t testing.TB, fields string) schema.Schema {
	if fields == "" {
		return nil
	}
	parsed, err := schema.ParseType("struct<" + fields + ">")
	require.NoError(t, err)
	return parsed.Fields
}

// read takes an input as a load does: into the known columns and any others, again if they widen.
func (tr trial) read(t testing.TB, from rows.Source) (o outcome, err error) {
	var mu sync.Mutex
	options := tr.Options
	options.Known, options.Workers = columnsOf(t, tr.known), cmp.Or(options.Workers, 3)
	options.Memory = cmp.Or(options.Memory, 6<<20)
	options.Notice = func(text string) { mu.Lock(); o.notices = append(o.notices, text); mu.Unlock() }
	options.Progress = func(bytes int64) { mu.Lock(); o.progress += bytes; mu.Unlock() }
	u, entries, err := from.(interface {
		entries(context.Context) (*setup, []entry, error)
	}).entries(t.Context())
	if err != nil {
		return o, err
	}
	size := sizesFor(options)
	r, err := newReader(t.Context(), u, entries, options, sizes{cmp.Or(tr.chunk, size.chunk), cmp.Or(tr.sample, size.sample)})
	if err != nil {
		return o, err
	}
	defer func() { require.NoError(t, r.Close()) }()
	var sink *collector
	for err = rows.ErrWidened; errors.Is(err, rows.ErrWidened); o.passes++ {
		require.Less(t, o.passes, 2, "one look settles the columns")
		o.columns = slices.Clone(r.Columns())
		for _, column := range options.Known {
			if o.columns.Index(column.Name) < 0 {
				o.columns = append(o.columns, column)
			}
		}
		sink = &collector{chunks: map[int]*outcome{}}
		err = r.Read(t.Context(), o.columns, sink)
	}
	if err != nil {
		return o, err
	}
	for _, chunk := range slices.Sorted(maps.Keys(sink.chunks)) {
		c := sink.chunks[chunk]
		o.rows, o.bad, o.originals = append(o.rows, c.rows...), append(o.bad, c.bad...), append(o.originals, c.originals...)
	}
	o.absent, o.conventions = r.Absent(o.columns), r.Conventions()
	o.digest, err = r.Digest(t.Context())
	return o, err
}

func (tr trial) files(t testing.TB, paths ...string) (outcome, error) {
	return tr.read(t, Files(tr.Settings, paths))
}

// text reads one file, in memory.
func (tr trial) text(t testing.TB, text string) (outcome, error) {
	return tr.read(t, Bytes(tr.Settings, []byte(text)))
}

func (tr trial) stream(t testing.TB, text string) (outcome, error) {
	return tr.read(t, Stream(tr.Settings, strings.NewReader(text)))
}

// write makes a folder of files, given as names and contents.
func write(t testing.TB, namesAndContents ...string) string {
	folder := t.TempDir()
	for pair := range slices.Chunk(namesAndContents, 2) {
		path := filepath.Join(folder, pair[0])
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(pair[1]), 0o644))
	}
	return folder
}

// example is a text and what it must give. Bad, notice and err are parts of what is expected.
type example struct {
	trial
	text, types string
	rows        []string
	bad         []string
	notice, err string
}

// check reads each example whole, and again in chunks and samples of a few bytes.
func check(t *testing.T, examples map[string]example) {
	for name, e := range examples {
		t.Run(name, func(t *testing.T) {
			for _, size := range []int{0, 1, 7, 16} {
				e.chunk, e.sample = size, size
				o, err := e.trial.text(t, e.text)
				if e.err != "" {
					require.ErrorIs(t, err, lakeql.ErrValidation, "size %d: %v", size, o.rows)
					require.ErrorContains(t, err, e.err, "size %d", size)
					continue
				}
				require.NoError(t, err, "size %d", size)
				if e.types != "" {
					require.Equal(t, e.types, o.types(), "size %d", size)
				}
				require.Len(t, o.bad, len(e.bad), "size %d: %q", size, o.bad)
				for i, bad := range e.bad {
					require.Contains(t, o.bad[i], bad, "size %d", size)
				}
				require.Equal(t, e.rows, o.rows, "size %d", size)
				if size == 0 {
					require.Contains(t, strings.Join(o.notices, "\n"), e.notice)
				}
			}
		})
	}
}

func list(items ...string) []string { return items }
