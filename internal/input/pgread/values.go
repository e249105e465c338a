package pgread

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"math"
	"sync"
	"time"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/lakeqlgo/lakeql-go/internal/input/database"
)

// PostgreSQL counts from 2000, and Arrow from 1970.
const (
	epochDays    = 10957
	microsPerDay = int64(24 * time.Hour / time.Microsecond)
	epochMicros  = epochDays * microsPerDay
)

const errUnfit = database.Unfit("")

var little, big = binary.LittleEndian, binary.BigEndian

func swap4(dst, raw []byte) ([]byte, error) { return little.AppendUint32(dst, big.Uint32(raw)), nil }
func swap8(dst, raw []byte) ([]byte, error) { return little.AppendUint64(dst, big.Uint64(raw)), nil }

func binaryInt2(dst, raw []byte) ([]byte, error) {
	return little.AppendUint32(dst, uint32(int16(big.Uint16(raw)))), nil
}

func binaryDate(dst, raw []byte) ([]byte, error) {
	switch days := int32(big.Uint32(raw)); days {
	case math.MaxInt32:
		return dst, database.Unfit("infinity")
	case math.MinInt32:
		return dst, database.Unfit("-infinity")
	default:
		return little.AppendUint32(dst, uint32(days+epochDays)), nil
	}
}

func binaryTime(dst, raw []byte) ([]byte, error) {
	if int64(big.Uint64(raw)) == microsPerDay {
		return dst, database.Unfit("24:00:00")
	}
	return swap8(dst, raw)
}

func binaryTimestamp(dst, raw []byte) ([]byte, error) {
	switch micros := int64(big.Uint64(raw)); {
	case micros == math.MaxInt64:
		return dst, database.Unfit("infinity")
	case micros == math.MinInt64:
		return dst, database.Unfit("-infinity")
	case micros > math.MaxInt64-epochMicros:
		return dst, database.Unfit(time.Unix(micros/1e6+epochMicros/1e6, micros%1e6*1e3).UTC().Format(time.DateTime + ".999999"))
	default:
		return little.AppendUint64(dst, uint64(micros+epochMicros)), nil
	}
}

func textBytea(dst, raw []byte) ([]byte, error) {
	dst, err := hex.AppendDecode(dst, bytes.TrimPrefix(raw, []byte(`\x`)))
	if err != nil {
		return dst, errUnfit
	}
	return dst, nil
}

// textUnpadded leaves out the spaces that fill a char(n), which are no part of its value.
func textUnpadded(dst, raw []byte) ([]byte, error) {
	return append(dst, bytes.TrimRight(raw, " ")...), nil
}

// textMoney goes by the digits alone, since every locale prints all those of the fraction.
func textMoney(dst, raw []byte) ([]byte, error) {
	var digits uint64
	for _, c := range raw {
		if '0' <= c && c <= '9' {
			digits = digits*10 + uint64(c-'0')
		}
	}
	n := decimal128.FromU64(digits)
	if bytes.ContainsAny(raw, "-(−") {
		n = n.Negate()
	}
	return database.AppendDecimal(dst, n), nil
}

var typeMaps = sync.Pool{New: func() any { return pgtype.NewMap() }}

// splitArray refuses what a list would lose: a second dimension, or a first index other than 1.
func splitArray(raw []byte, each func([]byte) error) error {
	types := typeMaps.Get().(*pgtype.Map)
	defer typeMaps.Put(types)
	var elements pgtype.Array[pgtype.Text]
	if !bytes.HasPrefix(raw, []byte("{")) || types.Scan(pgtype.TextArrayOID, pgtype.TextFormatCode, raw, &elements) != nil || len(elements.Dims) > 1 {
		return errUnfit
	}
	for _, element := range elements.Elements {
		var text []byte
		if element.Valid {
			text = append([]byte{}, element.String...)
		}
		if err := each(text); err != nil {
			return err
		}
	}
	return nil
}
