package faults

import (
	"regexp"
	"slices"
	"strings"
)

var (
	values      = regexp.MustCompile(`'(?:[^']|'')*'|\b\d+\b`)
	identifiers = regexp.MustCompile(`"(?:[^"]|"")*"`)
	verb        = regexp.MustCompile(`^[A-Z]+(?: [A-Z]+\b)*`)
	unqualified = strings.NewReplacer(`"".`, "", `"`, "")
	// landmarks are the tables of lakeql and of the server, and the words that tell ALTERs apart.
	landmarks = regexp.MustCompile(`(?:FROM )?_lakeql_[a-z]+|\$[a-z]+|system\.[a-z_.]+|information_schema\.\w+|RENAME TO|ADD COLUMN|EXECUTE \w+`)
)

// Shape returns a call without its values, and without the names of the user's tables and columns.
func Shape(op string) string {
	return identifiers.ReplaceAllStringFunc(values.ReplaceAllString(op, "?"), func(name string) string {
		return `"` + landmarks.FindString(name) + `"`
	})
}

// Kind returns what sort of call op is: the name of a storage or catalog call, or a statement's first
// keywords and the special tables that it names.
func Kind(op string) string {
	shape := Shape(op)
	keywords := verb.FindString(shape)
	if keywords == "" {
		return op
	}
	named := landmarks.FindAllString(unqualified.Replace(shape), -1)
	return strings.Join(slices.Concat([]string{keywords}, slices.Compact(named)), " ")
}
