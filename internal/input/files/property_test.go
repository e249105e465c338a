package files

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
	"github.com/lakeqlgo/lakeql-go/internal/value/render"
)

// A maker gives a random value as JSON, in the spelling in which it must come back.
var makers = map[string]func(*rand.Rand) string{
	"long":    func(r *rand.Rand) string { return strconv.FormatInt(int64(r.Uint64())>>r.IntN(64), 10) },
	"boolean": func(r *rand.Rand) string { return strconv.FormatBool(r.IntN(2) == 0) },
	"double": func(r *rand.Rand) string {
		value := math.Floor(r.NormFloat64()*math.Pow10(r.IntN(9))) + []float64{0.5, 0.125, 0.01, r.Float64()}[r.IntN(4)]
		return strconv.FormatFloat(value, 'f', -1, 64)
	},
	"date":        moment(`"2006-01-02"`),
	"timestamp":   moment(`"2006-01-02T15:04:05.999999"`),
	"timestamptz": moment(`"2006-01-02T15:04:05.999999Z"`),
	"string": func(r *rand.Rand) string {
		pieces := list(`"`, `""`, ",", ";", "\t", "|", "\n", "\r\n", "}\n{", `\`, " ", "é", "😀", "NA", "12", "a longer run of plain text")
		text := "x"
		for range r.IntN(8) {
			piece := pieces[r.IntN(len(pieces))]
			text = []string{text + piece, piece + text}[r.IntN(2)]
		}
		return string(render.Quote(nil, text))
	},
}

func moment(layout string) func(*rand.Rand) string {
	return func(r *rand.Rand) string {
		step := []time.Duration{time.Microsecond, time.Millisecond, time.Second}[r.IntN(3)]
		return time.UnixMicro(r.Int64N(8e15) - 3e15).UTC().Truncate(step).Format(layout)
	}
}

type randomTable struct {
	names, types []string
	rows         [][]string
}

// newTable has no row and no column of nulls alone, though a column may show its first value late.
func newTable(r *rand.Rand) (x randomTable) {
	kinds := slices.Sorted(maps.Keys(makers))
	x.rows = make([][]string, 1+r.IntN(60))
	for i := range 2 + r.IntN(8) {
		kind, density, sure := kinds[r.IntN(len(kinds))], r.Float64(), r.IntN(len(x.rows))
		x.names, x.types = append(x.names, fmt.Sprint("c", i)), append(x.types, fmt.Sprintf("c%d: %s", i, kind))
		for row := range x.rows {
			value := "null"
			if i == 0 || row == sure || r.Float64() < density {
				value = makers[kind](r)
			}
			x.rows[row] = append(x.rows[row], value)
		}
	}
	return x
}

func (x randomTable) csv(t *testing.T, r *rand.Rand) string {
	var text strings.Builder
	lineEnd := list("\n", "\r\n", "\r")[r.IntN(3)]
	var line bytes.Buffer
	w := csv.NewWriter(&line)
	w.Comma = rune(",;\t|"[r.IntN(4)])
	for _, row := range append([][]string{x.names}, x.rows...) {
		cells := slices.Clone(row)
		for i, value := range row {
			if cells[i] = strings.TrimPrefix(value, "null"); value[0] == '"' {
				require.NoError(t, json.Unmarshal([]byte(value), &cells[i]))
			}
		}
		line.Reset()
		require.NoError(t, w.WriteAll([][]string{cells}))
		text.WriteString(strings.TrimSuffix(line.String(), "\n") + lineEnd)
	}
	return text.String()
}

func (x randomTable) json(t *testing.T, r *rand.Rand) string {
	records, pretty := make([]string, len(x.rows)), r.IntN(2) == 0
	for i, row := range x.rows {
		var members []string
		for j, value := range row {
			if i == 0 || value != "null" || r.IntN(2) == 0 {
				members = append(members, fmt.Sprintf("%q:%s", x.names[j], value))
			}
		}
		if i > 0 && r.IntN(5) == 0 {
			r.Shuffle(len(members), func(a, b int) { members[a], members[b] = members[b], members[a] })
		}
		if records[i] = "{" + strings.Join(members, ",") + "}"; pretty {
			var indented bytes.Buffer
			require.NoError(t, json.Indent(&indented, []byte(records[i]), "", "  "))
			records[i] = indented.String()
		}
	}
	if r.IntN(2) == 0 {
		return "[" + strings.Join(records, ",") + "]"
	}
	return lines(records...)
}

func TestAnyTableComesBackWhereverChunksSplit(t *testing.T) {
	seeds := 300
	if testenv.Soak() {
		seeds = 30_000
	}
	for seed := range seeds {
		r := rand.New(rand.NewPCG(uint64(seed), 0))
		x := newTable(r)
		want := make([]string, len(x.rows))
		for i, row := range x.rows {
			want[i] = strings.Join(row, ",")
		}
		for _, text := range list(x.csv(t, r), x.json(t, r)) {
			for _, size := range []int{0, 1 + r.IntN(40), 1 + r.IntN(1000)} {
				o, err := trial{Settings: Settings{Decimal: ".", Quote: `"`}, chunk: size, sample: r.IntN(size + 1)}.text(t, text)
				require.NoError(t, err, "seed %d: %q", seed, text)
				require.Equal(t, strings.Join(x.types, ", "), o.types(), "seed %d", seed)
				require.Equal(t, want, o.rows, "seed %d", seed)
			}
		}
	}
}

func TestDoubtsDoNotDependOnWhereChunksSplit(t *testing.T) {
	pieces := list("x,1,2", "y,3,4", "z,5,6", "z,5,6", "", ",,", "a,b,c", "Total,1,2", "Total sales,4,6", "# note", "Made by Ann,,", "p,7", "q,8", "w",
		`"say "hi" to`, `me",1,2`, "\"two\nlines\",1,2", "d,e,f", "1,2,3,4", "(2 rows)")
	seeds := 300
	if testenv.Soak() {
		seeds = 30_000
	}
	for seed := range seeds {
		r := rand.New(rand.NewPCG(uint64(seed), 1))
		lineEnd := list("\n", "\r\n", "\r")[r.IntN(3)]
		text := "a,b,c" + lineEnd + "x,1,2" + lineEnd
		for range r.IntN(10) {
			text += pieces[r.IntN(1+r.IntN(len(pieces)))] + lineEnd
		}
		tr := trial{}
		if r.IntN(4) == 0 {
			tr.SkipFooter = new(r.IntN(4))
		}
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Logf("%q", text)
			_, _ = anySplit(t, tr, text, 1+r.IntN(20))
		})
	}
}
