package dialect

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lakeqlgo/lakeql-go/schema"
)

// Fit says how well a column holds the values of the type that lakeql gives it.
type Fit int

// The fits, from the best to the worst.
const (
	// Exact is the type's own column.
	Exact Fit = iota
	// Narrow, such as smallint or varchar(10), makes Trino refuse the values that are too large.
	Narrow
	// Lossy, such as timestamp(3) or json, would round values, or has no type in lakeql.
	Lossy
)

var tokenPattern = regexp.MustCompile(`(?:U&)?'(?:[^']|'')*'|"(?:[^"]|"")*"|[\pL\pN_]+|\S`)

// tokens is a piece of SQL.
type tokens []string

func tokenize(text string) tokens { return tokenPattern.FindAllString(text, -1) }

func (ts tokens) starts(words ...string) bool {
	return len(ts) >= len(words) && slices.EqualFunc(ts[:len(words)], words, strings.EqualFold)
}

// group splits the list in the brackets that ts starts with, and returns what follows them.
func (ts tokens) group() (items []tokens, rest tokens) {
	if !ts.starts("(") && !ts.starts("[") {
		return nil, ts
	}
	depth, start := 0, 1
	for i, token := range ts {
		switch token {
		case "(", "[":
			depth++
		case ")", "]":
			depth--
		}
		if depth == 0 || depth == 1 && token == "," {
			if i > start {
				items = append(items, ts[start:i])
			}
			start = i + 1
		}
		if depth == 0 {
			break
		}
	}
	return items, ts[start:]
}

var unicodeEscape = regexp.MustCompile(`\\(?:\\|\+[0-9A-Fa-f]{6}|[0-9A-Fa-f]{4})`)

// unquote returns the text of a name or a string literal.
func unquote(token string) string {
	if escaped, ok := strings.CutPrefix(token, "U&"); ok {
		return unicodeEscape.ReplaceAllStringFunc(unquote(escaped), func(escape string) string {
			if code, err := strconv.ParseInt(escape[1:], 16, 32); err == nil {
				return string(rune(code))
			}
			return `\`
		})
	}
	if quote := token[:1]; len(token) > 1 && (quote == `"` || quote == `'`) {
		return strings.ReplaceAll(token[1:len(token)-1], quote+quote, quote)
	}
	return token
}

// ParseType reads one of Trino's types. One that lakeql does not have is a string.
func ParseType(text string) schema.Type {
	t, _, _ := tokenize(text).parseType()
	return t
}

var plainKinds = map[string]schema.Kind{
	"boolean": schema.Boolean, "integer": schema.Int, "bigint": schema.Long, "real": schema.Float, "double": schema.Double,
	"date": schema.Date, "varbinary": schema.Binary, "uuid": schema.UUID, "varchar": schema.String,
}

func (ts tokens) parseType() (t schema.Type, fit Fit, rest tokens) {
	text := schema.Type{Kind: schema.String}
	if len(ts) == 0 {
		return text, Lossy, nil
	}
	name := strings.ToLower(ts[0])
	arguments, rest := ts[1:].group()
	number := func(i, absent int) int {
		if i >= len(arguments) {
			return absent
		}
		n, _ := strconv.Atoi(arguments[i][0])
		return n
	}
	zoned := rest.starts("with", "time", "zone")
	if zoned {
		rest = rest[3:]
	}
	switch {
	case plainKinds[name] != "" && len(arguments) == 0:
		return schema.Type{Kind: plainKinds[name]}, Exact, rest
	case name == "varchar":
		return text, Narrow, rest
	case name == "tinyint", name == "smallint":
		return schema.Type{Kind: schema.Int}, Narrow, rest
	case name == "decimal":
		return schema.Type{Kind: schema.Decimal, Precision: number(0, 38), Scale: number(1, 0)}, Exact, rest
	case (name == "timestamp" || name == "time" && !zoned) && number(0, 3) <= 6:
		if t.Kind = schema.Kind(name); zoned {
			t.Kind = schema.Timestamptz
		}
		if number(0, 3) < 6 {
			fit = Lossy
		}
		return t, fit, rest
	case name == "row", name == "array" && len(arguments) == 1, name == "map" && len(arguments) == 2:
		t, fit = parseNested(name, arguments)
		return t, fit, rest
	}
	return text, Lossy, rest
}

func parseNested(name string, arguments []tokens) (t schema.Type, worst Fit) {
	fields := make(schema.Schema, len(arguments))
	for i, argument := range arguments {
		if name == "row" {
			fields[i].Name, argument = unquote(argument[0]), argument[1:]
		}
		var fit Fit
		fields[i].Type, fit, _ = argument.parseType()
		worst = max(worst, fit)
	}
	switch name {
	case "row":
		return schema.Type{Kind: schema.Struct, Fields: fields}, worst
	case "array":
		return schema.ListOf(fields[0].Type), worst
	}
	return schema.MapOf(fields[0].Type, fields[1].Type), worst
}

// ParseDefinition reads what SHOW CREATE TABLE prints.
func ParseDefinition(text string) (Definition, error) {
	ts := tokenize(text)
	columns, rest := ts[max(slices.Index(ts, "("), 0):].group()
	if len(columns) == 0 {
		return Definition{}, fmt.Errorf("cannot read the table definition %.80q", text)
	}
	d := Definition{Properties: Properties{}}
	for _, column := range columns {
		d.Columns = append(d.Columns, column.parseColumn())
	}
	if len(rest) > 1 && rest.starts("comment") {
		d.Comment, rest = unquote(rest[1]), rest[2:]
	}
	if rest.starts("with") {
		var properties []tokens
		properties, rest = rest[1:].group()
		for _, property := range properties {
			if len(property) > 2 && property[1] == "=" {
				d.Properties[unquote(property[0])] = strings.Join(property[2:], "")
			} else {
				rest = slices.Concat(property, rest)
			}
		}
	}
	d.Unread = strings.Join(rest, " ")
	return d, nil
}

func (ts tokens) parseColumn() Column {
	c := Column{Field: schema.Field{Name: unquote(ts[0])}}
	var rest tokens
	c.Type, c.Fit, rest = ts[1:].parseType()
	if c.Fit != Exact {
		c.Declared = strings.Join(ts[1:len(ts)-len(rest)], " ")
	}
	var unread tokens
	for len(rest) > 0 {
		switch {
		case rest.starts("not", "null"):
			c.Required, rest = true, rest[2:]
		case len(rest) > 1 && rest.starts("comment") && strings.HasSuffix(rest[1], "'"):
			c.Comment, rest = unquote(rest[1]), rest[2:]
		default:
			unread, rest = append(unread, rest[0]), rest[1:]
		}
	}
	c.Unread = strings.Join(unread, " ")
	return c
}

// Identifiers returns the names and words of a piece of SQL.
func Identifiers(text string) []string {
	words := tokenize(text)
	for i, word := range words {
		words[i] = unquote(word)
	}
	return words
}
