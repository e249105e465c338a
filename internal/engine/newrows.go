package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/zeebo/xxh3"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/engine/shaping"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/value/convert"
	"github.com/lakeqlgo/lakeql-go/internal/value/render"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// hashBytes is what a row's hash takes in memory, with room for its slice to grow.
const hashBytes = 40

// onlyNew leaves out of an input with a cursor the rows that the table has already: those that tie with
// the cursor, have none, or are read again as a late one may be among them.
func (l *loader) onlyNew(source rows.Source, table driver.Table) rows.Source {
	if o, ok := l.input.(*origin); !ok || o.from.Cursor == "" {
		return source
	}
	return &newRows{Source: source, loader: l, table: table}
}

type newRows struct {
	rows.Source
	*loader
	table driver.Table
	stat  rows.Stat
}

func (s *newRows) Stat(ctx context.Context) (stat rows.Stat, err error) {
	switch {
	case !strings.HasPrefix(s.Writer, cursorWriter):
		return stat, errs.Config("From.Cursor cannot be combined with Load.Once, Load.Stage, Load.NewFilesOnly or a writer's name")
	case s.Strategy != lakeql.Append && s.Strategy != lakeql.Upsert && (s.Strategy != lakeql.SCD2 || s.MissingKeys != lakeql.Keep):
		return stat, errs.Config("From.Cursor gives only some rows, so it needs Load.Strategy append, upsert, or scd2 with Load.MissingKeys keep")
	}
	s.stat, err = s.Source.Stat(ctx)
	if err == nil && s.stat.Cursor == "" {
		err = errs.Config("the column of From.Cursor must be loaded")
	}
	return s.stat, err
}

func (s *newRows) Open(ctx context.Context, options rows.Options) (rows.Reader, error) {
	last, err := parseCursor(options.Position)
	if err != nil {
		return nil, err
	}
	inner, err := s.Source.Open(ctx, options)
	if err != nil {
		return nil, err
	}
	r := &newRowsReader{forwarding: forwarding{inner}, source: s, stored: options.Position, last: last, memory: options.Memory}
	if options.Position == "" { // the table's rows are from its other cursors
		positions := s.table.State().Checkpoint.Positions
		for _, writer := range slices.Sorted(maps.Keys(positions)) {
			other, _ := parseCursor(positions[writer]) // a stream's position has no columns
			if len(other.Columns) > len(r.last.Columns) {
				r.last = other
			}
		}
	}
	err = json.Unmarshal([]byte(inner.(rows.PositionReader).Position()), &r.step)
	r.step.Next.Set = digestOf(fmt.Sprintf("%q", s.Set))
	r.step.Next.SetVaries = last.SetVaries || options.Position != "" && last.Set != r.step.Next.Set
	s.atCursor = r
	return r, err
}

type newRowsReader struct {
	forwarding
	source *newRows
	stored string
	last   cursor
	step   cursorStep
	memory int64
	// columns are those by which a row is recognised. They end with one for each of late.
	columns schema.Schema
	late    []lateColumn

	mu sync.Mutex
	// passed counts the rows that went on, and chunks those of the passes so far.
	passed, chunks int
}

// Position stays where it was if no row is new, so that there is nothing to commit.
func (r *newRowsReader) Position() string {
	if r.passed == 0 && r.source.table.State().Exists {
		return r.stored
	}
	return r.step.Next.String()
}

// compared returns the columns by which a row is recognised, or none if reading it again does no harm
// and leaving it out might: as where a key has several rows, or the table lacks a column.
func (r *newRowsReader) compared(target schema.Schema) (columns schema.Schema) {
	s, state := r.source, r.source.table.State()
	key := s.Key
	if len(key) == 0 {
		key = state.Checkpoint.Key
	}
	outside := func(name string) bool {
		return len(key) > 0 && !slices.ContainsFunc(key, func(k string) bool { return schema.SameName(k, name) })
	}
	unique := len(s.stat.Key) > 0 && !slices.ContainsFunc(s.stat.Key, outside)
	if s.Strategy != lakeql.Append && (s.Strategy != lakeql.Upsert || !unique || s.DeletedWhen != "") {
		return nil
	}
	constants := slices.Collect(maps.Keys(s.Set))
	for _, column := range target {
		varies := r.step.Next.SetVaries && slices.ContainsFunc(constants, func(name string) bool { return schema.SameName(name, column.Name) })
		switch {
		case r.Columns().Index(column.Name) < 0 || varies:
		case state.Schema.Index(column.Name) >= 0:
			columns = append(columns, column)
		case s.Strategy != lakeql.Append:
			return nil
		}
	}
	return columns
}

