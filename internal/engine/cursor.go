package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/base/fold"
	"github.com/lakeqlgo/lakeql-go/internal/input/database"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/value/condition"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

const (
	cursorVersion   = 1
	cursorWriter    = "cursor:"
	defaultLookBack = time.Hour
	defaultLookBy   = 10_000
	microsPerDay    = int64(24 * time.Hour / time.Microsecond)
)

// cursor is where the next load goes on. Its JSON is a stored format.
//
// A load first finds the highest value, then asks which transactions are open, and then reads. A row that
// it does not see and whose value is lower can only come from one of those. Each of them began after some
// earlier load found its highest value, and so holds From back to that. Rows that are read again are
// recognised in the table.
type cursor struct {
	Version int `json:"version"`
	// Origin is the source that the values are from.
	Origin string `json:"origin"`
	// Run makes each position differ from the last, so that of two loads that overlap one starts again.
	Run int64 `json:"run"`
	// Values are whole numbers, with times in microseconds. Nil is below all.
	From    *big.Int            `json:"from"`
	Highest *big.Int            `json:"highest"`
	Open    map[string]*big.Int `json:"open,omitempty"`
	// Set is a hash of Load.Set, and SetVaries means that it has not always been the same.
	Set       string `json:"set,omitempty"`
	SetVaries bool   `json:"set_varies,omitempty"`
	// Columns are those that an append loaded, and Late those that its first rows lack, in the order of their coming.
	Columns map[string]schema.Kind `json:"columns,omitempty"`
	Late    []lateColumn           `json:"late,omitempty"`
}

// lateColumn is null in the rows that were loaded before it, whatever the source has for them now. Their
// values of the cursor are null, or go up to Through.
type lateColumn struct {
	Name    string   `json:"name"`
	Through *big.Int `json:"through"`
	// Respelled means that they have it, but from before it became a string, and so not as the source prints it.
	Respelled bool `json:"respelled,omitempty"`
}

func (c cursor) String() string {
	text, _ := json.Marshal(c) // strings and numbers
	return string(text)
}

func parseCursor(position string) (c cursor, err error) {
	if position != "" && (json.Unmarshal([]byte(position), &c) != nil || c.Version != cursorVersion) {
		return c, errs.Hint(errs.Unsupported("the table's cursor was stored by a newer lakeql"), "Upgrade lakeql.")
	}
	return c, nil
}

// WithCursor returns the load as the writer of its input's cursor, if that has one.
func WithCursor(load lakeql.Load, in lakeql.Input) lakeql.Load {
	o, ok := rows.SourceOf(in).(*origin)
	if ok && o.from.Cursor != "" && load.Writer == "" && !load.Once && !load.Stage && !load.NewFilesOnly {
		load.Writer = cursorWriter + digestOf(o.from.Table, o.from.Query, fold.Name(o.from.Cursor), load.Where)
	}
	return load
}

// openAtCursor returns the reader of the rows from the table's cursor on.
func (o *origin) openAtCursor(ctx context.Context, source rows.Source, options rows.Options) (rows.Reader, error) {
	last, err := parseCursor(options.Position)
	if err != nil {
		return nil, err
	}
	location, err := o.engine.location(ctx, "")
	if err != nil {
		return nil, err
	}
	if last.Origin != digestOf(location) { // another server's values say nothing of this one's
		last = cursor{Run: last.Run, Set: last.Set, SetVaries: last.SetVaries}
	}
	column, highest, err := o.highest(ctx, source, options, last.From)
	if err != nil {
		return nil, err
	}
	next := cursor{Version: cursorVersion, Origin: digestOf(location), Run: last.Run + 1, Highest: highest}
	if highest == nil {
		next.Highest = last.From
	}
	if err := o.holdBack(ctx, column, last, &next); err != nil {
		return nil, err
	}
	if known := options.Known.Index(options.Mapping.Name(column.Name)); known >= 0 && options.Known[known].Type.Kind == schema.String {
		return nil, errs.Config("column %s is loaded as a string, and so cannot be the cursor", errs.Quote(column.Name))
	}
	reader, err := source.Open(ctx, options)
	if err != nil {
		return nil, err
	}
	err = narrow(reader, column, last.From, true)
	// The position also tells the load where this reading began.
	position, _ := json.Marshal(cursorStep{From: last.From, Next: next}) // strings and numbers
	return positionReader{forwarding{reader}, string(position)}, err
}

// cursorStep is what a reader at a cursor reports as its position.
type cursorStep struct {
	From *big.Int
	Next cursor
}

// highest returns the cursor's column, and its highest value that is not in the future.
func (o *origin) highest(ctx context.Context, source rows.Source, load rows.Options, from *big.Int) (column schema.Field, top *big.Int, err error) {
	reader, err := source.Open(ctx, readerOptions(load.Workers, load.Memory))
	if err != nil {
		return column, nil, err
	}
	defer closeInput(reader)
	i := reader.Columns().Index(o.from.Cursor)
	if i < 0 {
		return column, nil, errs.Hint(errs.Config("From.Cursor is %s, which is not there", errs.Quote(o.from.Cursor)), "There are %s.", errs.Columns(reader.Columns().Names()))
	}
	column = reader.Columns()[i]
	if !isTime(column.Type) && !slices.Contains([]schema.Kind{schema.Int, schema.Long, schema.Decimal}, column.Type.Kind) || column.Type.Scale > 0 {
		return column, nil, errs.Config("column %s is a %s, and a cursor is a whole number, a date or a timestamp", errs.Quote(column.Name), column.Type)
	}
	if err := narrow(reader, column, from, false); err != nil {
		return column, nil, err
	}
	var mu sync.Mutex
	now := time.Now().UnixMicro()
	err = reader.Read(ctx, schema.Schema{column}, visit(func(b rows.Batch) error {
		value := highestOf(b.Record.Column(0), now)
		mu.Lock()
		defer mu.Unlock()
		if top == nil || value != nil && value.Cmp(top) > 0 {
			top = value
		}
		return nil
	}))
	return column, top, err
}

