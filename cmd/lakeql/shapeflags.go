package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/pflag"
)

func (o *loadFlags) shapeFlags(f *pflag.FlagSet) {
	l := &o.load
	f.StringSliceVar(&l.Select, "select", nil, "load only these `COLUMNS` and nested fields")
	f.StringSliceVar(&l.Exclude, "exclude", nil, "leave out these `COLUMNS` and nested fields")
	renameFlag(f, &l.Renames, "load a column under another name, as `OLD=NEW`; the table remembers it")
	f.BoolVar(&l.SnakeCase, "snake-case", false, "give columns names such as campaign_id; the table remembers it")
	pairFlag(f, &l.Set, "set", "add a column with a constant, as `COLUMN=VALUE`; may be repeated")
	f.StringVar(&l.FileColumn, "file-column", "", "add a column of this `NAME` with the name of each row's file")
	pairFlag(f, &l.Units, "unit", "read numbers such as $5 or 8%, as `COLUMN=SYMBOL`; the table remembers it")
	f.BoolVar(&l.Evolve, "evolve", false, "let the table follow the input: add new columns, and widen types")
	value(f, &l.Where, "where", "load only the rows that meet this `CONDITION`", filled)
}

// filled refuses an empty text, as a variable that is not set gives.
func filled(text string) (string, error) {
	if strings.TrimSpace(text) == "" {
		return "", errors.New("it is empty")
	}
	return text, nil
}

func renameFlag(f *pflag.FlagSet, into *map[string]string, usage string) {
	f.Func("rename", usage, func(text string) error { return parseRenames(text, made(into)) })
}

// pairFlag adds a flag that takes one NAME=VALUE each time. A name that holds "=" goes in double quotes.
func pairFlag(f *pflag.FlagSet, into *map[string]string, flag, usage string) {
	f.Func(flag, usage, func(text string) error {
		at := strings.Index(text, "=")
		if quoted := strings.Index(text, `"=`); strings.HasPrefix(text, `"`) && quoted > 0 {
			at = quoted + 1
		}
		if at < 1 {
			return errors.New("expected a name, = and a value")
		}
		name := unquote(strings.TrimSpace(text[:at]))
		if _, ok := made(into)[name]; ok {
			return fmt.Errorf("%q is given twice", name)
		}
		(*into)[name] = text[at+1:]
		return nil
	})
}

// made returns a map that stays nil until its flag is given.
func made(m *map[string]string) map[string]string {
	if *m == nil {
		*m = map[string]string{}
	}
	return *m
}
