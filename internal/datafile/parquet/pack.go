package parquet

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/lakeqlgo/lakeql-go/internal/datafile/parquet/encoding"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// A pack is its size and its number of rows, in four bytes each, and then for each leaf:
//
//	the number of levels, as a varint, and the repetition levels   if the leaf is repeated
//	the number of values, as a varint
//	the definition levels (a bitmap if the highest is 1)           if there are fewer values than levels
//	the values; of byte arrays, all lengths first
//
// Packs may stand back to back. They never outlive the process.
const packHeader = 8

// Packer makes packs of one batch after another. It is for one goroutine.
type Packer struct {
	columns []view
	every   []int32 // 0, 1, 2, ...
	top     slots
}

// view is a node with its part of the current batch, and with buffers to reuse.
type view struct {
	*node
	children []view

	valid   []byte // nil if nothing is null
	offset  int    // of the first row, in valid, in values and in a struct's children
	values  []byte
	offsets []int32

	present, elements slots
}

// slots is the levels that a field gives each leaf below it.
type slots struct {
	// rows has the array's row for each slot that is still open: that no null or empty list has ended.
	rows []int32
	// dense means that rows are 0, 1, 2, ...
	dense bool
	// defs has the level at which each slot ended, or open. It is nil if all are open.
	defs []byte
	// reps is nil outside lists and maps.
	reps []byte
}

const open = 0xff

// NewPacker returns a Packer for batches of the layout's schema.
func NewPacker(layout *Layout) *Packer { return &Packer{columns: newViews(layout.columns)} }

func newViews(nodes []node) []view {
	views := make([]view, len(nodes))
	for i := range nodes {
		views[i] = view{node: &nodes[i], children: newViews(nodes[i].children)}
	}
	return views
}

// Bind makes record the current batch.
func (p *Packer) Bind(record arrow.RecordBatch) error {
	if int(record.NumCols()) != len(p.columns) {
		return fmt.Errorf("a batch has %d columns, and its file %d", record.NumCols(), len(p.columns))
	}
	for i := range p.columns {
		if err := p.columns[i].bind(record.Column(i).Data(), 0); err != nil {
			return err
		}
	}
	for len(p.every) < int(record.NumRows()) {
		p.every = append(p.every, int32(len(p.every)))
	}
	p.every = p.every[:record.NumRows()]
	return nil
}

var arrowTypes = map[schema.Kind]arrow.Type{schema.Struct: arrow.STRUCT, schema.List: arrow.LIST, schema.Map: arrow.MAP, schema.Decimal: arrow.DECIMAL128}

// bind looks at data from row skip on.
func (v *view) bind(data arrow.ArrayData, skip int) error {
	kind, want := v.Type.Kind, arrowTypes[v.Type.Kind]
	if want == arrow.NULL {
		want = v.Type.Arrow().ID()
	}
	children := data.Children()
	if kind == schema.Map && len(children) == 1 {
		children = children[0].Children()
	}
	if data.DataType().ID() != want || len(children) != len(v.children) {
		return fmt.Errorf("column %q is a %s, but its batch has %s", v.Name, v.Type, data.DataType())
	}
	v.offset, v.valid, v.values = data.Offset()+skip, nil, buffer(data, 1)
	if data.NullN() != 0 {
		v.valid = buffer(data, 0)
	}
	skip = 0
	switch kind {
	case schema.String, schema.Binary, schema.List, schema.Map:
		offsets := arrow.GetData[int32](v.values)
		v.offsets, v.values = offsets[min(v.offset, len(offsets)):], buffer(data, 2)
		if kind == schema.Map {
			skip = data.Children()[0].Offset()
		}
	case schema.Struct:
		skip = v.offset
	}
	for i := range v.children {
		if err := v.children[i].bind(children[i], skip); err != nil {
			return err
		}
	}
	return nil
}

func buffer(data arrow.ArrayData, i int) []byte {
	if buffers := data.Buffers(); i < len(buffers) && buffers[i] != nil && buffers[i].Len() > 0 {
		return buffers[i].Bytes()
	}
	return nil
}

