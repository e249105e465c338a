package keys

import "github.com/RoaringBitmap/roaring/v2"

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

// Found notes all the rows of a part that have a key of the set, which spares a later search of that part.
func (s *Set) Found(part Part, rows *roaring.Bitmap) { s.places.Store(part, rows) }

// Within promises that each row with a key of the set also has one of wider.
func (s *Set) Within(wider *Set) { s.wider = wider }

// Among returns the only rows of a part that can have a key of the set, or nil if that is not known.
// With exact, they all have one.
func (s *Set) Among(part Part) (rows *roaring.Bitmap, exact bool) {
	if found, ok := s.places.Load(part); ok {
		return found.(*roaring.Bitmap), true
	}
	if s.wider != nil && s.Resident() {
		rows, _ = s.wider.Among(part)
	}
	return rows, false
}
