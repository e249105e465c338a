package cell

import (
	"github.com/lakeqlgo/lakeql-go/internal/rows/mapping"
	"github.com/lakeqlgo/lakeql-go/internal/value/jsonscan"
	"github.com/lakeqlgo/lakeql-go/internal/value/render"
)

// Omit returns a JSON object or array without the fields that m leaves out. Any other text, and one that
// has no such field, comes back as it is. The keys that stay keep their spelling.
func Omit(text []byte, m *mapping.Map) []byte {
	o := omitter{Scanner: jsonscan.Scanner{Data: text}}
	if first := o.Peek(); !m.Omits() || first != '{' && first != '[' {
		return text
	}
	o.value(m)
	o.Peek()
	if !o.changed || o.Err != nil || o.Pos < len(text) {
		return text
	}
	return o.out
}

type omitter struct {
	jsonscan.Scanner
	out     []byte
	changed bool
}

func (o *omitter) value(m *mapping.Map) {
	switch first := o.Peek(); {
	case m.Omits() && first == '{':
		o.object(m)
	case m.Omits() && first == '[':
		o.array(m)
	case m.Omits() && first == '"':
		o.text(m)
	default:
		o.out = append(o.out, o.Skip()...)
	}
}

func (o *omitter) object(m *mapping.Map) {
	o.out = append(o.out, '{')
	o.Enter()
	for first, start := true, len(o.out); o.More('}', first); first = false {
		raw, _ := o.Key()
		key, _ := jsonscan.Unescape(nil, raw)
		name, loaded := m.Field(string(key))
		if !loaded {
			o.Skip()
			o.changed = true
			continue
		}
		if len(o.out) > start {
			o.out = append(o.out, ',')
		}
		o.out = append(append(append(o.out, '"'), raw...), '"', ':')
		o.value(m.Inner(name))
	}
	o.out = append(o.out, '}')
}

func (o *omitter) array(m *mapping.Map) {
	o.out = append(o.out, '[')
	o.Enter()
	for first := true; o.More(']', first); first = false {
		if !first {
			o.out = append(o.out, ',')
		}
		o.value(m)
	}
	o.out = append(o.out, ']')
}

// text looks into a string, which may hold JSON as a CSV file's cell does.
func (o *omitter) text(m *mapping.Map) {
	raw, _ := o.Text()
	inner, _ := jsonscan.Unescape(nil, raw)
	rest := Omit(inner, m)
	if len(rest) == len(inner) {
		o.out = append(append(append(o.out, '"'), raw...), '"')
		return
	}
	o.out, o.changed = render.Quote(o.out, string(rest)), true
}
