package condition

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
)

// The limits of a condition's text.
const (
	mostBytes = 1 << 20
	mostDepth = 64
)

type (
	anySyntax struct {
		Parts []*allSyntax `parser:"@@ ('OR' @@)*"`
	}
	allSyntax struct {
		Parts []*termSyntax `parser:"@@ ('AND' @@)*"`
	}
	termSyntax struct {
		Nots  []string    `parser:"@'NOT'*"`
		Group *anySyntax  `parser:"( '(' @@ ')'"`
		Test  *testSyntax `parser:"| @@ )"`
	}
	testSyntax struct {
		Left    *operandSyntax   `parser:"@@"`
		Op      string           `parser:"( @Operator"`
		Right   *operandSyntax   `parser:"  @@"`
		Is      bool             `parser:"| @'IS'"`
		IsNot   bool             `parser:"  @'NOT'? 'NULL'"`
		Not     bool             `parser:"| @'NOT'?"`
		In      []*operandSyntax `parser:"  ( 'IN' '(' @@ (',' @@)* ')'"`
		Between []*operandSyntax `parser:"  | 'BETWEEN' @@ 'AND' @@ ) )?"`
	}
	// A word before a string is the literal's type.
	operandSyntax struct {
		Number string   `parser:"  @Number"`
		Path   []string `parser:"| @(Word | Name) ('.' @(Word | Name))*"`
		Typed  string   `parser:"  @String?"`
		String string   `parser:"| @String"`
	}
)

var parser = sync.OnceValue(func() *participle.Parser[anySyntax] {
	return participle.MustBuild[anySyntax](participle.UseLookahead(0), participle.Elide("Space"), participle.CaseInsensitive("Word"),
		participle.Lexer(lexer.MustSimple([]lexer.SimpleRule{
			{Name: "Space", Pattern: `\s+`},
			{Name: "Mark", Pattern: `[(),]`},
			{Name: "String", Pattern: `'(?:[^']|'')*'`},
			{Name: "Number", Pattern: `[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?`},
			{Name: "Word", Pattern: `[\pL_][\pL\pM\pN_]*`},
			{Name: "Name", Pattern: `"(?:[^"]|"")+"`},
			{Name: "Operator", Pattern: `<>|!=|<=|>=|[=<>]`},
			{Name: "Other", Pattern: `.`},
		})))
})

var reserved = []string{"AND", "OR", "NOT", "IN", "IS", "BETWEEN"}

const grammarHint = `A condition has columns, literals, =, <>, <, <=, >, >=, BETWEEN, IN, IS NULL, AND, OR and NOT. ` +
	`Text goes in single quotes, and an unusual name in double quotes: "first name" = 'Ada'`

// Parse reads a condition.
func Parse(text string) (*Condition, error) {
	switch {
	case strings.TrimSpace(text) == "":
		return nil, errs.Hint(errs.Config("the condition is empty"), grammarHint)
	case len(text) > mostBytes:
		return nil, errs.Config("the condition has %d bytes, and may have %d", len(text), mostBytes)
	case !utf8.ValidString(text) || strings.ContainsRune(text, 0):
		return nil, errs.Config("the condition holds a character that is not text")
	case depth(text) > mostDepth:
		return nil, errs.Config("the condition has brackets more than %d deep", mostDepth)
	}
	syntax, err := parser().ParseString("", text)
	if err != nil {
		return nil, errs.Hint(errs.Config("the condition %s %s", errs.Quote(text), problem(text, err)), grammarHint)
	}
	var b builder
	root := b.any(syntax, false)
	if b.err != nil {
		return nil, errs.Hint(errs.Config("the condition %s %w", errs.Quote(text), b.err), grammarHint)
	}
	return &Condition{root}, nil
}

// depth returns how deep the brackets outside quotes go.
func depth(text string) (deepest int) {
	var open int
	var mark rune
	for _, r := range text {
		switch {
		case r == mark:
			mark = 0
		case mark != 0:
		case r == '\'' || r == '"':
			mark = r
		case r == '(':
			open++
		case r == ')':
			open--
		}
		deepest = max(deepest, open)
	}
	return deepest
}

