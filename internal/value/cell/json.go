package cell

import (
	"bytes"
	"fmt"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/base/fold"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/rows/mapping"
	"github.com/lakeqlgo/lakeql-go/internal/value/jsonscan"
)

// keys is what a struct column knows of the objects that it has read.
type keys struct {
	byText   map[string]*key // by the text between the quotes
	byFold   map[string]int
	fields   []fieldUse
	names    []string
	first    forecast
	objects  int
	reported int
	// passed is the last object that had a key which the table lacks, and omitted the last with one that is left out.
	passed, omitted int
}

// fieldUse is the last object that had a field, and the id of the key that it had for it.
type fieldUse struct{ object, key int }

type key struct {
	id      int // in keys.names
	name    string
	column  *Column // nil if the key is not loaded
	use     *fieldUse
	unknown bool
	omitted bool
	next    forecast
}

func (c *Column) opening() byte {
	switch c.kind {
	case kindStruct, kindMap:
		return '{'
	case kindList:
		return '['
	}
	return 0
}

// setJSON reads a row's value from s. If the text is broken, s says so, and the result means nothing.
func (c *Column) setJSON(row int, s *jsonscan.Scanner) *Misfit {
	switch first := s.Peek(); first {
	case '"':
		text, escaped := s.Text()
		if escaped {
			return c.setEscaped(row, text)
		}
		return c.SetAs(row, text, String)
	case 'n':
		s.Word()
		return nil
	case 't', 'f':
		return c.SetAs(row, s.Word(), JSON)
	case '{', '[':
		switch {
		case first != c.opening():
			return c.setWhole(row, s)
		case c.kind == kindStruct:
			return c.setObject(row, s)
		case c.kind == kindList:
			return c.setList(row, s)
		}
		return c.setMap(row, s)
	}
	word := s.Word()
	if c.kind == kindBoolean && c.rule.Strict && !IsMarker(c.rule.Null, word) {
		return c.notA(row, word)
	}
	return c.SetAs(row, word, Numeral)
}

func (c *Column) setEscaped(row int, raw []byte) *Misfit {
	text, exact := jsonscan.Unescape(c.scratch[:0], raw)
	c.scratch = text
	misfit := c.SetAs(row, text, String)
	if !exact {
		return Worse(c.misfit(row, raw, "has half of a surrogate pair, which is no character"), misfit)
	}
	return misfit
}

// setWhole takes an object or an array as its text.
func (c *Column) setWhole(row int, s *jsonscan.Scanner) *Misfit {
	value := s.Skip()
	if s.Err != nil {
		return nil
	}
	c.scratch = jsonscan.Compact(c.scratch[:0], Omit(value, c.mapping))
	return c.SetAs(row, c.scratch, JSON)
}

func (c *Column) setList(row int, s *jsonscan.Scanner) (misfit *Misfit) {
	end := int(c.offsets[len(c.offsets)-1])
	s.Enter()
	for first := true; s.More(']', first); first = false {
		misfit = Worse(misfit, c.children[0].setJSON(end, s))
		end++
	}
	c.close(row, end)
	return misfit
}

func (c *Column) setMap(row int, s *jsonscan.Scanner) (misfit *Misfit) {
	end := int(c.offsets[len(c.offsets)-1])
	names, seen := c.children[0], map[string]bool{}
	s.Enter()
	for first := true; s.More('}', first); first = false {
		raw, _ := s.Key()
		if c.omitsKey(raw) {
			s.Skip()
			continue
		}
		misfit = Worse(misfit, names.setEscaped(end, raw))
		name := names.scratch
		switch {
		case seen[string(name)]:
			misfit = Worse(misfit, c.misfit(row, name, "is a key twice"))
		case end >= names.capacity || names.valid[end/8]>>(end%8)&1 == 0:
			misfit = Worse(misfit, c.misfit(row, name, "is null, which a key cannot be"))
			names.claim(end)
		}
		seen[string(name)] = true
		misfit = Worse(misfit, c.children[1].setJSON(end, s))
		end++
	}
	c.close(row, end)
	return misfit
}