// Read goes through the input once for each share of the hashes that fits in memory.
func (r *newRowsReader) Read(ctx context.Context, target schema.Schema, sink rows.Sink) error {
	r.passed, r.chunks, r.columns = 0, 0, r.compared(target)
	if state, name := r.source.table.State(), r.source.stat.Cursor; len(r.columns) > 0 && (state.Schema.Index(name) < 0 || target.Index(name) < 0) {
		return errs.Config("%s has rows, but no column %s for the cursor", state.Name, errs.Quote(name))
	}
	if r.source.Strategy == lakeql.Append {
		if err := r.noteColumns(ctx, target); err != nil {
			return err
		}
	}
	for share := (share{0, 1}); share.index < share.of; share.index++ {
		known, err := r.known(ctx, &share)
		if err != nil {
			return err
		}
		pass := &newRowsPass{reader: r, sink: sink, share: share, known: known, taken: make([]bool, len(known)), first: r.chunks}
		if err := r.Reader.Read(ctx, target, pass); err != nil {
			return err
		}
	}
	return nil
}

// share is one of so many parts of all hashes.
type share struct{ index, of uint64 }

func (s share) has(hash xxh3.Uint128) bool { return hash.Hi%s.of == s.index }

func compareHashes(a, b xxh3.Uint128) int {
	return cmp.Or(cmp.Compare(a.Hi, b.Hi), cmp.Compare(a.Lo, b.Lo))
}

// known returns the sorted hashes of the table's rows from the cursor on. The first share settles how many there are.
func (r *newRowsReader) known(ctx context.Context, share *share) (hashes []xxh3.Uint128, err error) {
	if len(r.columns) == 0 {
		return nil, nil
	}
	room := int(r.memory / 2 / hashBytes)
	err = r.readTable(ctx, r.source.table, r.columns, r.step.From, func(hasher *rowHasher, count int) error {
		older, err := r.older(hasher.columns)
		for row := range count {
			without := 0
			for i := range older {
				if older[i][row] && r.late[len(older)-1-i].Respelled {
					without = i + 1
				}
			}
			if hash := hasher.hashWithout(row, without); share.has(hash) {
				hashes = append(hashes, hash)
			}
		}
		if len(hashes) > room && share.index == 0 {
			share.of *= 2
			hashes = slices.DeleteFunc(hashes, func(hash xxh3.Uint128) bool { return !share.has(hash) })
			room = max(room, 2*len(hashes)) // rows that are all the same cannot be split
		}
		return err
	})
	slices.SortFunc(hashes, compareHashes)
	return hashes, err
}

// readTable calls each for every batch of a table's rows from a value of the cursor on.
func (r *newRowsReader) readTable(ctx context.Context, table driver.Table, columns schema.Schema, from *big.Int, each func(hasher *rowHasher, count int) error) error {
	own := table.State().Schema
	where, err := beside(own[own.Index(r.source.stat.Cursor)], ">=", from, true)
	if err != nil {
		return err
	}
	result, err := table.Read(ctx, driver.Read{Columns: columns.Names(), Where: where, Memory: r.memory / 2})
	if err != nil {
		return err
	}
	defer result.Release()
	hasher := rowHasher{late: len(r.late)}
	for result.Next() {
		hasher.columns = hasher.columns[:0]
		for i, column := range result.RecordBatch().Columns() {
			column, err := convert.Column(column, columns[i].Type, convert.Options{}, func(rows.Bad) {})
			if err != nil {
				return err
			}
			hasher.columns = append(hasher.columns, column)
		}
		if err := each(&hasher, int(result.RecordBatch().NumRows())); err != nil {
			return err
		}
	}
	return result.Err()
}

