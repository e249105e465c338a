// Package envelope takes the records out of the JSON that APIs wrap them in.
package envelope

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/transform"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/value/jsonscan"
)

// Open returns one JSON array, with the elements of each array that text has at a dotted path. Text
// is any number of envelopes, and a path leads through arrays. Lines keep their numbers. The first skip
// bytes are envelopes that were read before.
func Open(text io.Reader, file, path string, skip int64) io.Reader {
	return transform.NewReader(text, &opener{file: file, path: path + ".", skip: skip, line: 1})
}

// elsewhere is the place of a value that does not lead to the records.
const elsewhere = -1

const (
	longestKey = 4 << 10
	mostKeys   = 10
)

// level is an open object or array of the envelope. A place is how much of the path leads to a value.
type level struct {
	isObject bool
	place    int
	// found tells that an object has the path's next key.
	found bool
}

type opener struct {
	transform.NopResetter
	file, path string
	skip       int64
	line       int

	levels            []level
	inString, escaped bool
	// inKey tells that a string would be a key, and next is the place of the value after one.
	inKey bool
	key   []byte
	next  int
	// keys are the last object's on the path, for a message.
	keys []string
	// depth counts the open brackets among the records, with that of their array.
	depth int
	// started tells that the output's bracket is written, filled that a record is, and fresh that this array has had none.
	started, filled, fresh, closed bool
}

// Transform implements [transform.Transformer].
func (o *opener) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	out := dst[:0]
	if !o.started && len(dst) > 0 {
		out, o.started = append(out, '['), true
	}
	for ; nSrc < len(src) && len(out)+2 <= len(dst) && err == nil; nSrc++ {
		c := src[nSrc]
		if c == '\n' {
			o.line++
		}
		switch {
		case o.depth > 0:
			out = o.copy(out, c)
		case c == '\n':
			o.skip--
			out = append(out, c)
		case o.skip > 0:
			o.skip--
		default:
			err = o.pass(c)
		}
	}
	switch {
	case err != nil:
	case nSrc < len(src) || len(out) == len(dst):
		err = transform.ErrShortDst
	case atEOF && len(o.levels)+o.depth > 0:
		err = errs.Hint(errs.Validation("%s:%d: the file is cut off: its JSON is not closed", o.file, o.line), "Export or copy it again.")
	case atEOF && !o.closed:
		out, o.closed = append(out, ']'), true
	}
	return len(out), nSrc, err
}

// follow keeps track of strings, and reports whether c is within one or ends it.
func (o *opener) follow(c byte) bool {
	switch {
	case !o.inString:
		o.inString = c == '"'
		return false
	case o.escaped:
		o.escaped = false
	default:
		o.escaped, o.inString = c == '\\', c != '"'
	}
	return true
}

// copy takes a byte of the records' array.
func (o *opener) copy(out []byte, c byte) []byte {
	if o.follow(c) || isSpace(c) {
		return append(out, c)
	}
	switch c {
	case '{', '[':
		o.depth++
	case '}', ']':
		o.depth--
	}
	if o.depth == 0 && c == ']' {
		return out
	}
	if o.fresh && o.filled {
		out = append(out, ',')
	}
	o.fresh, o.filled = false, true
	return append(out, c)
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '\r' }

// pass takes a byte of the envelope.
func (o *opener) pass(c byte) error {
	if o.follow(c) {
		if o.inKey && o.inString && len(o.key) < longestKey {
			o.key = append(o.key, c)
		}
		return nil
	}
	switch {
	case isSpace(c), o.inKey && c == '"':
	case len(o.levels) == 0 && c != '{' && c != '[':
		return o.refuse("broken JSON: %q stands where an object should start", c)
	case c == '}' || c == ']':
		return o.leave(c == '}')
	case c == ',':
		o.inKey, o.next = o.top().isObject, o.top().place
	case c == ':':
		return o.takeKey()
	case o.inKey:
		return o.refuse("broken JSON: %q stands where a key should start", c)
	default:
		return o.enter(c)
	}
	return nil
}

func (o *opener) top() *level { return &o.levels[len(o.levels)-1] }

func (o *opener) takeKey() error {
	key, _ := jsonscan.Unescape(nil, o.key) // a broken key matches nothing
	o.inKey, o.key, o.next = false, o.key[:0], elsewhere
	top := o.top()
	if top.place == elsewhere {
		return nil
	}
	if string(key) == rows.BrokenOffKey {
		return o.refuse("the lakeql command that wrote it failed, and its output broke off")
	}
	if len(o.keys) < mostKeys {
		o.keys = append(o.keys, string(key))
	}
	if strings.HasPrefix(o.path[top.place:], string(key)+".") {
		o.next, top.found = top.place+len(key)+1, true
	}
	return nil
}

// enter takes a value's first byte, or any byte of a number or a word.
func (o *opener) enter(c byte) error {
	if len(o.levels) == 0 {
		o.next = 0
	}
	switch {
	case o.next == len(o.path) && c == '[':
		o.depth, o.fresh, o.next = 1, true, elsewhere
	case o.next == len(o.path), o.next != elsewhere && c != '{' && c != '[':
		return o.refuse("what stands at %s is not an array of records", errs.Quote(o.path[:len(o.path)-1]))
	case c != '{' && c != '[':
	case len(o.levels) == rows.MaxDepth:
		return o.refuse("the JSON is nested deeper than the limit of %d", rows.MaxDepth)
	default:
		o.levels, o.inKey = append(o.levels, level{isObject: c == '{', place: o.next}), c == '{'
		if o.next != elsewhere {
			o.keys = o.keys[:0]
		}
	}
	return nil
}

func (o *opener) leave(isObject bool) error {
	top := *o.top()
	o.levels, o.inKey, o.next = o.levels[:len(o.levels)-1], false, elsewhere
	switch {
	case top.isObject != isObject:
		return o.refuse("broken JSON: its brackets do not match")
	case isObject && top.place != elsewhere && !top.found:
		return errs.Hint(o.refuse("the object that ends here has nothing at Options.Records %s", errs.Quote(o.path[:len(o.path)-1])),
			"Its keys are %s.", errs.Columns(slices.Clone(o.keys)))
	}
	return nil
}

func (o *opener) refuse(format string, args ...any) error {
	return errs.Validation("%s:%d: %s", o.file, o.line, fmt.Sprintf(format, args...))
}
