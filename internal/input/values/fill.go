package values

import (
	"database/sql"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Filler sets a Go value, which is zero, to that of a row. It fails where the value would change, and
// keeps none of the column's memory.
type Filler func(v reflect.Value, row int) error

// ColumnsOf returns the columns that a record type stands for, or none if it is a map.
func ColumnsOf(t reflect.Type) (names []string, err error) {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	p := planOf(t)
	if p.class != record && p.class != pairs {
		return nil, fmt.Errorf("a row cannot be read into Go's %s, which is no struct or map", t)
	}
	for _, m := range p.members {
		names = append(names, m.name)
	}
	return names, p.err
}

// NewFiller is the way back from the rows of a batch to records. With partial, a field may lack a column.
func NewFiller(t reflect.Type, batch arrow.RecordBatch, partial bool) (Filler, error) {
	rows := array.RecordToStructArray(batch)
	if t.Kind() == reflect.Struct {
		return fillStruct(planOf(t), rows, partial)
	}
	if t.Kind() != reflect.Pointer {
		return fillerOf(t, rows, false)
	}
	inner, err := NewFiller(t.Elem(), batch, partial)
	return fillPointer(inner), err
}

var errNull = errors.New("it is null; use a pointer, a sql.Null or the tag omitzero")

func fillerOf(t reflect.Type, column arrow.Array, omitZero bool) (Filler, error) {
	p := planOf(t)
	_, scans := reflect.New(t).Interface().(sql.Scanner)
	present, err := fillPresent(p, column)
	if scans && (p.class == valuer || err != nil) {
		return func(v reflect.Value, row int) error {
			return v.Addr().Interface().(sql.Scanner).Scan(sqlValue(column, row))
		}, nil
	}
	takesNull := omitZero || slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Interface, reflect.Slice, reflect.Map}, t.Kind())
	return func(v reflect.Value, row int) error {
		switch {
		case column.IsValid(row):
			return present(v, row)
		case takesNull:
			return nil
		}
		return errNull
	}, err
}

func fillPointer(inner Filler) Filler {
	return func(v reflect.Value, row int) error {
		v.Set(reflect.New(v.Type().Elem()))
		return inner(v.Elem(), row)
	}
}

// fillPresent returns the filler of the values that are not null.
func fillPresent(p *plan, column arrow.Array) (Filler, error) {
	t := p.goType
	fields, isStruct := column.(*array.Struct)
	entries, isMap := column.(*array.Map)
	items, isList := column.(*array.List)
	switch {
	case p.class == pointer && t.Elem() != t:
		inner, err := fillerOf(t.Elem(), column, false)
		return fillPointer(inner), err
	case p.class == dynamic && t.NumMethod() == 0:
		own := goTypeOf(column.DataType())
		inner, err := fillerOf(own, column, false)
		return func(v reflect.Value, row int) error {
			value := reflect.New(own).Elem()
			err := inner(value, row)
			v.Set(value)
			return err
		}, err
	case p.class == record && isStruct:
		return fillStruct(p, fields, false)
	case p.class == pairs && isStruct && t.Key().Kind() == reflect.String:
		return fillNames(t, fields)
	case p.class == pairs && isMap:
		return fillMap(t, entries)
	case p.class == list && isList:
		return fillList(t, items)
	}
	if fill := fillScalar(p, column); fill != nil {
		return fill, nil
	}
	return nil, fmt.Errorf("its values cannot be read into Go's %s", t)
}

func fillStruct(p *plan, column *array.Struct, partial bool) (Filler, error) {
	stored := column.DataType().(*arrow.StructType).Fields()
	fillers := make([]Filler, len(p.members))
	for i, m := range p.members {
		at := slices.IndexFunc(stored, func(f arrow.Field) bool { return schema.SameName(f.Name, m.name) })
		if at < 0 && partial {
			continue
		}
		if at < 0 {
			return nil, fmt.Errorf("there is no column %s for %s; name another in its tag, or leave it out with `lakeql:\"-\"`", errs.Quote(m.name), p.goType)
		}
		var err error
		fillers[i], err = fillerOf(m.goType, column.Field(at), m.omitZero)
		if err != nil {
			return nil, inColumn(m.name, err)
		}
	}
	return func(v reflect.Value, row int) error {
		for i, fill := range fillers {
			if fill == nil {
				continue
			}
			field, err := fieldOf(v, p.members[i].index)
			if err == nil {
				err = fill(field, row)
			}
			if err != nil {
				return inColumn(p.members[i].name, err)
			}
		}
		return nil
	}, p.err
}

func inColumn(name string, err error) error {
	return fmt.Errorf("column %s: %w", errs.Quote(name), err)
}

// fieldOf makes the embedded structs on the way to a field.
func fieldOf(v reflect.Value, index []int) (reflect.Value, error) {
	for _, i := range index {
		if v.Kind() == reflect.Pointer && v.IsNil() {
			if !v.CanSet() {
				return v, fmt.Errorf("it is in an embedded %s, which is not exported", v.Type())
			}
			v.Set(reflect.New(v.Type().Elem()))
		}
		v = reflect.Indirect(v).Field(i)
	}
	return v, nil
}

func fillNames(t reflect.Type, column *array.Struct) (Filler, error) {
	stored, fillers := column.DataType().(*arrow.StructType).Fields(), make([]Filler, column.NumField())
	for i, f := range stored {
		var err error
		fillers[i], err = fillerOf(t.Elem(), column.Field(i), false)
		if err != nil {
			return nil, inColumn(f.Name, err)
		}
	}
	return func(v reflect.Value, row int) error {
		v.Set(reflect.MakeMapWithSize(t, len(stored)))
		for i, f := range stored {
			value := reflect.New(t.Elem()).Elem()
			if err := fillers[i](value, row); err != nil {
				return inColumn(f.Name, err)
			}
			v.SetMapIndex(reflect.ValueOf(f.Name).Convert(t.Key()), value)
		}
		return nil
	}, nil
}

func fillMap(t reflect.Type, column *array.Map) (Filler, error) {
	fillKey, keyErr := fillerOf(t.Key(), column.Keys(), false)
	fillValue, valueErr := fillerOf(t.Elem(), column.Items(), false)
	return func(v reflect.Value, row int) error {
		start, end := column.ValueOffsets(row)
		v.Set(reflect.MakeMapWithSize(t, int(end-start)))
		for i := int(start); i < int(end); i++ {
			key, value := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
			if err := errors.Join(fillKey(key, i), fillValue(value, i)); err != nil {
				return err
			}
			if !key.Comparable() || v.MapIndex(key).IsValid() {
				return fmt.Errorf("its keys do not fit Go's %s", t)
			}
			v.SetMapIndex(key, value)
		}
		return nil
	}, errors.Join(keyErr, valueErr)
}

func fillList(t reflect.Type, column *array.List) (Filler, error) {
	fillItem, err := fillerOf(t.Elem(), column.ListValues(), false)
	return func(v reflect.Value, row int) error {
		start, end := column.ValueOffsets(row)
		count := int(end - start)
		if t.Kind() == reflect.Slice {
			v.Set(reflect.MakeSlice(t, count, count))
		}
		if v.Len() != count {
			return fmt.Errorf("its %d elements do not fit Go's %s", count, t)
		}
		for i := range count {
			if err := fillItem(v.Index(i), int(start)+i); err != nil {
				return err
			}
		}
		return nil
	}, err
}