func (c *Column) omitsKey(raw []byte) bool {
	if !c.mapping.Omits() {
		return false
	}
	key, _ := jsonscan.Unescape(nil, raw)
	_, loaded := c.mapping.Field(string(key))
	return !loaded
}

func (c *Column) setObject(row int, s *jsonscan.Scanner) (misfit *Misfit) {
	c.claim(row)
	c.keys.objects++
	s.Enter()
	for next := &c.keys.first; ; {
		s.Pos, next = c.follow(row, s.Data, s.Pos, next)
		if next.key != nil && bytes.HasPrefix(s.Data[s.Pos:], next.text) {
			s.Pos += len(next.text)
		} else if !c.readKey(s, next) {
			return misfit
		}
		k := next.key
		if k.column == nil || k.use.object == c.keys.objects {
			misfit = Worse(misfit, c.passOver(k, s))
		} else {
			*k.use = fieldUse{c.keys.objects, k.id}
			misfit = Worse(misfit, k.column.setJSON(row, s))
		}
		next = &k.next
	}
}

// readKey makes the object's next key the forecast, and reports whether it has one.
func (c *Column) readKey(s *jsonscan.Scanner, next *forecast) bool {
	start := s.Pos
	if !s.More('}', next == &c.keys.first) {
		return false
	}
	raw, _ := s.Key()
	if s.Peek(); s.Err != nil {
		return false
	}
	next.set(s.Data[start:s.Pos], c.lookUp(raw))
	return true
}

// passOver skips the value of a key that has no field to go to.
func (c *Column) passOver(k *key, s *jsonscan.Scanner) *Misfit {
	value := s.Skip()
	switch {
	case k.omitted:
		c.keys.omitted = c.keys.objects
		return nil
	case k.column == nil && !k.unknown:
		c.keys.passed = c.keys.objects
		return nil
	}
	misfit := &Misfit{Bad: rows.Bad{Column: c.pathOf(c.mapping.Name(k.name)), Value: string(value)}}
	switch {
	case k.unknown:
		misfit.Reason, misfit.Cause = fmt.Sprintf("there is no field for the key %s", errs.Quote(k.name)), NewField
	case c.keys.names[k.use.key] != k.name:
		misfit.Reason = fmt.Sprintf("the keys %s and %s mean one field", errs.Quote(c.keys.names[k.use.key]), errs.Quote(k.name))
		misfit.Cause = NewField
		if !fold.Same(c.keys.names[k.use.key], k.name) {
			misfit.Hint = mapping.CollisionHint
		}
	default:
		misfit.Reason = fmt.Sprintf("the key %s is there twice", errs.Quote(k.name))
	}
	return misfit
}

func (c *Column) lookUp(raw []byte) *key {
	if k := c.keys.byText[string(raw)]; k != nil {
		return k
	}
	if c.keys.byText == nil {
		c.indexFields()
	}
	name, _ := jsonscan.Unescape(nil, raw)
	k := &key{name: string(name)}
	field, known := c.rule.Keys[k.name]
	switch name, loaded := c.mapping.Field(k.name); {
	case !loaded:
		field, known, k.omitted = Passed, true, true
	case !known:
		field, known = c.keys.byFold[fold.Name(name)]
	}
	if k.unknown = !known; known && field != Passed {
		k.column, k.use = c.children[field], &c.keys.fields[field]
		k.id, c.keys.names = len(c.keys.names), append(c.keys.names, k.name)
	}
	if k.column != nil || len(c.keys.byText) < 2*rows.MaxColumns {
		c.keys.byText[string(raw)] = k
	}
	return k
}

func (c *Column) indexFields() {
	c.keys.byText, c.keys.byFold = map[string]*key{}, map[string]int{}
	c.keys.fields = make([]fieldUse, len(c.children))
	for i, field := range c.typ.Fields {
		c.keys.byFold[fold.Name(field.Name)] = i
	}
}