// hasher returns the one for a batch of the input.
func (r *newRowsReader) hasher(record arrow.RecordBatch) rowHasher {
	hasher := rowHasher{late: len(r.late)}
	for _, column := range r.columns {
		hasher.columns = append(hasher.columns, record.Column(record.Schema().FieldIndices(column.Name)[0]))
	}
	return hasher
}

// rowHasher tells rows apart by every value.
type rowHasher struct {
	columns []arrow.Array
	// late counts the last columns, which have no say in a row's share.
	late int
	text []byte
}

func (h *rowHasher) hash(row int) xxh3.Uint128 { return h.hashWithout(row, 0) }

// hashWithout takes so many of the last columns for null.
func (h *rowHasher) hashWithout(row, last int) xxh3.Uint128 {
	h.text = h.text[:0]
	early := 0
	for i, column := range h.columns[:len(h.columns)-last] {
		h.text = append(render.JSON(h.text, column, row), ',')
		if i < len(h.columns)-h.late {
			early = len(h.text)
		}
	}
	for range last {
		h.text = append(h.text, "null,"...)
	}
	hash := xxh3.Hash128(h.text)
	if h.late > 0 {
		hash.Hi = xxh3.Hash(h.text[:early])
	}
	return hash
}

// newRowsPass is the sink of one share's pass.
type newRowsPass struct {
	reader *newRowsReader
	sink   rows.Sink
	share  share
	known  []xxh3.Uint128
	// taken marks the known rows that the input has shown. In a run of equal hashes the marks come first.
	taken []bool
	// first is the number that the pass's first chunk has for the sink.
	first int
}

func (p *newRowsPass) Worker() rows.Worker { return newRowsWorker{p, p.sink.Worker()} }

// take reports whether the table has a row that no other of the input has been matched with.
func (p *newRowsPass) take(hash xxh3.Uint128) bool {
	i, _ := slices.BinarySearchFunc(p.known, hash, compareHashes)
	i += sort.Search(len(p.known)-i, func(n int) bool { return p.known[i+n] != hash || !p.taken[i+n] })
	if i == len(p.known) || p.known[i] != hash {
		return false
	}
	p.taken[i] = true
	return true
}

type newRowsWorker struct {
	*newRowsPass
	next rows.Worker
}

func (w newRowsWorker) Write(ctx context.Context, batch rows.Batch) error {
	batch.Chunk += w.first
	if len(w.known) > 0 || w.share.of > 1 {
		stays, err := w.fresh(batch)
		if err != nil {
			return err
		}
		if _, err := shaping.Keep(&batch, stays); err != nil {
			return err
		}
	}
	w.reader.mu.Lock()
	w.reader.passed += int(batch.Record.NumRows())
	w.reader.mu.Unlock()
	if batch.Record.NumRows() == 0 {
		return nil
	}
	return w.next.Write(ctx, batch)
}

// fresh marks the rows that go on in this pass. Bad ones do in the first.
func (w newRowsWorker) fresh(batch rows.Batch) (stays []bool, err error) {
	hasher := w.reader.hasher(batch.Record)
	older, err := w.reader.older(hasher.columns)
	if err != nil {
		return nil, err
	}
	hashes, bad := make([]xxh3.Uint128, batch.Record.NumRows()), make([]bool, batch.Record.NumRows())
	for _, b := range batch.Bad {
		bad[b.Row] = true
	}
	for row := range hashes {
		if !bad[row] {
			hashes[row] = hasher.hash(row)
		}
	}
	stays = make([]bool, len(hashes))
	w.reader.mu.Lock()
	defer w.reader.mu.Unlock()
	for row, hash := range hashes {
		stays[row] = w.share.has(hash) && (bad[row] || !w.take(hash))
		for i := range older {
			if stays[row] && !bad[row] && older[i][row] {
				stays[row] = !w.take(hasher.hashWithout(row, i+1))
			}
		}
	}
	return stays, nil
}

func (w newRowsWorker) EndChunk(ctx context.Context, chunk int) error {
	w.reader.mu.Lock()
	w.reader.chunks = max(w.reader.chunks, w.first+chunk+1)
	w.reader.mu.Unlock()
	return w.next.EndChunk(ctx, w.first+chunk)
}
