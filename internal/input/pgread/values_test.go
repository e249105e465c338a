package pgread

import (
	"testing"

	"github.com/jackc/pgx/v5/pgtype"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/input/database"
)

// FuzzText checks that a parser either refuses a text, or appends just one value of its type.
func FuzzText(f *testing.F) {
	for _, seed := range []string{"t", "-12.50", "2025-02-30", "0044-03-15 12:00:00.5+00 BC", "24:00:00", `\x00`, "-$1,000.00", `{"a",NULL}`, "NaN", ""} {
		f.Add([]byte(seed))
	}
	widths := map[uint32]int{
		pgtype.BoolOID: 1, pgtype.Int4OID: 4, pgtype.Int8OID: 8, pgtype.Float4OID: 4, pgtype.Float8OID: 8, pgtype.DateOID: 4, pgtype.TimeOID: 8,
		pgtype.TimestamptzOID: 8, pgtype.UUIDOID: 16, pgtype.NumericOID: 16, moneyOID: 16,
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		for oid, width := range widths {
			value, err := Types{}.Column(Attribute{Type: oid, Modifier: 30<<16 + 2 + 4}).Text(nil, raw)
			if err == nil {
				require.Len(t, value, width)
			} else {
				require.IsType(t, database.Unfit(""), err)
			}
		}
		size := 0
		_ = splitArray(raw, func(element []byte) error {
			size += len(element)
			return nil
		})
		require.LessOrEqual(t, size, 3*len(raw))
	})
}
