// Package shaping stands between an input and a load's checks. It has the input name and leave out columns,
// adds the constant ones, and drops the rows that do not meet a condition.
package shaping

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/rows/mapping"
	"github.com/lakeqlgo/lakeql-go/internal/value/condition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Config says how an input is shaped. Any part may be zero.
type Config struct {
	// Rules.Keep names the columns that Read's target may have although they are left out.
	Rules      mapping.Rules
	Set        map[string]string
	FileColumn string
	// Where drops the other rows. One that meets Deletes may have only its key, and then stays.
	Where, Deletes *condition.Condition

	// Watch sees each shaped batch, on any goroutine, and reports whether it is to go on.
	Watch func(batch rows.Batch) bool
	// Finish has the last word on a Read that has reached the input's end.
	Finish func(input Input) error
}

// Input is what a Read has found out about the input.
type Input struct {
	// Columns includes the constant ones, and those that are only read for a condition.
	Columns schema.Schema
	Mapping *mapping.Map
	Notice  func(text string)
}

// Source returns a shaped input.
func Source(inner rows.Source, config Config) rows.Source { return source{inner, config} }

type source struct {
	inner  rows.Source
	config Config
}

// Stat implements [rows.Source].
func (s source) Stat(ctx context.Context) (rows.Stat, error) {
	stat, err := s.inner.Stat(ctx)
	m := mapping.New(s.config.Rules)
	key, _ := m.Names(stat.Key) // two of one name are refused when the input is opened
	if len(key) < len(stat.Key) {
		key = nil
	}
	cursor, loaded := m.Field(stat.Cursor)
	if !loaded {
		cursor = ""
	}
	stat.Key, stat.Cursor = key, cursor
	return stat, err
}

// Open implements [rows.Source].
func (s source) Open(ctx context.Context, options rows.Options) (rows.Reader, error) {
	rules := s.config.Rules
	r := &reader{config: s.config, omissions: mapping.New(mapping.Rules{Select: rules.Select, Exclude: rules.Exclude})}
	if s.config.Where != nil {
		rules.Keep = slices.Concat(rules.Keep, s.config.Where.Columns())
	}
	options.Mapping = mapping.New(rules)
	r.options, r.kept = options, rules.Keep
	rules.Keep = nil
	r.strict = mapping.New(rules)
	if err := r.planConstants(); err != nil {
		return nil, err
	}
	var err error
	r.Reader, err = s.inner.Open(ctx, options)
	if err != nil {
		return nil, err
	}
	if err := r.checkConstants(); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	if narrower, ok := r.Reader.(interface{ Narrow(*condition.Condition) }); ok && s.config.plainWhere() {
		narrower.Narrow(s.config.Where)
	}
	return r.withInterfaces(), nil
}

// plainWhere reports whether there is a condition, and the input would understand it in the same way.
func (c Config) plainWhere() bool {
	if c.Where == nil || c.Deletes != nil || c.Rules.SnakeCase || len(c.Rules.Twins) > 0 {
		return false
	}
	changed := []string{c.FileColumn}
	for from, to := range c.Rules.Renames {
		changed = append(changed, from, to)
	}
	for _, names := range []map[string]string{c.Set, c.Rules.Units} {
		for name := range names {
			changed = append(changed, name)
		}
	}
	return !slices.ContainsFunc(changed, func(path string) bool {
		column, _, _ := strings.Cut(path, ".")
		return named(c.Where.Columns(), path) || named(c.Where.Columns(), column)
	})
}

func named(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return schema.SameName(other, name) })
}
