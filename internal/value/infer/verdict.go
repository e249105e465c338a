package infer

import (
	"cmp"
	"sync/atomic"

	"github.com/lakeqlgo/lakeql-go/internal/value/cell"
	"github.com/lakeqlgo/lakeql-go/internal/value/literal"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// conventions settle text that reads two ways. Either may be unknown.
type conventions struct {
	mark  byte
	order literal.Order
}

func (c conventions) or(other conventions) conventions {
	return conventions{cmp.Or(c.mark, other.mark), cmp.Or(c.order, other.order)}
}

// verdict is how a column is read. A nested type has only its kind here.
type verdict struct {
	kind  schema.Kind
	scale int
	conventions
	// twoWay means that it has values which the conventions do not settle.
	twoWay bool
	// lists means that its numbers may be lists.
	lists bool
}

func isNumber(kind schema.Kind) bool {
	return kind == schema.Int || kind == schema.Long || kind == schema.Float || kind == schema.Double || kind == schema.Decimal
}

func isMoment(kind schema.Kind) bool {
	return kind == schema.Date || kind == schema.Timestamp || kind == schema.Timestamptz
}

// shown returns the conventions that most of the column's own values demand.
func (e *evidence) shown() (own conventions) {
	switch {
	case e.marks[1] > e.marks[0]:
		own.mark = ','
	case e.marks[0] > 0:
		own.mark = '.'
	}
	switch {
	case e.orders[1] > e.orders[0]:
		own.order = literal.MonthFirst
	case e.orders[0] > 0:
		own.order = literal.DayFirst
	}
	return own
}

// judge returns how to read the column as the settled kind, or as the one that it infers if that is
// empty. The conventions around it count where its own values show none.
func (e *evidence) judge(settled schema.Kind, around conventions) verdict {
	v := verdict{kind: settled, conventions: e.shown().or(around)}
	if settled == "" {
		v.kind, v.scale = e.narrowest(v.mark)
	}
	if settled == "" && e.traits&isKey != 0 && (v.kind == schema.Double || v.scale > 0) { // 2.1 and 2.10 are two keys
		v.kind, v.scale = schema.String, 0
	}
	switch {
	case isNumber(v.kind):
		v.order, v.twoWay = "", v.mark == 0 && e.readsTwoWays()
		v.lists = settled == "" && e.mayBeLists(v.mark)
	case isMoment(v.kind):
		v.mark, v.twoWay = 0, v.order == "" && e.traits&hasTwoWayDate != 0
	default:
		v.conventions = conventions{}
	}
	return v
}

// readsTwoWays reports whether the numbers depend on a decimal mark that nothing has shown. A point is
// taken for one, but not in the files of countries that write a comma, nor in 1.250 beside 980: what
// pads a fraction with zeros would write 980.000.
func (e *evidence) readsTwoWays() bool {
	has := func(all traits) bool { return e.traits&all == all }
	return has(hasTwoWayNumber) || has(hasTwoWayPoint|amongSemicolons) || has(hasPaddedPoint|hasBare|amongOthers)
}

func (e *evidence) narrowest(mark byte) (kind schema.Kind, scale int) {
	left := asAny &^ e.ruledOut
	switch {
	case e.traits&hasValue == 0:
	case left&asDate != 0 && e.traits&hasZone == 0 && e.traits&hasTime == 0:
		return schema.Date, 0
	case left&asDate != 0 && e.traits&hasZone == 0:
		return schema.Timestamp, 0
	case left&asDate != 0 && e.traits&hasNoZone == 0:
		return schema.Timestamptz, 0
	case left&asNumber != 0 && e.traits&hasQuantity != 0 && mark == ',':
		return e.numbers[1].narrowest()
	case left&asNumber != 0 && e.traits&hasQuantity != 0:
		return e.numbers[0].narrowest()
	case left&asBoolean != 0:
		return schema.Boolean, 0
	case left&asTime != 0:
		return schema.Time, 0
	case left&asArray != 0:
		return schema.List, 0
	case left&asObject != 0 && e.traits&hasKey != 0: // Parquet has no struct without fields
		return schema.Struct, 0
	}
	return schema.String, 0
}

func (x extent) narrowest() (kind schema.Kind, scale int) {
	isDecimal := !x.special && x.whole+x.scale <= literal.MaxPrecision
	switch {
	case !x.fraction && !x.notLong:
		return schema.Long, 0
	case !x.notDouble && (x.fraction || !isDecimal):
		return schema.Double, 0
	case isDecimal:
		return schema.Decimal, x.scale
	}
	return schema.String, 0
}

// guess is a verdict on a sample.
type guess struct {
	evidence evidence
	verdict  verdict
	around   conventions
	spelling *Spelling
	certain  atomic.Bool
}

// Holds implements [cell.Guess]. One value at a time is enough: the sample has ruled out every
// narrower reading, so values that each keep the verdict also keep it together.
func (g *guess) Holds(text []byte, form cell.Form) bool {
	if g.Certain() {
		return true
	}
	e := g.evidence
	e.add(text, form, g.spelling)
	was, is := g.verdict, e.judge("", g.around)
	was.mark, is.mark = cmp.Or(was.mark, '.'), cmp.Or(is.mark, '.')
	if is == was && e.isText() {
		g.certain.Store(true)
	}
	return is == was
}

// markGuess stands for a column of a settled type, whose sample has shown no decimal mark.
type markGuess struct {
	evidence evidence
	spelling *Spelling
	// points tells that a decimal point would be read as one.
	points bool
}

// Holds implements [cell.Guess].
func (g *markGuess) Holds(text []byte, form cell.Form) bool {
	e := g.evidence
	e.add(text, form, g.spelling)
	return !e.readsTwoWays() && (g.points || e.marks[0] == 0)
}

// Certain implements [cell.Guess].
func (*markGuess) Certain() bool { return false }

// Certain implements [cell.Guess].
func (g *guess) Certain() bool { return g.certain.Load() }
