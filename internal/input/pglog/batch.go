package pglog

import (
	"bytes"
	"context"
	"slices"

	"github.com/jackc/pglogrepl"

	"github.com/lakeqlgo/lakeql-go/internal/base/spill"
	"github.com/lakeqlgo/lakeql-go/internal/input/database"
	"github.com/lakeqlgo/lakeql-go/internal/input/pgread"
)

// pieceBytes is how many bytes of changes are gathered before they go to the spill buffer.
const pieceBytes = 1 << 20

// batch is the changes of some whole transactions, by table.
type batch struct {
	changes map[uint32]*changes
	spill   *spill.Buffer
	// bytes counts all changes, and gathered those that are not in spill yet.
	bytes, gathered int
}

// changes is those of one table, in their order.
type changes struct {
	table *table
	spill *spill.Buffer
	// key has the places of the key's columns, and layout is the last one that was found to be the table's.
	key    []int
	layout *pglogrepl.RelationMessage

	chunk  database.Chunk
	pieces []piece
	rows   int
	// alters means that some rows are no inserts, and broken that only a new copy can bring the table on.
	alters, broken bool
}

type piece struct {
	spill.Piece
	rows int
}

func newBatch(tables []*table, memory int64) *batch {
	b := &batch{changes: map[uint32]*changes{}, spill: &spill.Buffer{Room: memory}}
	for _, t := range tables {
		c := &changes{table: t, spill: b.spill}
		for _, name := range t.Key {
			c.key = append(c.key, slices.IndexFunc(t.Attributes, func(a pgread.Attribute) bool { return a.Name == name }))
		}
		b.changes[t.OID] = c
		for oid := range t.members {
			b.changes[oid] = c
		}
	}
	return b
}

func (b *batch) close() { _ = b.spill.Close() } // the file has no name

// of returns the changes of a table, or nil if it has no use for those of this transaction.
func (b *batch) of(oid uint32, transaction pglogrepl.LSN) *changes {
	c := b.changes[oid]
	if c == nil || c.broken || transaction < c.table.lsn {
		return nil
	}
	return c
}

// abandon gives up on tables that a transaction has changed in a way that the log does not describe.
func (b *batch) abandon(transaction pglogrepl.LSN, oids ...uint32) {
	for _, oid := range oids {
		if c := b.of(oid, transaction); c != nil {
			c.broken = true
		}
	}
}

// checkPart takes two tables that the log describes one after the other, as it does with a root and the
// partition that a change is in. A partition that has left since has taken its rows with it, and if it has
// a mirror of its own, that lacks the change.
func (b *batch) checkPart(transaction pglogrepl.LSN, root, part uint32) {
	if c := b.changes[root]; c != nil && !c.table.Only && !slices.Contains(c.table.parts, part) {
		b.abandon(transaction, root)
	}
	if root != 0 && b.changes[root] != b.changes[part] {
		b.abandon(transaction, part)
	}
}

// add takes one row's change.
func (b *batch) add(transaction pglogrepl.LSN, layout *pglogrepl.RelationMessage, row *change) error {
	c := b.of(row.relation, transaction)
	if c == nil {
		return nil
	}
	if layout == nil || max(len(row.before), len(row.after)) != len(layout.Columns) {
		return errMalformed
	}
	size := len(c.chunk.Data)
	c.broken = !c.fits(layout) || !c.add(row.before, row.after)
	b.bytes += len(c.chunk.Data) - size
	b.gathered += len(c.chunk.Data) - size
	if b.gathered < pieceBytes {
		return nil
	}
	b.gathered = 0
	for _, c := range b.changes {
		if err := c.flush(); err != nil {
			return err
		}
	}
	return nil
}

