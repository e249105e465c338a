package delimited

import (
	"bytes"
	"math"
	"slices"

	"github.com/lakeqlgo/lakeql-go/internal/value/literal"
)

// sums has each column's sum under a decimal point, and under a comma.
type sums struct {
	rows    int
	columns [][2]sum
	last    record
}

type sum struct {
	count, scale     int
	total, low, high float64
}

var marks = [2]byte{'.', ','}

func (s *sums) add(r record) {
	s.rows, s.last = s.rows+1, r
	for i, text := range r.cells[:min(len(r.cells), len(s.columns))] {
		for m, mark := range marks {
			value, scale, ok := amount(text, mark)
			if !ok {
				continue
			}
			x := &s.columns[i][m]
			if x.count == 0 {
				x.low, x.high = value, value
			}
			*x = sum{x.count + 1, max(x.scale, scale), x.total + value, min(x.low, value), max(x.high, value)}
		}
	}
}

// meeting is how well a record's numbers agree with the sums.
type meeting uint8

const (
	unmet meeting = iota
	onlyZeros
	// sumOfOne has a sum that is no larger than one of its terms, as happens by chance.
	sumOfOne
	sumOfSeveral
	// severalSums has such a sum in more than one column.
	severalSums
)

// isMetBy reports whether a record has the sums after its label.
func (s *sums) isMetBy(r record) bool { return s.meeting(r, r.label()+1) > unmet }

// meeting looks for the sum of some column, from a cell on. Each other number must be a sum too, or a
// count of the rows, or lie among the column's values, as a rate or an average does.
func (s *sums) meeting(r record, from int) meeting {
	best, zeros := unmet, true
	for i := from; i < min(len(r.cells), len(s.columns)); i++ {
		isNumber, plausible, summed := false, false, best >= sumOfSeveral
		for m, mark := range marks {
			value, scale, ok := amount(r.cells[i], mark)
			if !ok {
				continue
			}
			x := s.columns[i][m]
			slack := 1e-9 * math.Abs(value)
			if scale = max(scale, x.scale); scale >= 2 { // cents may have been rounded in each row
				slack += float64(x.count+1) / 2 * math.Pow10(-scale)
			}
			isSum := math.Abs(value-x.total) <= slack
			isNumber, zeros = true, zeros && value == 0 && isSum
			within := x.count > 0 && x.low <= value && value <= x.high
			switch {
			case !isSum || value == 0:
			case within:
				best = max(best, sumOfOne)
			case summed:
				best = severalSums
			default:
				best = sumOfSeveral
			}
			plausible = plausible || isSum || value == float64(s.rows) || within
		}
		if isNumber && !plausible {
			return unmet
		}
	}
	if zeros && !slices.ContainsFunc(s.columns[min(from, len(s.columns)):], func(x [2]sum) bool { return x[0].total != 0 }) {
		return max(best, onlyZeros)
	}
	return best
}

// amount reads the number in a cell such as -$2,097.70, (12) or 8.31%.
func amount(text []byte, mark byte) (value float64, scale int, ok bool) {
	start := bytes.IndexAny(text, "0123456789")
	if start < 0 {
		return 0, 0, false
	}
	if start > 0 && text[start-1] == mark {
		start--
	}
	var n literal.Number
	if !n.Scan(text[start:bytes.LastIndexAny(text, "0123456789")+1], mark) {
		return 0, 0, false
	}
	value, ok = n.Float(64)
	if bytes.ContainsAny(text[:start], "-(\u2212") {
		value = -value
	}
	return value, n.Scale, ok
}

// largeIn counts a record's numbers that are large enough to be the sum of these rows and of more.
func (s *sums) largeIn(r record) (count int) {
	for i := r.label() + 1; i < len(s.columns); i++ {
		for m, x := range s.columns[i] {
			if value, _, ok := amount(r.cells[i], marks[m]); ok && x.total > max(x.high, 0) && value > x.high && value >= 0.99*x.total {
				count++
				break
			}
		}
	}
	return count
}

// mayHaveAsRow reports whether a record may add up by chance: only one of its numbers is a sum, and after its
// label it has a word of its own, which a currency is not.
func (s *sums) mayHaveAsRow(r record) bool {
	if s.meeting(r, r.label()+1) == severalSums {
		return false
	}
	for i := r.label() + 1; i < min(len(r.cells), len(s.last.cells)); i++ {
		if isWord(r.cells[i]) && isWord(s.last.cells[i]) && !bytes.Equal(r.cells[i], s.last.cells[i]) {
			return true
		}
	}
	return false
}
