package literal

import (
	"math"
	"math/big"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// FuzzLiteral checks numbers against strconv and math/big, and dates and times against time.
func FuzzLiteral(f *testing.F) {
	for _, seed := range []string{
		"0", "-0", "12", "007", "-9223372036854775808", "9223372036854775808", "9007199254740993", "1.5", "0.30000000000000004",
		"1e-05", "12E45", "5e-324", "1.7976931348623157e+308", "1,234.5", "1.234,5", "1 234", "NaN", "-inf", "0.0000123456789012345678",
		"2024-02-29", "2023-02-29", "0000-01-01", "+10000-01-01", "1969-12-31T23:59:59.999999Z", "2025-01-31 10:00:00.1234567+05:30",
		"23:59:59.5", "1:05 PM", "31/01/2025", "Fri, 31 Jan 2025 10:00:00 -0100", "20250131235959", "1" + strings.Repeat("0", 64) + ".0",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		checkNumber(t, text)
		checkMoment(t, text)
	})
}

var plainNumber = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?$`)

func checkNumber(t *testing.T, text string) {
	// Digits beyond the text's end must not count.
	data := []byte(text + "77777777")[:len(text)]
	var n Number
	n.Scan(data, ',')
	scanned := n.Scan(data, '.')
	quickLong, isQuickLong := QuickLong(data)
	quickDouble, isQuickDouble := QuickDouble(data, '.')
	if value, ok := ShortLong((*[8]byte)(data[:8]), uint(len(data))); ok {
		require.True(t, isQuickLong && value == quickLong)
	}
	if !plainNumber.MatchString(text) {
		require.False(t, isQuickLong || isQuickDouble)
		require.True(t, !scanned || n.Special || n.Group != 0 || n.Exponent || strings.HasPrefix(text, "\u2212"))
		return
	}
	require.True(t, scanned)
	exact, _ := new(big.Rat).SetString(text)

	long, isLong := n.Long()
	require.Equal(t, exact.IsInt() && exact.Num().IsInt64(), isLong)
	require.True(t, !isLong || long == exact.Num().Int64())
	require.True(t, !isQuickLong || isLong && quickLong == long && !n.Code)

	scaled := new(big.Rat).Mul(exact, big.NewRat(1e9, 1))
	decimal, isDecimal := n.Decimal(38, 9)
	require.Equal(t, scaled.IsInt() && len(new(big.Int).Abs(scaled.Num()).String()) <= 38, isDecimal)
	require.True(t, !isDecimal || decimal.BigInt().Cmp(scaled.Num()) == 0)

	for _, size := range []int{32, 64} {
		want, _ := strconv.ParseFloat(text, size)
		got, holds := n.Float(size)
		require.Equal(t, n.count <= len(n.digits) && (prints(want, -1, size, exact) || prints(want, n.count-1, size, exact)), holds)
		require.True(t, !holds || math.Float64bits(got) == math.Float64bits(want))
		require.True(t, size == 32 || !isQuickDouble || holds && !n.Code && math.Float64bits(quickDouble) == math.Float64bits(want))
	}
}

func prints(value float64, places, size int, want *big.Rat) bool {
	printed, ok := new(big.Rat).SetString(strconv.FormatFloat(value, 'e', places, size))
	return ok && printed.Cmp(want) == 0
}

var (
	isoMoment = regexp.MustCompile(`^\d{4}-\d\d-\d\d([T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[-+]([01]\d|2[0-3]):[0-5]\d)?)?$`)
	layouts   = map[*regexp.Regexp]string{
		regexp.MustCompile(`^\d\d?/\d\d?/\d{4}$`):                     "2/1/2006",
		regexp.MustCompile(`^\d\d?/\d\d?/\d\d$`):                      "2/1/06",
		regexp.MustCompile(`^\d\d? [a-zA-Z]{3} \d{4} \d\d?:\d\d$`):    "2 Jan 2006 15:04",
		regexp.MustCompile(`^\d{4}/\d\d/\d\d \d\d?:\d\d:\d\d [AP]M$`): "2006/01/02 3:04:05 PM",
	}
)

func checkMoment(t *testing.T, text string) {
	data := []byte(text + "77777777")[:len(text)]
	ScanClock(data)
	Dates{Order: YearFirst, Compact: true}.Scan(data)
	m, ok := Dates{Order: DayFirst, ShortYears: true}.Scan(data)
	instant, _ := m.Instant()
	if days, quick := QuickDate(data); quick {
		require.True(t, ok && days == m.Days && !m.Timed)
	}
	if micros, zoned, quick := QuickTimestamp(data); quick {
		require.True(t, ok && micros == instant && zoned == m.Zoned && !m.Finer)
	}
	layout := ""
	if parts := isoMoment.FindStringSubmatch(text); parts != nil {
		if layout = time.DateOnly; parts[1] != "" {
			layout += text[10:11] + time.TimeOnly
		}
		if parts[3] != "" {
			layout += "Z07:00"
		}
	}
	for pattern, spelled := range layouts {
		if pattern.MatchString(text) {
			layout = spelled
		}
	}
	if layout != "" {
		want, err := time.Parse(layout, text)
		require.Equal(t, err == nil, ok)
		require.True(t, !ok || instant == want.UnixMicro() && (m.Finer || want.Nanosecond()%1000 == 0))
	}
}

func TestRandomValuesMatchTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	quick := 0
	for range 5000 {
		value := random.NormFloat64() * math.Pow10(random.IntN(12)-3)
		shortest := strconv.FormatFloat(value, 'f', -1, 64)
		if _, ok := QuickDouble([]byte(shortest), '.'); ok {
			quick++
		}
		checkNumber(t, shortest)
		checkNumber(t, shortest+strconv.Itoa(random.IntN(10)))
		checkNumber(t, strconv.FormatFloat(value, 'g', 15+random.IntN(5), 64))
		checkNumber(t, strconv.FormatFloat(math.Float64frombits(random.Uint64()), 'e', -1, 64))
		checkMoment(t, time.UnixMicro(random.Int64N(3e17)-6e16).In(time.FixedZone("", 60*random.IntN(600))).Format(time.RFC3339Nano))
	}
	require.Greater(t, quick, 4900, "doubles as programs print them take the quick path")
}

func TestExpandedYears(t *testing.T) {
	for text, year := range map[string]int{"+10000-03-01": 10000, "294246-03-01": 294246, "-0001-03-01": -1} {
		m, ok := Dates{}.Scan([]byte(text))
		require.True(t, ok, text)
		require.Equal(t, time.Date(year, 3, 1, 0, 0, 0, 0, time.UTC).Unix()/86400, int64(m.Days))
	}
}

func TestParseDates(t *testing.T) {
	for format, want := range map[string]Dates{
		"%d/%m/%Y": {Order: DayFirst}, "%m/%d/%y %H:%M": {Order: MonthFirst, ShortYears: true}, "dmy": {Order: DayFirst, ShortYears: true},
		"DD.MM.YYYY": {Order: DayFirst}, "M/d/yyyy h:mm a": {Order: MonthFirst}, "%Y%m%d": {Order: YearFirst, Compact: true},
		"%Y-%m-%dT%H:%M:%S": {Order: YearFirst}, "%a, %d %b %y": {Order: DayFirst, ShortYears: true},
	} {
		got, ok := ParseDates(format)
		require.True(t, ok, format)
		require.Equal(t, want, got, format)
	}
	for _, format := range []string{"", "soon", "%d/%m", "%m/%Y/%d", "%d/%d/%Y"} {
		_, ok := ParseDates(format)
		require.False(t, ok, format)
	}
}
