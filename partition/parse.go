package partition

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/lakeqlgo/lakeql-go/schema"
)

var errSpelling = errors.New("write a column, year(column), month(column), day(column), hour(column), " +
	"bucket(column, N) or truncate(column, N), with commas between them")

// Parse reads partitioning in Trino's spelling, such as `day(occurred_at), country`. A name needs
// double quotes only if it has a comma, a parenthesis or a double quote in it. Blank text is no
// partitioning.
func Parse(text string) (Spec, error) {
	p := specParser{rest: strings.TrimSpace(text)}
	var spec Spec
	for more := p.rest != ""; more; more = p.accept(",") {
		field, err := p.field()
		if err != nil {
			return nil, fmt.Errorf("partitioning %q: %w", text, err)
		}
		spec = append(spec, field)
	}
	if p.rest != "" {
		return nil, fmt.Errorf("partitioning %q: unexpected %q: %w", text, p.rest, errSpelling)
	}
	return spec, nil
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (f *Field) UnmarshalText(text []byte) error {
	spec, err := Parse(string(text))
	if err != nil {
		return err
	}
	if len(spec) != 1 {
		return fmt.Errorf("partitioning %q: expected one field", text)
	}
	*f = spec[0]
	return nil
}

// specParser holds the text that is left, without leading spaces.
type specParser struct{ rest string }

func (p *specParser) accept(mark string) bool {
	rest, found := strings.CutPrefix(p.rest, mark)
	p.rest = strings.TrimSpace(rest)
	return found
}

// word returns the next name or number, or "" if there is none.
func (p *specParser) word() string {
	if !strings.HasPrefix(p.rest, `"`) {
		end := strings.IndexAny(p.rest+",", `,()"`)
		word := p.rest[:end]
		p.rest = p.rest[end:]
		return strings.TrimSpace(word)
	}
	var word string
	for strings.HasPrefix(p.rest, `"`) {
		part, rest, closed := strings.Cut(p.rest[1:], `"`)
		if !closed {
			return ""
		}
		word, p.rest = word+`"`+part, rest
	}
	p.rest = strings.TrimSpace(p.rest)
	return word[1:]
}

func (p *specParser) field() (Field, error) {
	first := p.word()
	if first == "" {
		return Field{}, errSpelling
	}
	if !p.accept("(") {
		return Field{Column: first, Transform: Identity}, nil
	}
	f := Field{Transform: Transform(strings.ToLower(first)), Column: p.word()}
	if _, known := accepted[f.Transform]; !known {
		return Field{}, fmt.Errorf("there is no transform %q: %w", first, errSpelling)
	}
	if f.Transform.takesNumber() && p.accept(",") {
		f.N, _ = strconv.Atoi(p.word()) // what is not a number fails checkNumber
	}
	if f.Column == "" || !p.accept(")") {
		return Field{}, errSpelling
	}
	return f, f.checkNumber()
}

func (t Transform) takesNumber() bool { return t == Bucket || t == Truncate }

func (f Field) checkNumber() error {
	if f.Transform.takesNumber() && (f.N < 1 || f.N > math.MaxInt32) {
		return fmt.Errorf("write %s(column, N), with N from 1 to %d", f.Transform, math.MaxInt32)
	}
	return nil
}

var (
	dates    = []schema.Kind{schema.Date, schema.Timestamp, schema.Timestamptz}
	cuttable = []schema.Kind{schema.Int, schema.Long, schema.Decimal, schema.String, schema.Binary}
	hashable = slices.Concat(cuttable, dates, []schema.Kind{schema.Time, schema.UUID})

	// accepted lists the kinds of column that each transform takes.
	accepted = map[Transform][]schema.Kind{
		Identity: slices.Concat(hashable, []schema.Kind{schema.Boolean, schema.Float, schema.Double}),
		Year:     dates,
		Month:    dates,
		Day:      dates,
		Hour:     dates[1:],
		Bucket:   hashable,
		Truncate: cuttable,
	}
)

// Check reports whether a table with these columns can be partitioned by s.
func (s Spec) Check(columns schema.Schema) error {
	for i, f := range s {
		if err := f.check(columns, s[:i]); err != nil {
			return fmt.Errorf("cannot partition by %s: %w", f, err)
		}
	}
	return nil
}

func (f Field) check(columns schema.Schema, earlier Spec) error {
	kinds, known := accepted[f.Transform]
	if !known {
		return fmt.Errorf("there is no transform %q", f.Transform)
	}
	if err := f.checkNumber(); err != nil {
		return err
	}
	index := columns.Index(f.Column)
	if index < 0 {
		return fmt.Errorf("there is no column %q among %s", f.Column, someNames(columns))
	}
	if t := columns[index].Type; t.Nested() {
		return fmt.Errorf("column %q is a %s, which holds no single value", f.Column, t.Kind)
	} else if !slices.Contains(kinds, t.Kind) {
		return fmt.Errorf("column %q has type %s, and %s takes only %s", f.Column, t, f.Transform,
			strings.ReplaceAll(strings.Trim(fmt.Sprint(kinds), "[]"), " ", ", "))
	}
	for _, other := range earlier {
		// Iceberg's own library refuses to open a table with two of a kind on one column.
		if schema.SameName(f.Column, other.Column) && (f.Transform == other.Transform || f.Transform.ofTime() && other.Transform.ofTime()) {
			return fmt.Errorf("%s is there already; keep the finer of the two", other)
		}
	}
	return nil
}

func (t Transform) ofTime() bool { return t == Year || t == Month || t == Day || t == Hour }

func someNames(columns schema.Schema) string {
	const most = 20
	if len(columns) > most {
		return fmt.Sprintf("%q and %d more", columns[:most].Names(), len(columns)-most)
	}
	return fmt.Sprintf("%q", columns.Names())
}
