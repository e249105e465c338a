package mysql

import (
	"regexp"
	"slices"
	"strings"
)

// words splits the start of text at the spaces that are in no quotes or brackets, up to the end of its line.
func words(text string) []string {
	var found []string
	var quote byte
	start, depth := 0, 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quote == '\'' && c == '\\':
			i++
		case c == quote:
			quote = 0
		case quote != 0:
		case c == '\'' || c == '`':
			quote = c
		case c == '(':
			depth++
		case c == ')':
			depth--
		case c == '\n':
			return append(found, strings.TrimSuffix(text[start:i], ","))
		case c == ' ' && depth == 0:
			found, start = append(found, text[start:i]), i+1
		}
	}
	return append(found, text[start:])
}

// clauses returns what SHOW CREATE TABLE says of a column after its type, in words.
func clauses(definition, column string) []string {
	_, line, _ := strings.Cut(definition, "\n  "+dialect{}.Quote(column)+" ")
	rest := words(line)[1:]
	for len(rest) > 0 {
		length := map[string]int{"unsigned": 1, "zerofill": 1, "COLLATE": 2, "CHARACTER": 3}[rest[0]]
		if length == 0 {
			break
		}
		rest = rest[min(length, len(rest)):]
	}
	return rest
}

// attributes returns a column's default, comment and the like, which a change of its type must say again.
func attributes(definition, column string) string {
	return strings.TrimRight(" "+strings.Join(clauses(definition, column), " "), " ")
}

// defaultOf returns the expression of a column's default, or "".
func defaultOf(definition, column string) string {
	rest := clauses(definition, column)
	if i := slices.Index(rest, "DEFAULT"); i >= 0 && i+1 < len(rest) {
		return rest[i+1]
	}
	return ""
}

// members returns the values of a type such as enum('a','b'), as the catalog spells it.
func members(columnType string) []string {
	unescape := strings.NewReplacer(`''`, `'`, `\\`, `\`, `\n`, "\n", `\r`, "\r", `\0`, "\x00")
	var found []string
	for _, quoted := range quotedText.FindAllString(columnType, -1) {
		found = append(found, unescape.Replace(quoted[1:len(quoted)-1]))
	}
	return found
}

var quotedText = regexp.MustCompile(`'(?:[^']|'')*'`)
