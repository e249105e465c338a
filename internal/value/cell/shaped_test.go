package cell

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/base/fold"
	"github.com/lakeqlgo/lakeql-go/internal/rows/mapping"
	"github.com/lakeqlgo/lakeql-go/internal/value/render"
	"github.com/lakeqlgo/lakeql-go/schema"
)

func readMeasure(unit, text string) (string, *Misfit) {
	rule := &Rule{Mark: '.', Mapping: mapping.New(mapping.Rules{Units: map[string]string{"n": unit}}).Inner("n")}
	column := NewColumn(schema.Field{Name: "n", Type: schema.Type{Kind: schema.Decimal, Precision: 38, Scale: 4}}, rule)
	if misfit := column.Set(0, []byte(text)); misfit != nil {
		return "", misfit
	}
	return string(render.JSON(nil, column.Array(1), 0)), nil
}

func TestNumbersWithAUnit(t *testing.T) {
	for text, want := range map[string]string{
		"$2,097.70": "2097.7000", "-$5": "-5.0000", "$-5": "-5.0000", "($5.25)": "-5.2500", " 5 $ ": "5.0000", "+$1": "1.0000", "7": "7.0000", "N/A": "null",
	} {
		got, misfit := readMeasure("$", text)
		require.Nil(t, misfit, text)
		require.Equal(t, want, got, text)
	}
	for text, want := range map[string]string{"8.31%": "0.0831", "-0.5 %": "-0.0050", "1,200%": "12.0000", "0%": "0.0000", "0.0831": "0.0831"} {
		got, misfit := readMeasure("%", text)
		require.Nil(t, misfit, text)
		require.Equal(t, want, got, text)
	}
	for _, text := range []string{"€5", "A$5", "$", "$$5", "5$5", "-$-5", "(-$5)", "$NaN", "5%", "$1.00001", "$1.2K"} {
		_, misfit := readMeasure("$", text)
		require.NotNil(t, misfit, text)
	}
}

func FuzzAUnitDoesNotChangeTheNumber(f *testing.F) {
	f.Add("2,097.70")
	f.Add("-1e2")
	f.Fuzz(func(t *testing.T, number string) {
		plain, misfit := readMeasure("kg", number)
		if misfit != nil || plain == "null" || strings.Contains(number, "kg") {
			return
		}
		got, misfit := readMeasure("$", number+"$")
		require.Nil(t, misfit)
		require.Equal(t, plain, got)
	})
}

func FuzzOmitAgreesWithADecoder(f *testing.F) {
	f.Add(`{"a":1,"secret":{"x":[1,2]},"b":"\u00e9"}`)
	f.Add(`[{"s\u0065cret":1},{"Secret":2,"c":null}]`)
	f.Add(`{"secret":`)
	m := mapping.New(mapping.Rules{Exclude: []string{"secret"}})
	f.Fuzz(func(t *testing.T, text string) {
		rest := Omit([]byte(text), m)
		var want, got map[string]json.RawMessage
		if json.Unmarshal([]byte(text), &want) != nil || strings.Count(text, "[")+strings.Count(text, "{") > 60 {
			return
		}
		require.NoError(t, json.Unmarshal(rest, &got))
		for key := range want {
			if fold.Same(key, "secret") {
				delete(want, key)
			}
		}
		require.Equal(t, want, got)
	})
}
