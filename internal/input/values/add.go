package values

import (
	"cmp"
	"database/sql/driver"
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// add copies one value.
func (c *column) add(v reflect.Value) error {
	for range rows.MaxDepth {
		if !v.IsValid() || isNil(v) {
			c.cells = append(c.cells, int8(null))
			return nil
		}
		if v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
			v = v.Elem()
			continue
		}
		if c.last == nil || c.last.goType != v.Type() {
			c.last = planOf(v.Type())
		}
		if c.last.class != valuer {
			return c.addPlain(v, c.last)
		}
		var err error
		if v, err = valueOf(v); err != nil {
			return err
		}
	}
	return errTooDeep
}

func isNil(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface, reflect.Slice, reflect.Map:
		return v.IsNil()
	}
	return false
}

func valueOf(v reflect.Value) (reflect.Value, error) {
	if nullable(v.Type()) == nil {
		value, err := addressed(v).(driver.Valuer).Value()
		return reflect.ValueOf(value), err
	}
	if v.Field(1).Bool() {
		return v.Field(0), nil
	}
	return reflect.Value{}, nil
}

func (c *column) addPlain(v reflect.Value, p *plan) error {
	switch {
	case p.err != nil:
		return p.err
	case c.depth > rows.MaxDepth+1:
		return errTooDeep
	case p.class == record:
		return c.addStruct(v, p.members)
	case p.class == list:
		return c.addList(v)
	case p.class == pairs && c.asRecord(v.Type()):
		return c.addMapAsRecord(v)
	case p.class == pairs:
		return c.addPairs(v)
	case p.class == marshaler:
		spelled, err := addressed(v).(encoding.TextMarshaler).MarshalText()
		c.addScalar(reflect.ValueOf(string(spelled)), text)
		return err
	}
	c.addScalar(v, p.class)
	return nil
}

// asRecord reports whether a map's keys are the names of fields: where a struct is wanted, and by
// default in a map[string]any, which is how Go holds a JSON object.
func (c *column) asRecord(t reflect.Type) bool {
	return t.Key().Kind() == reflect.String &&
		(c.want.Kind == schema.Struct || c.want.Kind == "" && t.Elem().Kind() == reflect.Interface)
}

func (c *column) end(k class) {
	c.see(k)
	c.cells = append(c.cells, int8(k))
	c.bytes += 4
}

// pad fills a field for the records that lacked it.
func (c *column) pad(n int) {
	for len(c.cells) < n {
		c.cells = append(c.cells, int8(c.absent))
	}
}

func (c *column) addField(name string, stated schema.Type, v reflect.Value) error {
	field, err := c.field(name, stated)
	if err != nil {
		return err
	}
	field.pad(c.records)
	return field.place(field.add(v))
}

func (c *column) endRecord() {
	c.records++
	c.bytes += int64(len(c.fields))
	c.end(record)
}

func (c *column) addStruct(v reflect.Value, members []member) error {
	for i := range members {
		m := &members[i]
		value, err := v.FieldByIndexErr(m.index)
		if err != nil || m.omitZero && value.IsZero() { // the error is a nil embedded pointer
			_, err = c.field(m.name, m.stated)
		} else {
			err = c.addField(m.name, m.stated, value)
		}
		if err != nil {
			return err
		}
	}
	c.endRecord()
	return nil
}

// addMapAsRecord adds the keys that are new in the order of their names, as a map has none.
func (c *column) addMapAsRecord(v reflect.Value) error {
	var fresh []reflect.Value
	key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
	for entries := v.MapRange(); entries.Next(); {
		if key.SetIterKey(entries); c.byName[key.String()] == nil {
			fresh = append(fresh, entries.Key())
			continue
		}
		value.SetIterValue(entries)
		if err := c.addField(key.String(), schema.Type{}, value); err != nil {
			return err
		}
	}
	slices.SortFunc(fresh, compareKeys)
	for _, key := range fresh {
		if err := c.addField(key.String(), schema.Type{}, v.MapIndex(key)); err != nil {
			return err
		}
	}
	c.endRecord()
	return nil
}

func (c *column) addList(v reflect.Value) error {
	elements := c.part(&c.elements, schema.List, 0)
	for i := range v.Len() {
		if err := elements.add(v.Index(i)); err != nil {
			return err
		}
	}
	c.listEnds = append(c.listEnds, int32(len(elements.cells)))
	c.end(list)
	return nil
}

func (c *column) addPairs(v reflect.Value) error {
	keys, values := c.part(&c.keys, schema.Map, 0), c.part(&c.values, schema.Map, 1)
	entries := make([][2]reflect.Value, 0, v.Len())
	for key, value := range v.Seq2() {
		entries = append(entries, [2]reflect.Value{key, value})
	}
	slices.SortFunc(entries, func(a, b [2]reflect.Value) int { return compareKeys(a[0], b[0]) })
	for _, entry := range entries {
		if err := cmp.Or(keys.add(entry[0]), values.add(entry[1])); err != nil {
			return err
		}
		if keys.cells[len(keys.cells)-1] == int8(null) {
			return errors.New("a map's key is nil")
		}
	}
	c.pairEnds = append(c.pairEnds, int32(len(keys.cells)))
	c.end(pairs)
	return nil
}

func compareKeys(a, b reflect.Value) int {
	switch {
	case a.Kind() == reflect.String:
		return cmp.Compare(a.String(), b.String())
	case a.CanInt():
		return cmp.Compare(a.Int(), b.Int())
	}
	return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b))
}
