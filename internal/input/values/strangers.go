package values

import (
	"slices"
	"sync"

	"github.com/lakeqlgo/lakeql-go/internal/rows"
)

// strangers holds the numbers of the records that have keys, but none that the table has. If the table does not
// gain those, they are bad rows, and not rows of nulls.
type strangers struct {
	mu      sync.Mutex
	numbers []int64
}

// lastIsStranger tells about the record that the root column has just added.
func (c *column) lastIsStranger() (stranger bool) {
	if len(c.want.Fields) == 0 {
		return false
	}
	for _, field := range c.fields {
		had := len(field.cells) == c.records
		if had && !field.foreign {
			return false
		}
		stranger = stranger || had
	}
	return stranger
}

func (s *strangers) add(number int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.numbers = append(s.numbers, number)
}

// take removes and returns the numbers from first up to end.
func (s *strangers) take(first, end int64) []int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	i, _ := slices.BinarySearch(s.numbers, first)
	j, _ := slices.BinarySearch(s.numbers, end)
	taken := slices.Clone(s.numbers[i:j])
	s.numbers = slices.Delete(s.numbers, i, j)
	return taken
}

// mark makes the strangers in a batch bad rows.
func (s *strangers) mark(batch *rows.Batch) error {
	_, first := batch.Origin.Place(0)
	for _, number := range s.take(first, first+batch.Record.NumRows()) {
		batch.Bad = append(batch.Bad, rows.Bad{Row: int(number - first), Reason: "the record shares no column with the table"})
	}
	return nil
}
