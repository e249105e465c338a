package database

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/google/uuid"

	"github.com/lakeqlgo/lakeql-go/internal/value/literal"
	"github.com/lakeqlgo/lakeql-go/schema"
)

const (
	errUnfit   = Unfit("")
	mostDigits = 38
)

var parsers = map[schema.Kind]Parser{
	schema.Boolean: parseBoolean, schema.Int: parseInt, schema.Long: parseLong, schema.Float: parseFloat, schema.Double: parseDouble,
	schema.Date: parseDate, schema.Time: parseTime, schema.Timestamp: parseTimestamp, schema.Timestamptz: parseTimestamp,
	schema.String: Bytes, schema.Binary: Bytes, schema.UUID: parseUUID,
}

// ScalarColumn returns a column whose text is as SQL servers print it, with times in UTC.
func ScalarColumn(name string, kind schema.Kind) Column {
	comparable := kind != schema.Float && kind != schema.Double && kind != schema.Binary
	return Column{Name: name, Type: schema.Type{Kind: kind}, Text: parsers[kind], Comparable: comparable}
}

// DecimalColumn returns the column for numbers of this size, which is text if no decimal holds them.
func DecimalColumn(name string, precision, scale int) Column {
	precision, scale = max(precision-min(scale, 0), scale), max(scale, 0)
	if precision < 1 || precision > mostDigits {
		return TextColumn(name)
	}
	parse := func(dst, raw []byte) ([]byte, error) { return parseDecimal(dst, raw, precision, scale) }
	return Column{Name: name, Type: schema.Type{Kind: schema.Decimal, Precision: precision, Scale: scale}, Text: parse, Comparable: true}
}

// Bytes takes a value as it is.
func Bytes(dst, raw []byte) ([]byte, error) { return append(dst, raw...), nil }

// AppendDecimal appends a decimal, given as a whole number of its last digit.
func AppendDecimal(dst []byte, n decimal128.Num) []byte {
	return append64(append64(dst, int64(n.LowBits())), n.HighBits())
}

func append32(dst []byte, n int32) []byte { return binary.LittleEndian.AppendUint32(dst, uint32(n)) }
func append64(dst []byte, n int64) []byte { return binary.LittleEndian.AppendUint64(dst, uint64(n)) }

func unfitIf(failed bool) error {
	if failed {
		return errUnfit
	}
	return nil
}

func parseBoolean(dst, raw []byte) ([]byte, error) {
	if string(raw) == "t" || string(raw) == "1" {
		return append(dst, 1), nil
	}
	return append(dst, 0), unfitIf(string(raw) != "f" && string(raw) != "0")
}

func parseInt(dst, raw []byte) ([]byte, error) {
	n, err := strconv.ParseInt(string(raw), 10, 32)
	return append32(dst, int32(n)), unfitIf(err != nil)
}

func parseLong(dst, raw []byte) ([]byte, error) {
	n, err := strconv.ParseInt(string(raw), 10, 64)
	return append64(dst, n), unfitIf(err != nil)
}

func parseFloat(dst, raw []byte) ([]byte, error) {
	f, err := strconv.ParseFloat(string(raw), 32)
	return append32(dst, int32(math.Float32bits(float32(f)))), unfitIf(err != nil)
}

func parseDouble(dst, raw []byte) ([]byte, error) {
	f, err := strconv.ParseFloat(string(raw), 64)
	return append64(dst, int64(math.Float64bits(f))), unfitIf(err != nil)
}

func parseUUID(dst, raw []byte) ([]byte, error) {
	id, err := uuid.ParseBytes(raw)
	return append(dst, id[:]...), unfitIf(err != nil)
}

func parseDecimal(dst, raw []byte, precision, scale int) ([]byte, error) {
	var n decimal128.Num
	if digits, has, negative, ok := literal.QuickDecimal(raw, '.'); ok && has == scale {
		n = decimal128.FromU64(digits)
		if negative {
			n = n.Negate()
		}
		return AppendDecimal(dst, n), unfitIf(!n.FitsInPrecision(int32(precision)))
	}
	whole, fraction, _ := bytes.Cut(raw, []byte("."))
	fraction = bytes.TrimRight(fraction, "0")
	if len(fraction) > scale || len(raw) == 0 {
		return dst, errUnfit
	}
	digits, ok := new(big.Int).SetString(string(whole)+string(fraction)+string(bytes.Repeat([]byte("0"), scale-len(fraction))), 10)
	if !ok || digits.BitLen() > 127 {
		return dst, errUnfit
	}
	n = decimal128.FromBigInt(digits)
	return AppendDecimal(dst, n), unfitIf(!n.FitsInPrecision(int32(precision)))
}

func parseDate(dst, raw []byte) ([]byte, error) {
	if days, ok := literal.QuickDate(raw); ok {
		return append32(dst, days), nil
	}
	at, ok := distantTime(raw)
	return append32(dst, int32(at.Unix()/(24*60*60))), unfitIf(!ok)
}

func parseTime(dst, raw []byte) ([]byte, error) {
	at, err := time.Parse(time.TimeOnly, string(raw))
	midnight := time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC)
	return append64(dst, at.Sub(midnight).Microseconds()), unfitIf(err != nil)
}

func parseTimestamp(dst, raw []byte) ([]byte, error) {
	if micros, _, ok := literal.QuickTimestamp(bytes.TrimSuffix(raw, []byte("+00"))); ok {
		return append64(dst, micros), nil
	}
	at, ok := distantTime(raw)
	return append64(dst, at.UnixMicro()), unfitIf(!ok || !time.UnixMicro(at.UnixMicro()).Equal(at))
}

var distant = regexp.MustCompile(`^(\d{4,7})-(\d\d)-(\d\d)(?: ([\d:.]+)(?:\+00)?)?( BC)?$`)

// distantTime reads a date or a timestamp of any year.
func distantTime(raw []byte) (time.Time, bool) {
	parts := distant.FindSubmatch(raw)
	if parts == nil {
		return time.Time{}, false
	}
	number := func(i int) int {
		n, _ := strconv.Atoi(string(parts[i])) // a few digits
		return n
	}
	year, month, day := number(1), time.Month(number(2)), number(3)
	if len(parts[5]) > 0 {
		year = 1 - year
	}
	var clock time.Time
	var err error
	if len(parts[4]) > 0 {
		clock, err = time.Parse(time.TimeOnly, string(parts[4]))
	}
	at := time.Date(year, month, day, clock.Hour(), clock.Minute(), clock.Second(), clock.Nanosecond(), time.UTC)
	return at, err == nil && at.Month() == month && at.Day() == day
}
