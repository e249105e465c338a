package parquetfile

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"
	pq "github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
)

// levels says how to read a field off the repetition and definition levels of any leaf below it.
type levels struct {
	// A pair of levels starts a new cell of the field if its repetition level is at most rep and its
	// definition level at least present. The cell is null if that is below defined.
	rep, present, defined int16
}

// element returns the levels of the elements of a list.
func (l levels) element() levels {
	return levels{rep: l.rep + 1, present: l.defined + 1, defined: l.defined + 1}
}

// Node is a field as Arrow sees it: a leaf, a struct, or a list or map with one child.
type Node struct {
	levels
	Name string
	// ID is the field id, or negative if the file has none.
	ID       int
	Type     arrow.DataType
	Children []*Node
	// Leaf is the number of the first leaf column at or below the node.
	Leaf int
}

type tree struct {
	columns []*Node
	leaves  []leafType
	source  *pq.Schema
}

func newTree(source *pq.Schema) (tree, error) {
	t := tree{source: source}
	for i := range source.Root().NumFields() {
		field := source.Root().Field(i)
		column, err := t.field(field, levels{}, 0)
		if err != nil {
			return t, fmt.Errorf("column %s: %w", errs.Quote(field.Name()), err)
		}
		t.columns = append(t.columns, column)
	}
	return t, nil
}

// field reads a field together with its repetition. One that is repeated is a list of its values.
func (t *tree) field(source pq.Node, at levels, depth int) (*Node, error) {
	switch source.RepetitionType() {
	case parquet.Repetitions.Repeated:
		element, err := t.value(source, at.element(), depth+1)
		return listOf(source, at, element), err
	case parquet.Repetitions.Optional:
		at.defined++
	}
	return t.value(source, at, depth)
}

func (t *tree) value(source pq.Node, at levels, depth int) (*Node, error) {
	group, isGroup := source.(*pq.GroupNode)
	switch {
	case depth > rows.MaxDepth:
		return nil, fmt.Errorf("it is nested deeper than the limit of %d", rows.MaxDepth)
	case !isGroup:
		leaf, err := leafTypeOf(t.source.Column(len(t.leaves)))
		t.leaves = append(t.leaves, leaf)
		return &Node{levels: at, Name: source.Name(), ID: int(source.FieldID()), Type: leaf.dataType, Leaf: len(t.leaves) - 1}, err
	case group.NumFields() == 0:
		return nil, fmt.Errorf("its group %s has no fields", errs.Quote(group.Name()))
	case group.NumFields() == 1 && group.Field(0).RepetitionType() == parquet.Repetitions.Repeated:
		switch group.LogicalType().(type) {
		case pq.ListLogicalType, pq.MapLogicalType:
			return t.collection(group, at, depth)
		}
	}
	return t.record(group, at, depth)
}

func (t *tree) record(group *pq.GroupNode, at levels, depth int) (*Node, error) {
	n := &Node{levels: at, Name: group.Name(), ID: int(group.FieldID()), Leaf: len(t.leaves)}
	for i := range group.NumFields() {
		child, err := t.field(group.Field(i), at, depth+1)
		if err != nil {
			return nil, err
		}
		n.Children = append(n.Children, child)
	}
	n.Type = arrow.StructOf(fieldsOf(n.Children)...)
	return n, nil
}

func fieldsOf(nodes []*Node) []arrow.Field {
	fields := make([]arrow.Field, len(nodes))
	for i, n := range nodes {
		fields[i] = arrow.Field{Name: n.Name, Type: n.Type, Nullable: true}
	}
	return fields
}

// collection reads a list or a map, by the format's rules for the layouts of older writers.
func (t *tree) collection(group *pq.GroupNode, at levels, depth int) (*Node, error) {
	_, isMap := group.LogicalType().(pq.MapLogicalType)
	repeated, isGroup := group.Field(0).(*pq.GroupNode)
	var element *Node
	var err error
	switch {
	case isMap && isGroup && repeated.NumFields() == 2:
		if element, err = t.record(repeated, at.element(), depth); err != nil {
			return nil, err
		}
		n := listOf(group, at, element)
		n.Type = arrow.MapOf(element.Children[0].Type, element.Children[1].Type)
		return n, nil
	case isGroup && repeated.NumFields() == 1 && repeated.Field(0).RepetitionType() != parquet.Repetitions.Repeated &&
		repeated.Name() != "array" && repeated.Name() != group.Name()+"_tuple":
		element, err = t.field(repeated.Field(0), at.element(), depth+1)
	default:
		element, err = t.value(group.Field(0), at.element(), depth+1)
	}
	return listOf(group, at, element), err
}

// listOf returns a list's node, or nil if its element could not be read.
func listOf(source pq.Node, at levels, element *Node) *Node {
	if element == nil || element.Type == nil {
		return nil
	}
	return &Node{levels: at, Name: source.Name(), ID: int(source.FieldID()), Type: arrow.ListOf(element.Type), Children: []*Node{element}, Leaf: element.Leaf}
}
