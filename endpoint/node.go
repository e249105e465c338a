package endpoint

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
)

// decode returns the document as it is. Decoding into Endpoint would stop at the first mistake, and
// name it without its place in an array.
func decode(data []byte) (any, error) {
	var document any
	if err := json.Unmarshal(data, new(json.RawMessage)); err != nil {
		line := 1
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			line += bytes.Count(data[:syntax.Offset], []byte("\n"))
		}
		return nil, errs.Config("line %d is not JSON: %w", line, err)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return document, decoder.Decode(&document)
}

// checker collects the mistakes of a document.
type checker struct {
	version  string
	mistakes []string
}

func (c *checker) err() error {
	switch len(c.mistakes) {
	case 0:
		return nil
	case 1:
		return errs.Config("%s", c.mistakes[0])
	}
	return errs.Config("%d mistakes:\n  %s", len(c.mistakes), strings.Join(c.mistakes, "\n  "))
}

// node is a place in the document. Its value is nil if it is absent or null.
type node struct {
	c     *checker
	path  string
	value any
}

// wrong notes a mistake, unless the place has one already.
func (n node) wrong(format string, args ...any) {
	if !slices.ContainsFunc(n.c.mistakes, func(m string) bool { return strings.HasPrefix(m, n.path+": ") }) {
		n.c.mistakes = append(n.c.mistakes, n.path+": "+fmt.Sprintf(format, args...))
	}
}

func (n node) required() node {
	if n.value == nil {
		n.wrong("is missing")
	}
	return n
}

func as[T any](n node, what string) T {
	value, ok := n.value.(T)
	if !ok && n.value != nil {
		n.wrong("must be %s", what)
	}
	return value
}

func (n node) text() string { return as[string](n, "a string") }
func (n node) flag() bool   { return as[bool](n, "true or false") }

func (n node) get(key string) node {
	members, _ := n.value.(map[string]any)
	return node{n.c, n.path + "." + key, members[key]}
}

// object checks that the node has no other keys than these, and reports whether it is an object.
func (n node) object(keys ...string) bool {
	members := as[map[string]any](n, "an object")
	for _, key := range slices.Sorted(maps.Keys(members)) {
		// "$schema" is for editors, and "description" and "message" for people.
		if !slices.Contains(keys, key) && key != "$schema" && key != "description" && key != "message" {
			n.get(key).wrong("is unknown; the keys here are %s", strings.Join(keys, ", "))
		}
	}
	return members != nil
}

func (n node) items() []node {
	var items []node
	for i, value := range as[[]any](n, "an array") {
		items = append(items, node{n.c, fmt.Sprintf("%s[%d]", n.path, i), value}.required())
	}
	return items
}

func oneOf[Word ~string](n node, words ...Word) Word {
	word := Word(n.text())
	if n.value != nil && !slices.Contains(words, word) {
		n.wrong("%s is not one of %v", errs.Quote(string(word)), words)
		return ""
	}
	return word
}

var namePattern = regexp.MustCompile(`^[a-zA-Z_][a-zA-Z0-9_]*$`)

const (
	longestTableName = 128
	longestFieldName = 64
)

func (n node) name(longest int) string {
	name := n.required().text()
	if !namePattern.MatchString(name) || len(name) > longest {
		n.wrong("%s must be letters, digits and underscores, not start with a digit, and have at most %d characters", errs.Quote(name), longest)
	}
	return name
}