// Pack appends a pack of these rows of the current batch; of all its rows if rows is nil.
func (p *Packer) Pack(dst []byte, rows []int32) ([]byte, error) {
	p.top = slots{rows: rows}
	if rows == nil {
		p.top = slots{rows: p.every, dense: true}
	}
	start := len(dst)
	dst = append(dst, make([]byte, packHeader)...)
	for i := range p.columns {
		var err error
		if dst, err = p.columns[i].shred(dst, &p.top); err != nil {
			return nil, err
		}
	}
	binary.LittleEndian.PutUint32(dst[start:], uint32(len(dst)-start))
	binary.LittleEndian.PutUint32(dst[start+4:], uint32(len(p.top.rows)))
	return dst, nil
}

// shred appends the leaves below v.
func (v *view) shred(dst []byte, s *slots) (_ []byte, err error) {
	if v.valid != nil {
		before := len(s.rows)
		if s = v.dropNulls(s); v.Required && len(s.rows) < before {
			return nil, fmt.Errorf("required field %q is null", v.Name)
		}
	}
	if v.leaf != nil {
		return v.appendValues(appendLevels(dst, v.leaf, s), s), nil
	}
	if v.Type.Kind != schema.Struct {
		s = v.enterLists(s)
	}
	for i := range v.children {
		if dst, err = v.children[i].shred(dst, s); err != nil {
			return nil, err
		}
	}
	return dst, nil
}

// dropNulls ends the slots in which v is null.
func (v *view) dropNulls(s *slots) *slots {
	count := max(len(s.defs), len(s.rows))
	defs, rows := sized(v.present.defs, count), sized(v.present.rows, len(s.rows))
	ended, kept := v.def-1, 0
	switch {
	case s.dense && v.def == 1 && v.offset%8 == 0:
		// A top-level column costs as much as it has values, which is little if it is sparse.
		clear(defs)
		for first := 0; first < count; first += 64 {
			var word [8]byte
			copy(word[:], v.valid[(v.offset+first)/8:])
			for set := binary.LittleEndian.Uint64(word[:]) & (1<<min(count-first, 64) - 1); set != 0; set &= set - 1 {
				row := first + bits.TrailingZeros64(set)
				defs[row], rows[kept] = open, int32(row)
				kept++
			}
		}
	case s.defs == nil:
		for i, row := range s.rows {
			bit := uint(v.offset) + uint(row)
			valid := v.valid[bit/8] >> (bit % 8) & 1
			defs[i], rows[kept] = ended|-valid, row
			kept += int(valid)
		}
	default:
		next := s.rows
		for i, def := range s.defs {
			if def == open {
				if bitutil.BitIsSet(v.valid, v.offset+int(next[0])) {
					rows[kept] = next[0]
					kept++
				} else {
					def = ended
				}
				next = next[1:]
			}
			defs[i] = def
		}
	}
	v.present = slots{rows: rows[:kept], defs: defs, reps: s.reps}
	return &v.present
}

// enterLists replaces each open slot by those of its list's or map's elements.
func (v *view) enterLists(s *slots) *slots {
	out := slots{rows: v.elements.rows[:0], defs: v.elements.defs[:0], reps: v.elements.reps[:0]}
	next := s.rows
	for i := range max(len(s.defs), len(s.rows)) {
		def, rep := byte(open), byte(0)
		if s.defs != nil {
			def = s.defs[i]
		}
		if s.reps != nil {
			rep = s.reps[i]
		}
		var first, end int32
		if def == open {
			first, end, def, next = v.offsets[next[0]], v.offsets[next[0]+1], v.def, next[1:]
		}
		if first == end {
			out.defs, out.reps = append(out.defs, def), append(out.reps, rep)
		}
		for row := first; row < end; row, rep = row+1, v.rep+1 {
			out.rows, out.defs, out.reps = append(out.rows, row), append(out.defs, open), append(out.reps, rep)
		}
	}
	v.elements = out
	return &v.elements
}

func appendLevels(dst []byte, leaf *Leaf, s *slots) []byte {
	if leaf.Repeated() {
		dst = append(binary.AppendUvarint(dst, uint64(len(s.reps))), s.reps...)
	}
	dst = binary.AppendUvarint(dst, uint64(len(s.rows)))
	if len(s.rows) >= len(s.defs) {
		return dst
	}
	if leaf.maxDef == 1 {
		return encoding.Bits(dst, s.defs)
	}
	for _, def := range s.defs {
		dst = append(dst, min(def, leaf.maxDef))
	}
	return dst
}

// sized returns a slice of that length with any content, in buffer's memory if it fits.
func sized[T any](buffer []T, length int) []T { return slices.Grow(buffer[:0], length)[:length] }
