package condition

import (
	"encoding/hex"
	"errors"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/google/uuid"

	"github.com/lakeqlgo/lakeql-go/internal/value/literal"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// place is where a literal lies among the values of a type: at one of them, or just above or below it,
// with no other value between. So 1.5 is just above the int 1, and 1e30 just above the greatest.
type place struct {
	value
	side int
}

// forms lists how the literals of each kind may be written, beside as a string.
var forms = map[schema.Kind][]form{
	schema.Boolean: {booleanForm, numberForm},
	schema.Int:     {numberForm}, schema.Long: {numberForm}, schema.Decimal: {numberForm},
	schema.Float: {numberForm}, schema.Double: {numberForm},
	schema.Date: {dateForm, momentForm}, schema.Timestamp: {dateForm, momentForm}, schema.Timestamptz: {dateForm, momentForm},
	schema.Time: {timeForm}, schema.Binary: {bytesForm}, schema.UUID: {uuidForm},
}

var examples = map[schema.Kind]string{
	schema.Boolean: "TRUE", schema.Int: "42", schema.Long: "42", schema.Decimal: "12.50", schema.Float: "1.5", schema.Double: "1.5",
	schema.Date: "'2025-01-31'", schema.Time: "'23:59:00'", schema.Timestamp: "'2025-01-31 23:59:00', with no zone",
	schema.Timestamptz: "'2025-01-31 23:59:00+01:00'", schema.String: "'text', in single quotes", schema.Binary: "X'00ff'",
	schema.UUID: "'123e4567-e89b-12d3-a456-426614174000'",
}

// locate reports false if a literal that is not NULL cannot be compared with values of type t.
func locate(o operand, t schema.Type) (place, bool) {
	if (o.form != stringForm || t.Kind == schema.Binary) && !slices.Contains(forms[t.Kind], o.form) {
		return place{}, false
	}
	text := strings.TrimSpace(o.text)
	switch t.Kind {
	case schema.String:
		return place{value: value{text: o.text}}, true
	case schema.Binary:
		data, err := hex.DecodeString(text)
		return place{value: value{text: string(data)}}, err == nil
	case schema.UUID:
		id, err := uuid.Parse(text)
		return place{value: value{text: string(id[:])}}, err == nil
	case schema.Boolean:
		truth, err := strconv.ParseBool(strings.ToLower(text))
		return place{value: boolValue(truth)}, err == nil
	case schema.Time:
		clock, ok := literal.ScanClock([]byte(text))
		return place{intValue(clock.Micros), pick(clock.Finer, 1, 0)}, ok
	case schema.Float, schema.Double:
		return locateFloat(text, t)
	case schema.Int, schema.Long, schema.Decimal:
		return locateExact(text, t)
	}
	return locateMoment(o.form, text, t)
}

var (
	number  = regexp.MustCompile(`^[-+]?(?:\d{1,400}(?:\.\d{0,400})?|\.\d{1,400})(?:[eE][-+]?\d{1,3})?$`)
	special = regexp.MustCompile(`(?i)^(?:nan|[-+]?inf(?:inity)?)$`)
)

// locateFloat takes the nearest float, so that a value equals the text that a scan shows for it.
func locateFloat(text string, t schema.Type) (place, bool) {
	f, err := strconv.ParseFloat(text, pick(t.Kind == schema.Float, 32, 64))
	at := place{value: floatValue(f)}
	if errors.Is(err, strconv.ErrRange) {
		at.side = pick(f > 0, -1, 1)
	}
	return at, number.MatchString(text) || special.MatchString(text)
}

func locateExact(text string, t schema.Type) (place, bool) {
	if !number.MatchString(text) {
		return place{}, false
	}
	exact, _ := new(big.Rat).SetString(text)
	least, most := big.NewInt(math.MinInt64), big.NewInt(math.MaxInt64)
	switch t.Kind {
	case schema.Int:
		least, most = big.NewInt(math.MinInt32), big.NewInt(math.MaxInt32)
	case schema.Decimal:
		most.Sub(tenTo(t.Precision), big.NewInt(1))
		least.Neg(most)
	}
	floor, rest := new(big.Int).DivMod(new(big.Int).Mul(exact.Num(), tenTo(t.Scale)), exact.Denom(), new(big.Int))
	side := rest.Sign()
	if floor.Cmp(least) < 0 {
		floor, side = least, -1
	}
	if floor.Cmp(most) > 0 {
		floor, side = most, 1
	}
	return place{decimalValue(decimal128.FromBigInt(floor)), side}, true
}

// locateMoment takes a date for its midnight, and a time with no zone for one in UTC. It keeps to the
// years 1 to 9999, which every server can spell.
func locateMoment(written form, text string, t schema.Type) (place, bool) {
	moment, ok := literal.Dates{}.Scan([]byte(text))
	micros, fits := moment.Instant()
	year := time.UnixMicro(micros).UTC().Year()
	if !ok || !fits || year < 1 || year > 9999 || moment.Zoned && t.Kind != schema.Timestamptz || moment.Timed && written == dateForm {
		return place{}, false
	}
	if t.Kind == schema.Date {
		return place{intValue(int64(moment.Days)), pick(moment.Finer || moment.Micros != 0, 1, 0)}, true
	}
	return place{intValue(micros), pick(moment.Finer, 1, 0)}, true
}

// ownType returns a type in which to compare two literals.
func ownType(a, b operand) schema.Type {
	switch pick(a.form == stringForm, b.form, a.form) {
	case booleanForm:
		return schema.Type{Kind: schema.Boolean}
	case numberForm:
		return schema.Type{Kind: schema.Decimal, Precision: 38, Scale: 18}
	case bytesForm:
		return schema.Type{Kind: schema.Binary}
	case dateForm, momentForm:
		return schema.Type{Kind: schema.Timestamptz}
	case timeForm:
		return schema.Type{Kind: schema.Time}
	case uuidForm:
		return schema.Type{Kind: schema.UUID}
	}
	return schema.Type{Kind: schema.String}
}
