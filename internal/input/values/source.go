package values

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"reflect"

	"github.com/lakeqlgo/lakeql-go/internal/input/records"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Slice returns the source of records in memory.
func Slice[T any](all []T) rows.Source { return slice[T]{all: all} }

// Seq returns the source of records that can be read once.
func Seq[T any](all iter.Seq2[T, error]) rows.Source {
	return &onceSource{feed: &sequence[T]{all: all}}
}

// Check reports whether T is a type of record.
func Check[T any]() error {
	_, _, err := newRoot(slice[T]{}, nil, rows.Options{})
	return err
}

type onceSource struct{ feed feed }

func (*onceSource) Stat(context.Context) (rows.Stat, error) {
	return rows.Stat{Bytes: -1, Values: true}, nil
}

func (s *onceSource) Open(ctx context.Context, options rows.Options) (rows.Reader, error) {
	return open(ctx, s.feed, false, options)
}

// typed is the part of a feed that goes by the type of its records.
type typed[T any] struct{}

func (typed[T]) declare(root *column, _ func(string)) (bool, error) {
	t := reflect.TypeFor[T]()
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() != reflect.Interface && !isRecord(t) {
		return false, notARecord(t)
	}
	if t.Kind() == reflect.Struct {
		return root.declareMembers(recordPlan(t))
	}
	return true, nil
}

func (typed[T]) add(root *column, value *T) error {
	v := reflect.ValueOf(value).Elem()
	for range 2 { // an interface, with a pointer in it
		if v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
			v = v.Elem()
		}
	}
	switch {
	case !v.IsValid():
		return errors.New("the record is nil")
	case !isRecord(v.Type()):
		return notARecord(v.Type())
	case v.Kind() == reflect.Map:
		return root.addMapAsRecord(v)
	}
	if root.last == nil || root.last.goType != v.Type() {
		root.last = recordPlan(v.Type())
	}
	return root.addPlain(v, root.last)
}

// recordPlan takes a struct by its fields, even if it has a method, perhaps of an embedded field,
// that would make one value of it.
func recordPlan(t reflect.Type) *plan {
	p := *planOf(t)
	if p.class != record {
		p.class = record
		p.members, p.err = membersOf(t)
	}
	return &p
}

func isRecord(t reflect.Type) bool {
	return t.Kind() == reflect.Struct || t.Kind() == reflect.Map && t.Key().Kind() == reflect.String
}

func notARecord(t reflect.Type) error {
	return fmt.Errorf("a record must be a struct or a map with string keys, and %s is neither", t)
}

type slice[T any] struct {
	typed[T]
	all []T
}

// Stat estimates the size from the first records.
func (s slice[T]) Stat(context.Context) (rows.Stat, error) {
	root, n := &column{gathering: &gathering{}, want: schema.Type{Kind: schema.Struct}}, 0
	for n < min(len(s.all), 100) && root.bytes < sampleBytes && s.add(root, &s.all[n]) == nil {
		n++
	}
	return rows.Stat{Bytes: root.bytes / int64(max(n, 1)) * int64(len(s.all)), Repeatable: true, Values: true}, nil
}

func (s slice[T]) Open(ctx context.Context, options rows.Options) (rows.Reader, error) {
	return open(ctx, s, true, options)
}

func (s slice[T]) start(root *column) (*pass, error) {
	read := 0
	return &pass{root: root, stop: func() {}, next: func() error {
		if read == len(s.all) {
			return io.EOF
		}
		read++
		return s.add(root, &s.all[read-1])
	}}, nil
}

type sequence[T any] struct {
	typed[T]
	all  iter.Seq2[T, error]
	once records.Once
}

func (s *sequence[T]) start(root *column) (*pass, error) {
	if err := s.once.Use(); err != nil {
		return nil, err
	}
	next, stop := iter.Pull2(s.all)
	var value T
	return &pass{root: root, stop: stop, next: func() (err error) {
		var ok bool
		switch value, err, ok = next(); {
		case !ok:
			return io.EOF
		case err != nil:
			return feedError{err}
		}
		return s.add(root, &value)
	}}, nil
}
