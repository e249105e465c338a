package cell

import (
	"fmt"

	"github.com/lakeqlgo/lakeql-go/internal/errs"
	"github.com/lakeqlgo/lakeql-go/internal/jsonscan"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
)

// keys is what a struct column knows of the objects that it has read.
type keys struct {
	byText   map[string]*key // by the text between the quotes
	byFold   map[string]int
	fields   []fieldUse
	first    forecast
	objects  int
	reported int
}

// fieldUse is the last object that had a field, and the key that it had for it.
type fieldUse struct {
	object int
	key    *key
}

type key struct {
	name    string
	column  *Column // nil if the key is not loaded
	use     *fieldUse
	unknown bool
	next    forecast
}

// forecast is the key that came next last time, with all the text up to its colon. Records mostly
// repeat it, and then one comparison stands for parsing the key and looking it up.
type forecast struct {
	text []byte
	key  *key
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
	return c.SetAs(row, s.Word(), Numeral)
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
	c.scratch = jsonscan.Compact(c.scratch[:0], value)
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

func (c *Column) setObject(row int, s *jsonscan.Scanner) (misfit *Misfit) {
	c.claim(row)
	c.keys.objects++
	s.Enter()
	for next := &c.keys.first; ; {
		start, end := s.Pos, s.Pos+len(next.text)
		if next.key != nil && end <= len(s.Data) && string(s.Data[start:end]) == string(next.text) {
			s.Pos = end
		} else {
			if !s.More('}', next == &c.keys.first) {
				return misfit
			}
			raw, _ := s.Key()
			if s.Err != nil {
				return nil
			}
			next.text, next.key = append(next.text[:0], s.Data[start:s.Pos]...), c.lookUp(raw)
		}
		k := next.key
		if k.column == nil || k.use.object == c.keys.objects {
			misfit = Worse(misfit, c.passOver(k, s))
		} else {
			*k.use = fieldUse{c.keys.objects, k}
			if m := k.column.setJSON(row, s); m != nil {
				misfit = Worse(misfit, m)
			}
		}
		next = &k.next
	}
}

// passOver skips the value of a key that has no field to go to.
func (c *Column) passOver(k *key, s *jsonscan.Scanner) *Misfit {
	value := s.Skip()
	if k.column == nil && !k.unknown {
		return nil
	}
	misfit := &Misfit{Bad: rows.Bad{Column: c.pathOf(k.name), Value: string(value)}}
	switch {
	case k.unknown:
		misfit.Reason, misfit.Cause = fmt.Sprintf("there is no field for the key %s", errs.Quote(k.name)), NewField
	case k.use.key.name != k.name:
		misfit.Reason = fmt.Sprintf("the keys %s and %s mean one field", errs.Quote(k.use.key.name), errs.Quote(k.name))
		misfit.Cause = NewField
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
	if !known {
		field, known = c.keys.byFold[Fold(k.name)]
	}
	if k.unknown = !known; known && field != Passed {
		k.column, k.use = c.children[field], &c.keys.fields[field]
	}
	if len(c.keys.byText) < 2*rows.MaxColumns {
		c.keys.byText[string(raw)] = k
	}
	return k
}

func (c *Column) indexFields() {
	c.keys.byText, c.keys.byFold = map[string]*key{}, map[string]int{}
	c.keys.fields = make([]fieldUse, len(c.children))
	for i, field := range c.typ.Fields {
		c.keys.byFold[Fold(field.Name)] = i
	}
}
