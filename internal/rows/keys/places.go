package keys

import (
	"github.com/RoaringBitmap/roaring/v2"
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeqlgo/lakeql-go/internal/value/convert"
)

// Part names some rows that never change: a row group of a data file.
type Part struct {
	File  string
	Group int
}

// Resident reports whether the set fits in memory, so that Holding is exact.
func (s *Set) Resident() bool {
	whole, _ := s.resident() // a failure shows in the next probe
	return whole != nil
}

// Finding is the rows of a part that have a key of a set.
type Finding struct {
	Rows *roaring.Bitmap
	// Values has some of their columns, by the ids of the fields.
	Values map[int]arrow.Array
}

// Found notes a finding, which spares a later search of that part. It keeps the values while there is room.
func (s *Set) Found(part Part, finding Finding) {
	for _, values := range finding.Values {
		if s.foundBytes.Add(convert.Size(values, 0, values.Len())) > s.tableRoom/4 {
			finding.Values = nil
		}
	}
	s.places.Store(part, finding)
}

// Within promises that each row with a key of the set also has one of wider.
func (s *Set) Within(wider *Set) { s.wider = wider }

// Among returns the only rows of a part that can have a key of the set, which are nil if that is not known.
// With exact, they all have one.
func (s *Set) Among(part Part) (finding Finding, exact bool) {
	if found, ok := s.places.Load(part); ok {
		return found.(Finding), true
	}
	if s.wider != nil && s.Resident() {
		finding, _ = s.wider.Among(part)
	}
	return finding, false
}
