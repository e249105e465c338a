package files

import (
	"encoding/csv"
	"encoding/json"
	"math/big"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// anySplit reads a text whole and in small chunks, and requires the same outcome.
func anySplit(t *testing.T, tr trial, text string, size int) (outcome, error) {
	tr.Options = rows.Options{Workers: 1}
	whole, err := tr.text(t, text)
	tr.chunk, tr.sample = size, size
	split, splitErr := tr.text(t, text)
	if err != nil {
		require.ErrorIs(t, err, lakeql.ErrValidation)
		require.ErrorIs(t, splitErr, lakeql.ErrValidation)
		return whole, err
	}
	require.NoError(t, splitErr)
	require.Equal(t, whole.types(), split.types())
	require.Equal(t, whole.rows, split.rows)
	require.Equal(t, whole.originals, split.originals)
	require.Equal(t, whole.digest, split.digest)
	return whole, nil
}

// FuzzCSV requires that any text gives one outcome however it is split, and that three columns of
// strings come out as encoding/csv reads them.
func FuzzCSV(f *testing.F) {
	for _, seed := range []string{
		"1,2,3\n4,5,6\n", "\"a\"\"b\",\"c\nd\",\r\n,,\n\"\",x,\"y,\"", "5\" pipe,\"x\"y,\"open", "Title\n\nd;n\n31.01.2025;1,5\n1.2.2025;1.234\n",
		"a , b\n 1 , \"x\"\n", strings.Repeat("12345678,2025-01-31 10:00:00.5,true\n-1.5,2025-01-31,NA\n", 3),
	} {
		f.Add(seed, uint8(5))
	}
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		_, _ = anySplit(t, trial{Settings: Settings{Format: "csv"}}, text, int(size)+1)
		strict := trial{known: "a: string, b: string, c: string", Settings: Settings{Format: "csv", Delimiter: ",", Quote: `"`, SkipRows: new(0), SkipFooter: new(0)}}
		o, err := anySplit(t, strict, "a,b,c\n"+text, int(size)+1)

		// encoding/csv takes a lone CR for text, and drops that of a quoted CRLF.
		lean := strings.ReplaceAll(text, "\r\n", "\n")
		reader := csv.NewReader(strings.NewReader(lean))
		reader.FieldsPerRecord = 3
		records, stdErr := reader.ReadAll()
		if stdErr != nil || !utf8.ValidString(text) || strings.Contains(lean, "\r") {
			return
		}
		require.NoError(t, err)
		require.Empty(t, o.bad)
		var want, got [][]string
		for _, record := range records {
			if strings.Trim(strings.Join(record, ""), " \t") != "" {
				want = append(want, record)
			}
		}
		for _, row := range o.rows {
			record := make([]string, 3)
			require.NoError(t, json.Unmarshal([]byte("["+row+"]"), &record))
			for i := range record {
				record[i] = strings.ReplaceAll(record[i], "\r\n", "\n")
			}
			if strings.Trim(strings.Join(record, ""), " \t") != "" {
				got = append(got, record)
			}
		}
		require.Equal(t, want, got)
	})
}

var pythonWords = regexp.MustCompile(`NaN|Infinity`)

// FuzzJSON requires that any text gives one outcome however it is split, that a value is taken just
// when encoding/json takes it, and that it then comes out the same.
func FuzzJSON(f *testing.F) {
	for _, seed := range []string{
		`1`, `-0.5e+3`, `"a\u00e9\ud83d\ude00\n"`, `[1,2.5,null]`, `{"a":{"b":[true,false]},"c":"2025-01-31"}`, `[{"a":1},{"a":"x","b":{}}]`,
		"{\"a\":1}\n{\"a\":\n{\"a\":2}\n", `12345678901234567890`, `"2025-01-31T10:00:00Z"`, `{"a":1,"A":2}`, `[01]`, `A{"0"00}000000000000`,
	} {
		f.Add(seed, uint8(5))
	}
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		tr := trial{Settings: Settings{Format: "json"}}
		_, _ = anySplit(t, tr, text, int(size)+1)

		// The second record follows the first one's forecasts, and the padding opens the quick paths.
		record := `{"v":` + text + "}"
		file := "[" + record + "," + record + strings.Repeat(" ", 100) + "]"
		o, err := anySplit(t, tr, file, int(size)+1)
		if !json.Valid([]byte(file)) || !utf8.ValidString(text) {
			require.True(t, err != nil || pythonWords.MatchString(text))
			return
		}
		if !json.Valid([]byte(text)) || strings.Count(text, "[")+strings.Count(text, "{") > rows.MaxDepth {
			return
		}
		require.NoError(t, err)
		for _, bad := range o.bad {
			require.Regexp(t, "surrogate|is there twice|below a microsecond", bad)
		}
		for _, row := range o.rows {
			requireSameJSON(t, decodeJSON(t, text), decodeJSON(t, row))
		}
	})
}

func decodeJSON(t *testing.T, text string) (value any) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	require.NoError(t, decoder.Decode(&value))
	return value
}

var (
	isoStart  = regexp.MustCompile(`^\d{4}-\d\d-\d\d`)
	plainName = regexp.MustCompile(`^[a-z]+$`)
)

// requireSameJSON allows for what a table does to JSON: it keeps values of mixed types as text, spells
// times in one way, gives every object all the keys, and makes their names unique.
func requireSameJSON(t *testing.T, want, got any) {
	text, isText := got.(string)
	if _, wasText := want.(string); isText && !wasText {
		got = decodeJSON(t, text)
	}
	switch want := want.(type) {
	case json.Number:
		require.IsType(t, want, got)
		if want != got {
			exact, _ := new(big.Rat).SetString(string(want))
			printed, _ := new(big.Rat).SetString(string(got.(json.Number)))
			asFloat, _ := want.Float64()
			gotFloat, _ := got.(json.Number).Float64()
			require.True(t, asFloat == gotFloat && (exact == nil || len(want) > 15 || exact.Cmp(printed) == 0 || asFloat < 1e-300), "%s, not %s", got, want)
		}
	case string:
		require.True(t, want == got || isoStart.MatchString(want) && isoStart.MatchString(text), "%q, not %q", got, want)
	case []any:
		require.Len(t, got, len(want))
		for i := range want {
			requireSameJSON(t, want[i], got.([]any)[i])
		}
	case map[string]any:
		fields := got.(map[string]any)
		for key := range fields {
			if !plainName.MatchString(key) {
				return
			}
		}
		for key, value := range want {
			if plainName.MatchString(key) {
				requireSameJSON(t, value, fields[key])
			}
		}
	default:
		require.Equal(t, want, got)
	}
}
