package infer

import (
	"fmt"
	"slices"

	"github.com/lakeqlgo/lakeql-go/internal/base/fold"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/value/cell"
	"github.com/lakeqlgo/lakeql-go/internal/value/jsonscan"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// ErrWide is the error for more columns, nested fields included, than a table may have.
var ErrWide = fmt.Errorf("there are more than %d columns, which is the limit", rows.MaxColumns)

// Shape is what has been seen of an input's records, or of one field of them.
type Shape struct {
	evidence
	mapped
	name string
	// known is the type that the table or the user gave, and stated the one that typed files did.
	known, stated schema.Type
	// twin marks a column whose name got a suffix, as it differs from an earlier one only in case.
	twin bool
	// nameless marks a column whose header cell is blank.
	nameless bool
	// deaf means that no scalar can teach anything more.
	deaf bool

	// fields are the keys as they are spelled, in the order of their first appearance.
	fields   []*Shape
	byName   map[string]*Shape
	families map[string]*family
	family   *family
	knownAt  map[string]int
	objects  int
	// element stands for a list's elements, or a map's values.
	element *Shape
	tree    *tree
}

// family is the keys that differ only in case or padding. They are one field, unless some object has
// two of them.
type family struct {
	members []*Shape
	split   bool
	object  int
	last    *Shape
}

type tree struct {
	spelling *Spelling
	fields   int
	scratch  []byte
}

// NewShape returns the shape of no records. The known columns keep their types.
func NewShape(known schema.Schema, spelling *Spelling) *Shape {
	return &Shape{known: schema.Type{Kind: schema.Struct, Fields: known}, tree: &tree{spelling: spelling}}
}

func (s *Shape) child(name string, known schema.Type) *Shape {
	deaf := known.Kind != "" && !isNumber(known.Kind) && !isMoment(known.Kind)
	return &Shape{name: name, known: known, deaf: deaf, tree: s.tree}
}

// Err reports whether the shape has outgrown the limit. It then stops growing.
func (s *Shape) Err() error {
	if s.tree.fields > rows.MaxColumns {
		return ErrWide
	}
	return nil
}

// column returns the shape of a field that is loaded under a label.
func (s *Shape) column(name, label string, nameless bool) *Shape {
	if field := s.byName[name]; field != nil && !field.omitted {
		field.nameless = field.nameless && nameless
		return field
	}
	if s.byName == nil {
		s.byName, s.families, s.knownAt = map[string]*Shape{}, map[string]*family{}, positions(s.known.Fields)
	}
	folded := fold.Name(label)
	var known schema.Type
	if i, ok := s.knownAt[folded]; ok {
		known = s.known.Fields[i].Type
	}
	field := s.field(name, label, known)
	field.nameless, field.family = nameless, s.families[folded]
	if field.family == nil || field.family.split {
		s.tree.fields++
	}
	if field.family == nil {
		field.family = &family{}
	}
	if s.Err() == nil {
		field.family.members = append(field.family.members, field)
		s.fields, s.byName[name], s.families[folded] = append(s.fields, field), field, field.family
	}
	return field
}

func positions(fields schema.Schema) map[string]int {
	at := make(map[string]int, len(fields))
	for i, field := range fields {
		at[fold.Name(field.Name)] = i
	}
	return at
}

func (s *Shape) elements() *Shape {
	if s.element == nil {
		s.element = s.child("", elementOf(s.known)).Mapped(s.mapping)
		if s.known.Kind == schema.Map {
			s.element.mapping = s.mapping.Values()
		}
	}
	return s.element
}

// Among tells that the column is in a file with this delimiter.
func (s *Shape) Among(delimiter byte) {
	switch delimiter {
	case ',':
		s.traits |= amongCommas
	case ';':
		s.traits |= amongSemicolons
	default:
		s.traits |= amongOthers
	}
}

// Twin tells that the column's name got its suffix because it differs from an earlier one only in case.
func (s *Shape) Twin() { s.twin = true }

// Margin tells that the column is left of a sheet's table or after a line's last delimiter, and so is none unless it has values.
func (s *Shape) Margin() { s.traits |= isMargin }

// AddText takes in a value that its file calls text, whatever it looks like.
func (s *Shape) AddText(text []byte) {
	if s.known.Kind != "" || cell.IsMarker(s.tree.spelling.Null, text) {
		s.Add(text, cell.Text)
		return
	}
	s.ruledOut, s.traits, s.deaf = asAny, s.traits|hasValue, true
}

// Deaf reports whether Add would learn nothing more.
func (s *Shape) Deaf() bool { return s.deaf }

// Add takes in a scalar.
func (s *Shape) Add(text []byte, form cell.Form) {
	if s.deaf {
		return
	}
	if s.known.Kind != "" && form == cell.String {
		form = cell.Text // it will be parsed as such
	}
	s.addMeasure(text, form)
	s.deaf = s.known.Kind == "" && s.untyped >= 8
}

// AddJSON takes in the value that scanner is at, which must be valid.
func (s *Shape) AddJSON(scanner *jsonscan.Scanner) {
	switch first := scanner.Peek(); first {
	case 'n':
		scanner.Word()
	case 't', 'f':
		s.Add(scanner.Word(), cell.JSON)
	case '"':
		text, escaped := scanner.Text()
		if escaped && !s.deaf {
			text = s.unescape(text)
		}
		s.Add(text, cell.String)
	case '[':
		s.addArray(scanner)
	case '{':
		s.addObject(scanner)
	default:
		s.Add(scanner.Word(), cell.Numeral)
	}
}

func (s *Shape) unescape(raw []byte) []byte {
	s.tree.scratch, _ = jsonscan.Unescape(s.tree.scratch[:0], raw)
	return s.tree.scratch
}

var someArray, someObject, emptyObject = []byte("[...]"), []byte("{...}"), []byte("{}")

func (s *Shape) addArray(scanner *jsonscan.Scanner) {
	if s.Add(someArray, cell.JSON); s.known.Kind != schema.List && (s.known.Kind != "" || s.isText()) {
		scanner.Skip()
		return
	}
	scanner.Enter()
	for first := true; scanner.More(']', first); first = false {
		s.elements().AddJSON(scanner)
	}
}

func (s *Shape) addObject(scanner *jsonscan.Scanner) {
	if s.known.Kind != schema.Struct && s.known.Kind != schema.Map && (s.known.Kind != "" || s.isText()) {
		scanner.Skip()
		return
	}
	s.objects++
	seen := emptyObject
	scanner.Enter()
	for n := 0; scanner.More('}', n == 0); n++ {
		name, escaped := scanner.Key()
		if escaped {
			name = s.unescape(name)
		}
		member := s.member(n, name)
		member.AddJSON(scanner)
		if !member.omitted {
			seen = someObject
		}
	}
	if s.known.Kind == "" {
		s.Add(seen, cell.JSON)
	}
}

// member returns the shape of the current object's nth key.
func (s *Shape) member(n int, name []byte) *Shape {
	if s.known.Kind == schema.Map {
		return s.elements()
	}
	var field *Shape
	if n < len(s.fields) && s.fields[n].name == string(name) {
		field = s.fields[n]
	} else if field = s.byName[string(name)]; field == nil {
		field = s.Column(string(name), false)
	}
	f := field.family
	f.split = f.split || f.object == s.objects && f.last.label != field.label && fold.Same(f.last.name, field.name)
	f.object, f.last = s.objects, field
	return field
}

// State takes in the columns of a file that has types of its own. Its null type has no kind.
func (s *Shape) State(columns schema.Schema) {
	for _, column := range columns {
		field := s.column(column.Name, column.Name, false)
		field.stated = common(field.stated, column.Type)
	}
}

// Merge takes in the shape of later records.
func (s *Shape) Merge(later *Shape) {
	s.merge(&later.evidence)
	s.mergeSymbols(&later.mapped)
	s.stated = common(s.stated, later.stated)
	for _, field := range later.fields {
		own := s.column(field.name, field.label, field.nameless)
		own.family.split = own.family.split || field.family.split
		own.twin = own.twin || field.twin
		own.Merge(field)
	}
	if later.element != nil {
		s.elements().Merge(later.element)
	}
}

// Fields returns how many columns and nested fields there are.
func (s *Shape) Fields() int { return s.tree.fields }

// Waiting reports whether some field is still to show a value, and so its type.
func (s *Shape) Waiting() bool {
	if slices.ContainsFunc(s.fields, (*Shape).Waiting) {
		return true
	}
	if s.element != nil {
		return s.element.Waiting()
	}
	return s.known.Kind == "" && s.stated.Kind == "" && !s.nameless && (s.traits&hasValue == 0 || s.ruledOut&asArray == 0)
}
