// Package fold has the one rule for when two names mean the same column.
package fold

import (
	"strings"
	"unicode"
)

// Name returns one text for all the spellings of a name: case and surrounding spaces do not count.
func Name(name string) string {
	return strings.Map(func(r rune) rune {
		least := r
		for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
			least = min(least, other)
		}
		return least
	}, strings.TrimSpace(name))
}

// Same reports whether two names have one Name.
func Same(a, b string) bool {
	return a == b || strings.EqualFold(strings.TrimSpace(a), strings.TrimSpace(b))
}
