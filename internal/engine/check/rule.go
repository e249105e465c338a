package check

import (
	"errors"
	"fmt"
	"math/big"
	"net/mail"
	"net/url"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/google/uuid"

	"github.com/lakeqlgo/lakeql-go/internal/value/render"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// rule tests values that are not null.
type rule struct {
	holds func(values arrow.Array, i int) bool
	fault string // completes a sentence that starts with the value
}

func newRule(v lakeql.Validation, t schema.Type) (rule, error) {
	switch v.Rule {
	case lakeql.RuleMin, lakeql.RuleMax:
		return boundRule(v, t)
	case lakeql.RuleEmail:
		return textRule("is not an email address", isEmail), nil
	case lakeql.RuleURL:
		return textRule("is not a URL", isURL), nil
	case lakeql.RuleUUID:
		return textRule("is not a UUID", func(s string) bool { return len(s) == 36 && uuid.Validate(s) == nil }), nil
	case lakeql.RuleRegex:
		pattern, err := regexp.Compile(v.Pattern)
		if err != nil {
			return rule{}, err
		}
		return textRule("does not match "+v.Pattern, pattern.MatchString), nil
	}
	return rule{}, errors.New("the rules are email, url, uuid, min, max and regex")
}

func textRule(fault string, holds func(string) bool) rule {
	return rule{fault: fault, holds: func(values arrow.Array, i int) bool {
		if texts, ok := values.(*array.String); ok {
			return holds(texts.Value(i))
		}
		return holds(string(render.Text(nil, values, i)))
	}}
}

func isEmail(text string) bool {
	address, err := mail.ParseAddress(text)
	return err == nil && address.Address == text && strings.Contains(text[strings.LastIndexByte(text, '@'):], ".")
}

func isURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && u.Scheme != "" && (u.Host != "" || u.Opaque != "" || u.Path != "")
}

func boundRule(v lakeql.Validation, t schema.Type) (rule, error) {
	bound, ok := new(big.Rat).SetString(v.Value)
	if !ok {
		return rule{}, fmt.Errorf("%q is not a number", v.Value)
	}
	outside, size, length := -1, "less", "shorter"
	if v.Rule == lakeql.RuleMax {
		outside, size, length = +1, "more", "longer"
	}
	exact := func(value *big.Rat) bool { return value.Cmp(bound) != outside }
	nearest, _ := bound.Float64()
	// NaN is within no bound.
	float := func(value, bound float64) bool { return outside < 0 && value >= bound || outside > 0 && value <= bound }
	whole := func(value int64) bool {
		if float64(value) != nearest {
			return float(float64(value), nearest)
		}
		return exact(new(big.Rat).SetInt64(value))
	}

	r := rule{fault: fmt.Sprintf("is %s than %s", size, v.Value)}
	switch t.Kind {
	case schema.Int:
		r.holds = func(a arrow.Array, i int) bool { return whole(int64(a.(*array.Int32).Value(i))) }
	case schema.Long:
		r.holds = func(a arrow.Array, i int) bool { return whole(a.(*array.Int64).Value(i)) }
	case schema.Float:
		r.holds = func(a arrow.Array, i int) bool {
			return float(float64(a.(*array.Float32).Value(i)), float64(float32(nearest)))
		}
	case schema.Double:
		r.holds = func(a arrow.Array, i int) bool { return float(a.(*array.Float64).Value(i), nearest) }
	case schema.Decimal:
		unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(t.Scale)), nil)
		r.holds = func(a arrow.Array, i int) bool {
			return exact(new(big.Rat).SetFrac(a.(*array.Decimal128).Value(i).BigInt(), unit))
		}
	case schema.String:
		r.fault = fmt.Sprintf("is %s than %s characters", length, v.Value)
		r.holds = func(a arrow.Array, i int) bool {
			return whole(int64(utf8.RuneCountInString(a.(*array.String).Value(i))))
		}
	case schema.List:
		r.fault = fmt.Sprintf("is %s than %s items", length, v.Value)
		r.holds = func(a arrow.Array, i int) bool {
			start, end := a.(*array.List).ValueOffsets(i)
			return whole(end - start)
		}
	default:
		return rule{}, fmt.Errorf("a %s has no size or length", t)
	}
	return r, nil
}
