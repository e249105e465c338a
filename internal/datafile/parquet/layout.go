// Package parquet writes Parquet files in three steps that suit many cores and many partitions.
//
// A [Packer] copies chosen rows of an Arrow batch into a pack: plain bytes, which can be set aside in
// memory or on disk. An [Encoder] turns any packs into a row group, and picks each column's encoding
// from its values. A [File] gives row groups their places, and writes the footer.
//
// It writes version 1 data pages with a checksum, only PLAIN and dictionary encodings, and page indexes.
package parquet

import (
	"math"
	"slices"

	"github.com/lakeqlgo/lakeql-go/schema"
)

// physical is Parquet's number for a way of storing values.
type physical int32

const (
	booleanType   physical = 0
	int32Type     physical = 1
	int64Type     physical = 2
	floatType     physical = 4
	doubleType    physical = 5
	byteArrayType physical = 6
	fixedType     physical = 7
)

var physicalTypes = map[schema.Kind]physical{
	schema.Boolean: booleanType, schema.Int: int32Type, schema.Date: int32Type,
	schema.Long: int64Type, schema.Time: int64Type, schema.Timestamp: int64Type, schema.Timestamptz: int64Type,
	schema.Float: floatType, schema.Double: doubleType,
	schema.String: byteArrayType, schema.Binary: byteArrayType, schema.UUID: fixedType,
}

// Layout is a schema as Parquet stores it. It is safe for concurrent use.
type Layout struct {
	// Leaves has the fields that hold values, depth first.
	Leaves  []*Leaf
	columns []node
	// Compression is set before the layout is used.
	Compression Compression
}

// Leaf is one column of a file.
type Leaf struct {
	schema.Field
	// Bloom is set before the layout is used.
	Bloom          Bloom
	path           []string
	physical       physical
	width          int // of a value in a pack; 0 for a byte array
	maxDef, maxRep byte
}

// Repeated reports whether the leaf is inside a list or a map.
func (l *Leaf) Repeated() bool { return l.maxRep > 0 }

// node is a field of the schema. def and rep are its levels where it is not null.
type node struct {
	schema.Field
	def, rep byte
	children []node
	leaf     *Leaf
}

// NewLayout lays out columns as the Iceberg specification asks.
func NewLayout(columns schema.Schema) *Layout {
	layout := &Layout{}
	for _, column := range columns {
		layout.columns = append(layout.columns, layout.add(column, nil, 0, 0))
	}
	return layout
}

func (l *Layout) add(field schema.Field, path []string, def, rep byte) node {
	if !field.Required {
		def++
	}
	n := node{Field: field, def: def, rep: rep}
	path = append(slices.Clip(path), field.Name)
	if !field.Type.Nested() {
		n.leaf = &Leaf{Field: field, path: path, maxDef: def, maxRep: rep}
		n.leaf.physical, n.leaf.width = storageOf(field.Type)
		l.Leaves = append(l.Leaves, n.leaf)
		return n
	}
	if group := repeatedGroups[field.Type.Kind]; group != "" {
		path, def, rep = append(path, group), def+1, rep+1
	}
	for i, child := range field.Type.Fields {
		switch field.Type.Kind {
		case schema.List:
			child.Name = "element"
		case schema.Map:
			child.Name, child.Required = [...]string{"key", "value"}[i], child.Required || i == 0
		}
		n.children = append(n.children, l.add(child, path, def, rep))
	}
	return n
}

// repeatedGroups names the group that stands between a list or a map and its fields.
var repeatedGroups = map[schema.Kind]string{schema.List: "list", schema.Map: "key_value"}

func storageOf(t schema.Type) (physical, int) {
	switch {
	case t.Kind != schema.Decimal:
		p := physicalTypes[t.Kind]
		return p, [...]int{booleanType: 1, int32Type: 4, floatType: 4, int64Type: 8, doubleType: 8, fixedType: 16}[p]
	case t.Precision <= 9:
		return int32Type, 4
	case t.Precision <= 18:
		return int64Type, 8
	}
	return fixedType, int(math.Ceil((float64(t.Precision)*math.Log2(10) + 1) / 8))
}
