package keys

import (
	"bytes"
	"encoding/binary"
	"maps"
	"slices"
	"strconv"

	"github.com/google/uuid"

	"github.com/lakeqlgo/lakeql-go/schema"
)

// Firsts returns the distinct values of the keys' first column as text, in order. It returns nil unless
// they are integers, strings or UUIDs, none is null, and they are at most so many.
func (s *Set) Firsts(most int) []string {
	whole, _ := s.resident() // a failure shows wherever the set is needed
	kind := s.columns[0].Type.Kind
	if whole == nil || !slices.Contains([]schema.Kind{schema.Int, schema.Long, schema.String, schema.UUID}, kind) {
		return nil
	}
	distinct := map[string]bool{}
	for i := range whole.entries {
		if whole.key(i)[0] == null {
			return nil
		}
		distinct[firstText(kind, whole.key(i)[1:])] = true
		if len(distinct) > most {
			return nil
		}
	}
	return slices.Sorted(maps.Keys(distinct))
}

// firstText decodes the value with which a key starts.
func firstText(kind schema.Kind, key []byte) string {
	if kind == schema.Int || kind == schema.Long {
		return strconv.FormatInt(int64(binary.BigEndian.Uint64(key)^signBit), 10)
	}
	value, _, _ := bytes.Cut(key, []byte{0, 0})
	value = bytes.ReplaceAll(value, []byte{0, 255}, []byte{0})
	if kind == schema.UUID {
		return uuid.UUID(value).String()
	}
	return string(value)
}
