// Package jsonfile reads JSON objects: one to a line, pretty-printed one after another, or in an array.
package jsonfile

import (
	"bytes"
	"encoding/json"
	"errors"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/input/chunk"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/value/cell"
	"github.com/lakeqlgo/lakeql-go/internal/value/infer"
	"github.com/lakeqlgo/lakeql-go/internal/value/jsonscan"
	"github.com/lakeqlgo/lakeql-go/internal/value/render"
)

// Layout is how a file sets out its records. It implements [chunk.Syntax].
type Layout uint8

// The layouts. Only in Lines is there a next record to go on with after a broken one.
const (
	Lines Layout = iota
	Pretty
	Array
)

const headSize = 64 << 10

// Open finds a text's layout, and leaves it at its first record.
func Open(text *chunk.Text) (Layout, error) {
	head, err := text.Peek(headSize)
	if err != nil {
		return Lines, err
	}
	if bytes.IndexByte(head.Data, '\n') < 0 && bytes.IndexByte(head.Data, '\r') >= 0 {
		text.LineEnd = '\r'
	}
	s := jsonscan.Scanner{Data: head.Data}
	if s.Peek() == '[' {
		text.Discard(s.Pos + 1)
		return Array, nil
	}
	start := s.Pos
	s.Skip()
	end := s.Pos
	if s.Err != nil {
		end = s.ErrPos
	}
	// A first line that is cut short runs on too, but into a line that starts a record.
	record := head.Data[start:end]
	if i := bytes.IndexAny(record, "\r\n"); i >= 0 {
		if next := bytes.TrimLeft(head.Data[start+i:], "\r\n"); s.Err == nil || len(next) > 0 && next[0] != '{' {
			return Pretty, nil
		}
	}
	return Lines, nil
}

// FirstKeys returns the keys of a text's next record, and reports whether there is one. It uses up nothing.
func FirstKeys(text *chunk.Text) (keys []string, found bool, err error) {
	for size := headSize; ; size = min(4*size, chunk.Most) {
		head, err := text.Peek(size)
		if err != nil {
			return nil, false, err
		}
		s := jsonscan.Scanner{Data: head.Data}
		next := s.Peek()
		found = s.Pos < len(head.Data) && next != ']'
		keys = keysOf(&s)
		if head.Last || size == chunk.Most || s.Pos < len(head.Data) && !errors.Is(s.Err, jsonscan.ErrEnd) {
			return keys, found, nil
		}
	}
}

func keysOf(s *jsonscan.Scanner) (keys []string) {
	if s.Peek() != '{' {
		return nil
	}
	s.Enter()
	for first := true; s.More('}', first); first = false {
		name, escaped := s.Key()
		if escaped {
			name, _ = jsonscan.Unescape(nil, name) // a broken key is refused with its record
		}
		keys = append(keys, string(name))
		s.Skip()
	}
	return keys
}

// visitor reads the value at a scanner, and is then told where its record lies, and if it is broken.
type visitor interface {
	read(s *jsonscan.Scanner)
	record(start, end int, broken error) error
}

func (l Layout) walk(c *chunk.Chunk, v visitor) error {
	var s jsonscan.Scanner
	s.Reset(c.Data, 0)
	for first := c.First; ; first = false {
		next := s.Peek()
		switch {
		case l == Array && first && next == ']':
			return closeArray(c, &s)
		case s.Pos == len(c.Data) && l == Array && c.Last:
			return unclosed(c)
		case s.Pos == len(c.Data):
			return nil
		}
		start := s.Pos
		v.read(&s)
		broken := s.Err
		if broken != nil {
			if err := l.fatal(c, start, &s); err != nil {
				return err
			}
			s.Reset(c.Data, lineEnd(c.Data, start))
		}
		if err := v.record(start, s.Pos, broken); err != nil {
			return err
		}
		if l == Array {
			if s.Peek() != ',' {
				return closeArray(c, &s)
			}
			s.Pos++
		}
	}
}

func lineEnd(data []byte, start int) int {
	if i := bytes.IndexAny(data[start:], "\r\n"); i >= 0 {
		return start + i
	}
	return len(data)
}