func (c *changes) fits(layout *pglogrepl.RelationMessage) bool {
	if layout == c.layout {
		return true
	}
	c.layout = layout
	return slices.EqualFunc(layout.Columns, c.table.Attributes, func(column *pglogrepl.RelationMessageColumn, a pgread.Attribute) bool {
		// Under another identity an update would not show that it changes the key. A root's own says nothing.
		identifies := column.Flags == 1 || !c.table.Only || !slices.Contains(c.table.Key, a.Name)
		return column.Name == a.Name && column.DataType == a.Type && column.TypeModifier == a.Modifier && identifies
	})
}

// add reports false if the log does not say which row changed.
func (c *changes) add(before, after []cell) bool {
	if before == nil {
		c.addRow(database.Put, after)
		return true
	}
	unknown := func(i int) bool { return before[i].kind != pglogrepl.TupleDataTypeText }
	if len(c.key) == 0 || len(before) != len(c.table.Attributes) || slices.ContainsFunc(c.key, unknown) {
		return false
	}
	c.alters = true
	if after == nil {
		c.addKey(database.Delete, before)
		return true
	}
	for i, cell := range after {
		if cell.kind == pglogrepl.TupleDataTypeToast && !unknown(i) {
			after[i] = before[i]
		}
	}
	if !slices.ContainsFunc(c.key, func(i int) bool { return !bytes.Equal(before[i].text, after[i].text) }) {
		c.addRow(database.Put, after)
		return true
	}
	c.addKey(database.Leave, before)
	c.addRow(database.Arrive, after)
	return true
}

func (c *changes) start(operation database.Operation) {
	c.chunk.Data = append(c.chunk.Data, byte(operation))
	c.chunk.Rows++
	c.rows++
}

func (c *changes) addRow(operation database.Operation, row []cell) {
	c.start(operation)
	for _, cell := range row {
		c.addCell(cell)
	}
}

func (c *changes) addKey(operation database.Operation, row []cell) {
	c.start(operation)
	for i, cell := range row {
		if slices.Contains(c.key, i) {
			c.addCell(cell)
		} else {
			c.chunk.AppendCell(nil)
		}
	}
}

func (c *changes) addCell(cell cell) {
	if cell.kind == pglogrepl.TupleDataTypeToast {
		c.chunk.AppendUnchanged()
		return
	}
	c.chunk.AppendCell(cell.text)
}

func (c *changes) flush() error {
	if c.chunk.Rows == 0 {
		c.chunk.Data = nil
		return nil
	}
	kept, err := c.spill.Put(c.chunk.Data)
	c.pieces = append(c.pieces, piece{kept, c.chunk.Rows})
	used := c.chunk.Data
	c.chunk = database.Chunk{}
	if len(used) >= pieceBytes/2 && cap(used) <= 2*pieceBytes { // which few tables can do at once
		c.chunk.Data = used[:0]
	}
	return err
}

// relation returns the changes as an input.
func (c *changes) relation() *database.Relation {
	relation := &database.Relation{Name: c.table.Name.String(), Key: c.table.Key, Whole: true, Changes: true, Deletes: c.alters, Fetch: c.fetch}
	for _, attribute := range c.table.Attributes {
		column := c.table.types.Column(attribute)
		column.Binary = nil
		relation.Columns = append(relation.Columns, column)
	}
	relation.Bytes = int64(len(c.chunk.Data))
	for _, p := range c.pieces {
		relation.Bytes += int64(p.Size)
	}
	return relation
}

func (c *changes) fetch(ctx context.Context, _ database.Fetch, queue *database.Queue) error {
	if err := c.flush(); err != nil {
		return err
	}
	var scratch []byte
	chunk := queue.Empty()
	for _, p := range c.pieces {
		data, err := c.spill.Get(p.Piece, &scratch)
		if err != nil {
			return err
		}
		chunk.Data, chunk.Rows = append(chunk.Data, data...), chunk.Rows+p.rows
		if len(chunk.Data) < queue.ChunkBytes {
			continue
		}
		if err := queue.Put(ctx, chunk); err != nil {
			return err
		}
		chunk = queue.Empty()
	}
	return queue.Put(ctx, chunk)
}
