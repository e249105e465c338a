package sqlload

import (
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// A read names at most so many keys to the server, in so many bytes. With more it reads the whole table.
const (
	mostKeys     = 10_000
	mostKeyBytes = 400 << 10
)

// mayHaveKey returns a condition that every row with one of a read's keys meets, and that an index on the
// key can answer, or "".
func (s SQL) mayHaveKey(columns Columns, read driver.Read) string {
	if read.Keys == nil {
		return ""
	}
	first := columns.Pick(read.Key[0])
	if len(first) == 0 || first[0].Read != nil {
		return ""
	}
	values := List(read.Keys.Firsts(mostKeys), func(text string) string {
		switch first[0].Type.Kind {
		case schema.String:
			return s.Literal(text)
		case schema.UUID:
			return "CAST(" + s.Literal(text) + " AS " + s.Type(first[0].Type) + ")"
		}
		return text
	})
	if values == "" || len(values) > mostKeyBytes {
		return ""
	}
	return s.Quote(first[0].Name) + " IN (" + values + ")"
}
