package schema

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// sqlNames are the spellings that people bring from SQL.
var sqlNames = map[string]Kind{
	"bool": Boolean, "integer": Int, "bigint": Long, "real": Float, "numeric": Decimal,
	"varchar": String, "text": String, "varbinary": Binary, "array": List,
}

const barePattern = `[\pL\pN_]+`

var (
	bareName = regexp.MustCompile(`^` + barePattern + `$`)
	token    = regexp.MustCompile(barePattern + `|"(?:[^"]|"")*"|\S`)
)

// ParseType reads a type such as long, decimal(12,2), list<string>, map<string, long> or
// struct<name: string, "e-mail": string>.
func ParseType(text string) (Type, error) {
	p := typeParser(token.FindAllString(text, -1))
	t, err := p.parse()
	if err == nil && len(p) > 0 {
		err = fmt.Errorf("unexpected %q", p[0])
	}
	if err != nil {
		return Type{}, fmt.Errorf("type %q: %w", text, err)
	}
	return t, nil
}

// typeParser is the tokens that are left.
type typeParser []string

func (p *typeParser) next() string {
	if len(*p) == 0 {
		return ""
	}
	first := (*p)[0]
	*p = (*p)[1:]
	return first
}

func (p *typeParser) accept(token string) bool {
	return len(*p) > 0 && (*p)[0] == token && p.next() != ""
}

func (p *typeParser) parse() (Type, error) {
	word := strings.ToLower(p.next())
	kind, isSQL := sqlNames[word]
	if !isSQL {
		kind = Kind(word)
	}
	switch t := (Type{Kind: kind}); {
	case kind == Decimal:
		return p.decimal()
	case t.Nested():
		return p.nested(kind)
	case arrowTypes[kind] != nil:
		return t, nil
	}
	return Type{}, errors.New("the types are boolean, int, long, float, double, decimal(P,S), date, time, " +
		"timestamp, timestamptz, string, binary, uuid, struct<NAME: TYPE, ...>, list<TYPE> and map<TYPE, TYPE>")
}

func (p *typeParser) decimal() (Type, error) {
	t := Type{Kind: Decimal}
	var precisionErr, scaleErr error
	opened := p.accept("(")
	t.Precision, precisionErr = strconv.Atoi(p.next())
	if p.accept(",") {
		t.Scale, scaleErr = strconv.Atoi(p.next())
	}
	if !opened || !p.accept(")") || precisionErr != nil || scaleErr != nil ||
		t.Precision < 1 || t.Precision > 38 || t.Scale > t.Precision {
		return Type{}, errors.New("write decimal(P,S), with P digits in all (1 to 38) and S of them after the point")
	}
	return t, nil
}

func (p *typeParser) nested(kind Kind) (Type, error) {
	malformed := errors.New("write list<TYPE>, map<TYPE, TYPE> or struct<NAME: TYPE, ...>")
	if !p.accept("<") {
		return Type{}, malformed
	}
	var fields Schema
	for more := true; more; more = p.accept(",") {
		var f Field
		if kind == Struct {
			if f.Name = unquoteName(p.next()); !p.accept(":") {
				return Type{}, malformed
			}
			if fields.Index(f.Name) >= 0 {
				return Type{}, fmt.Errorf("field %q is there twice", f.Name)
			}
		}
		var err error
		if f.Type, err = p.parse(); err != nil {
			return Type{}, err
		}
		fields = append(fields, f)
	}
	switch {
	case !p.accept(">"):
		return Type{}, malformed
	case kind == Struct:
		return Type{Kind: Struct, Fields: fields}, nil
	case kind == List && len(fields) == 1:
		return ListOf(fields[0].Type), nil
	case kind == Map && len(fields) == 2:
		return MapOf(fields[0].Type, fields[1].Type), nil
	}
	return Type{}, malformed
}

func quoteName(name string) string {
	if bareName.MatchString(name) {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

func unquoteName(token string) string {
	if len(token) < 2 || token[0] != '"' {
		return token
	}
	return strings.ReplaceAll(token[1:len(token)-1], `""`, `"`)
}
