package mapping

import (
	"strings"
	"unicode"
)

// Snake returns a name in lower case, with underscores between its words: "Avg. CPC ($)" becomes avg_cpc,
// and "userID" user_id. A name that has no letter or digit stays as it is.
func Snake(name string) string {
	name = strings.TrimSpace(name)
	runes := []rune(name)
	var snake []rune
	gap := false
	for i, r := range runes {
		if r != '_' && !inWord(r) {
			gap = gap || r != '\'' && r != '’'
			continue
		}
		if (gap || startsWord(runes, i)) && r != '_' && len(snake) > 0 && snake[len(snake)-1] != '_' {
			snake = append(snake, '_')
		}
		snake, gap = append(snake, unicode.ToLower(r)), false
	}
	switch {
	case len(snake) == 0:
		return name
	case unicode.IsDigit(snake[0]):
		return "_" + string(snake)
	}
	return string(snake)
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) }

// startsWord finds the I of userId and the S of HTTPStatus, but not the D of IDs.
func startsWord(runes []rune, i int) bool {
	if i == 0 || !isCapital(runes[i]) {
		return false
	}
	lowerAt := func(i int) bool { return i < len(runes) && unicode.IsLower(runes[i]) }
	if !isCapital(runes[i-1]) {
		return !unicode.IsDigit(runes[i-1]) || lowerAt(i+1)
	}
	return lowerAt(i+1) && (runes[i+1] != 's' || lowerAt(i+2))
}

func isCapital(r rune) bool { return unicode.ToLower(r) != r }