func problem(text string, err error) string {
	failure, ok := errors.AsType[participle.Error](err)
	if !ok {
		return "cannot be read"
	}
	at := min(failure.Position().Offset, len(text))
	rest := strings.TrimSpace(text[at:])
	switch {
	case rest == "":
		return "ends too soon"
	case (rest[0] == '\'' || rest[0] == '"') && strings.Count(rest, rest[:1])%2 == 1:
		return "has a quote that is not closed"
	}
	return fmt.Sprintf("cannot be read from character %d on: %s", utf8.RuneCountInString(text[:at])+1, errs.Quote(rest))
}

// builder makes nodes of syntax, or with negated their opposites, and keeps an error that it meets.
type builder struct{ err error }

func join(all bool, parts []node) node {
	if len(parts) == 1 {
		return parts[0]
	}
	return junction{all, parts}
}

func (b *builder) any(s *anySyntax, negated bool) node {
	alternatives := make([]node, len(s.Parts))
	for i, alternative := range s.Parts {
		terms := make([]node, len(alternative.Parts))
		for j, term := range alternative.Parts {
			terms[j] = b.term(term, negated)
		}
		alternatives[i] = join(!negated, terms)
	}
	return join(negated, alternatives)
}

func (b *builder) term(s *termSyntax, negated bool) node {
	negated = negated != (len(s.Nots)%2 == 1)
	if s.Group != nil {
		return b.any(s.Group, negated)
	}
	return b.test(s.Test, negated != (s.Test.Not || s.Test.IsNot))
}

func (b *builder) test(s *testSyntax, negated bool) node {
	left := b.operand(s.Left)
	compare := func(op Operator, right operand) node {
		return comparison{left, right, pick(negated, opposite[op], op)}
	}
	switch {
	case s.Right != nil:
		return compare(pick(s.Op == "!=", NotEqual, Operator(s.Op)), b.operand(s.Right))
	case s.Is:
		return nullTest{left, negated}
	case s.Between != nil:
		return junction{!negated, []node{compare(AtLeast, b.operand(s.Between[0])), compare(AtMost, b.operand(s.Between[1]))}}
	case s.In == nil:
		return compare(Equal, operand{form: booleanForm, text: "true"})
	}
	var literals []operand
	var parts []node
	for _, item := range s.In {
		if o := b.operand(item); o.path == nil && left.path != nil {
			literals = append(literals, o)
		} else {
			parts = append(parts, compare(Equal, o))
		}
	}
	if literals != nil {
		parts = append(parts, membership{left, literals, negated})
	}
	return join(negated, parts)
}

func (b *builder) operand(s *operandSyntax) operand {
	if s.Number != "" {
		return operand{form: numberForm, text: s.Number}
	}
	if s.String != "" {
		return operand{form: stringForm, text: unquote(s.String)}
	}
	word := strings.ToUpper(strings.Join(s.Path, "."))
	switch {
	case s.Typed != "":
		typed := pick(word == "TIMESTAMPTZ", momentForm, form(word))
		if !slices.Contains([]form{bytesForm, dateForm, timeForm, momentForm, uuidForm}, typed) {
			b.err = fmt.Errorf("has no comparison between %s and the text after it", errs.Quote(strings.Join(s.Path, ".")))
		}
		return operand{form: typed, text: unquote(s.Typed)}
	case word == "NULL":
		return operand{form: nullForm, text: "null"}
	case word == "TRUE" || word == "FALSE":
		return operand{form: booleanForm, text: strings.ToLower(word)}
	case slices.Contains(reserved, word):
		b.err = fmt.Errorf("has %s where a column or a value belongs", word)
	}
	path := make([]string, len(s.Path))
	for i, name := range s.Path {
		path[i] = unquote(name)
	}
	return operand{path: path}
}

func unquote(token string) string {
	mark := token[:1]
	if mark != "'" && mark != `"` {
		return token
	}
	return strings.ReplaceAll(token[1:len(token)-1], mark+mark, mark)
}