func isTime(t schema.Type) bool {
	return t.Kind == schema.Date || t.Kind == schema.Timestamp || t.Kind == schema.Timestamptz
}

// highestOf passes over the years before 2, so that a position always has a date that SQL can spell.
func highestOf(column arrow.Array, now int64) (top *big.Int) {
	earliest := time.Date(2, 1, 1, 0, 0, 0, 0, time.UTC).UnixMicro()
	value := new(big.Int)
	for row := range column.Len() {
		if column.IsNull(row) {
			continue
		}
		isTime := false
		switch column := column.(type) {
		case *array.Int32:
			value.SetInt64(int64(column.Value(row)))
		case *array.Int64:
			value.SetInt64(column.Value(row))
		case *array.Decimal128:
			value.Set(column.Value(row).BigInt())
		case *array.Date32:
			value, isTime = value.SetInt64(min(int64(column.Value(row)), now/microsPerDay+1)*microsPerDay), true
		case *array.Timestamp:
			value, isTime = value.SetInt64(int64(column.Value(row))), true
		}
		if isTime && (value.Int64() > now || value.Int64() < earliest) {
			continue
		}
		if top == nil {
			top = new(big.Int).Set(value)
		} else if value.Cmp(top) > 0 {
			top.Set(value)
		}
	}
	return top
}

// holdBack sets where the next load starts: before all that may still be committed.
func (o *origin) holdBack(ctx context.Context, column schema.Field, last cursor, next *cursor) (err error) {
	var open []string
	var known bool
	if watcher, ok := o.engine.Driver.(database.Watcher); ok {
		open, known, err = watcher.OpenTransactions(ctx)
	}
	if err != nil {
		return err
	}
	back, err := o.lookBack(column, known)
	if err != nil {
		return err
	}
	before := func(value *big.Int) *big.Int {
		if value == nil {
			return nil
		}
		return new(big.Int).Sub(value, big.NewInt(back))
	}
	next.From, next.Open = before(next.Highest), map[string]*big.Int{}
	for _, name := range open {
		hold, held := last.Open[name]
		if strings.HasPrefix(name, database.Renamed) {
			hold = last.From
		} else if !held {
			hold = before(last.Highest)
		}
		next.Open[name] = hold
		if next.From != nil && (hold == nil || hold.Cmp(next.From) < 0) {
			next.From = hold
		}
	}
	if next.From != nil && last.From != nil && next.From.Cmp(last.From) < 0 && o.from.LookBack == nil && o.from.LookBackBy == nil {
		next.From = last.From
	}
	if next.From != nil && column.Type.Kind == schema.Date { // the table may have it as the day's first moment
		next.From = big.NewInt(time.UnixMicro(next.From.Int64()).Truncate(24 * time.Hour).UnixMicro())
	}
	return nil
}

func (o *origin) lookBack(column schema.Field, watched bool) (int64, error) {
	back, by := o.from.LookBack, o.from.LookBackBy
	switch {
	case back != nil && (!isTime(column.Type) && *back != 0 || *back < 0), by != nil && (isTime(column.Type) && *by != 0 || *by < 0):
		return 0, errs.Config("From.LookBack is a duration for a cursor of times, and a number for one of numbers; %s is a %s", errs.Quote(column.Name), column.Type)
	case back != nil:
		return back.Microseconds(), nil
	case by != nil:
		return *by, nil
	case watched:
		return 0, nil
	case isTime(column.Type):
		return defaultLookBack.Microseconds(), nil
	}
	return defaultLookBy, nil
}

func narrow(reader rows.Reader, column schema.Field, from *big.Int, nulls bool) error {
	where, err := beside(column, ">=", from, nulls)
	if where == nil {
		return err
	}
	return reader.(database.Narrower).Only(where)
}

// beside returns the condition for the rows from a value on, or up to it, or nil for all rows. A date is
// among them if any moment of its day is.
func beside(column schema.Field, operator string, bound *big.Int, nulls bool) (*condition.Condition, error) {
	if bound == nil {
		return nil, nil
	}
	value := bound.String()
	switch at := time.UnixMicro(bound.Int64()).UTC(); {
	case isTime(column.Type) && at.Year() < 1:
		return nil, nil
	case column.Type.Kind == schema.Date:
		value = at.Format("'2006-01-02'")
	case isTime(column.Type):
		value = at.Format("'2006-01-02 15:04:05.999999'")
	}
	name := `"` + strings.ReplaceAll(column.Name, `"`, `""`) + `"`
	text := fmt.Sprintf("%s %s %s", name, operator, value)
	if nulls {
		text += " OR " + name + " IS NULL"
	}
	return condition.Parse(text)
}
