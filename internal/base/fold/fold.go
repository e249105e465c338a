// Package fold has the one rule for when two names mean the same column.
package fold

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Name returns one text for all the spellings of a name: case, surrounding spaces and the Unicode
// normal form do not count.
func Name(name string) string {
	return strings.Map(func(r rune) rune {
		least := r
		for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
			least = min(least, other)
		}
		return least
	}, composed(name))
}

// Same reports whether two names have one Name.
func Same(a, b string) bool {
	return a == b || strings.EqualFold(composed(a), composed(b))
}

func composed(name string) string {
	name = strings.TrimSpace(name)
	for i := range len(name) {
		if name[i] > unicode.MaxASCII {
			return norm.NFC.String(name)
		}
	}
	return name
}