// fatal returns the error for a broken record, unless it is just a bad row.
func (l Layout) fatal(c *chunk.Chunk, start int, s *jsonscan.Scanner) error {
	switch {
	case errors.Is(s.Err, jsonscan.ErrDeep):
		return c.Errorf(s.ErrPos, "%v", s.Err)
	case c.Last && isBlank(c.Data[s.ErrPos:]) && (l != Lines || isBlank(c.Data[lineEnd(c.Data, start):])):
		return errs.Hint(c.Errorf(start, "the file is cut off: it ends inside the JSON record that starts here"),
			"Export or copy it again.")
	case l != Lines:
		return c.Errorf(s.ErrPos, "%v", s.Err)
	}
	return nil
}

func unclosed(c *chunk.Chunk) error {
	return errs.Hint(c.Errorf(len(bytes.TrimRight(c.Data, space)), "the file is cut off: its JSON array is not closed"),
		"Export or copy it again.")
}

func closeArray(c *chunk.Chunk, s *jsonscan.Scanner) error {
	if s.Pos == len(c.Data) {
		return unclosed(c)
	}
	if c.Data[s.Pos] != ']' {
		s.Fail(s.Pos, "a comma or ]")
		return c.Errorf(s.ErrPos, "%v", s.Err)
	}
	s.Pos++
	if s.Peek(); s.Pos < len(c.Data) {
		return errs.Hint(c.Errorf(s.Pos, "there is more text after the JSON array"),
			"A file holds one array of objects, or objects one after another.")
	}
	return nil
}

// Observe implements [chunk.Syntax].
func (l Layout) Observe(c *chunk.Chunk, shape *infer.Shape) error {
	return l.walk(c, &observer{chunk: c, shape: shape})
}

type observer struct {
	chunk   *chunk.Chunk
	shape   *infer.Shape
	scanner jsonscan.Scanner
}

func (o *observer) read(s *jsonscan.Scanner) { s.Skip() }

func (o *observer) record(start, _ int, broken error) error {
	if broken != nil || o.chunk.Data[start] != '{' {
		return nil
	}
	o.scanner.Reset(o.chunk.Data, start)
	if o.shape.AddJSON(&o.scanner); o.shape.Err() != nil {
		return errs.Hint(o.chunk.Errorf(start, "%v", o.shape.Err()),
			"If an object's keys are data, use Load.Types 'COLUMN=map<string, string>' or Load.Types COLUMN=string.")
	}
	return nil
}

// Decode implements [chunk.Syntax].
func (l Layout) Decode(c *chunk.Chunk, out *chunk.Output) error {
	out.Start(c, original)
	if err := l.walk(c, &decoder{chunk: c, out: out}); err != nil {
		return err
	}
	return out.Flush()
}

type decoder struct {
	chunk  *chunk.Chunk
	out    *chunk.Output
	misfit *cell.Misfit
}

func (d *decoder) read(s *jsonscan.Scanner) {
	if s.Data[s.Pos] == '{' {
		d.misfit = d.out.Record.SetObject(d.out.Rows(), s)
		return
	}
	value := errs.Quote(string(s.Skip()))
	if d.out.Rule.Mapping.Omits() {
		value = "the record"
	}
	d.misfit = &cell.Misfit{Bad: rows.Bad{Reason: value + " is not a JSON object"}}
}

func (d *decoder) record(start, end int, broken error) error {
	d.out.Add(start, end)
	if broken != nil {
		// The message is that for the line alone, whatever the chunk holds after it.
		s := jsonscan.Scanner{Data: d.chunk.Data[start:end]}
		s.Skip()
		if broken = s.Err; errors.Is(broken, jsonscan.ErrEnd) {
			broken = errors.New("broken JSON: the line ends inside the record")
		}
		d.misfit = &cell.Misfit{Bad: rows.Bad{Reason: broken.Error()}}
	}
	if err := d.reject(); err != nil {
		return err
	}
	if d.out.Room() == 0 {
		return d.out.Flush()
	}
	return nil
}

// reject reports the misfits of the last record, if it has any.
func (d *decoder) reject() error {
	if d.misfit == nil {
		return nil
	}
	row := d.out.Rows() - 1
	err := d.out.Reject(row, d.misfit)
	for i := 0; i < len(d.misfit.More) && err == nil; i++ {
		err = d.out.Reject(row, &cell.Misfit{Bad: d.misfit.More[i]})
	}
	return err
}

func original(record []byte) []byte {
	if compact := new(bytes.Buffer); record[0] == '{' && json.Compact(compact, record) == nil {
		return compact.Bytes()
	}
	return render.Quote(nil, string(record))
}
