package main

import (
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lakeqlgo/lakeql-go/cmd/lakeql/internal/units"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// value adds a flag whose text parse reads.
func value[T any](flags *pflag.FlagSet, into *T, name, usage string, parse func(string) (T, error)) {
	flags.Func(name, usage, func(text string) (err error) {
		*into, err = parse(text)
		return err
	})
}

// choice adds a flag that takes one of a few words, which the shell can complete.
func choice[T ~string](cmd *cobra.Command, flags *pflag.FlagSet, into *T, name, usage string, choices ...T) {
	words := make([]string, len(choices))
	for i, word := range choices {
		words[i] = string(word)
	}
	value(flags, into, name, usage, func(text string) (T, error) {
		if !slices.Contains(words, text) {
			return "", fmt.Errorf("expected one of %s", strings.Join(words, ", "))
		}
		return T(text), nil
	})
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)))
}

// optional makes a parser for a field in which nil means that the flag was not given.
func optional[T any](parse func(string) (T, error)) func(string) (*T, error) {
	return func(text string) (*T, error) {
		parsed, err := parse(text)
		return &parsed, err
	}
}

// positive makes a parser refuse zero, which its field would take for "not given".
func positive[T ~int | ~int64](parse func(string) (T, error)) func(string) (T, error) {
	return func(text string) (T, error) {
		parsed, err := parse(text)
		if err == nil && parsed == 0 {
			err = errors.New("it must be more than zero")
		}
		return parsed, err
	}
}

func parseCount[T ~int | ~int64](text string) (T, error) {
	count, err := strconv.ParseInt(text, 10, 64)
	if err != nil || count < 0 {
		return 0, errors.New("expected a whole number")
	}
	return T(count), nil
}

func parseMemory(text string) (int64, error) {
	size, err := units.Size(text)
	if err == nil && size < 64<<20 {
		err = errors.New("it must be at least 64MiB")
	}
	return size, err
}

func parsePercent(text string) (float64, error) {
	percent, err := strconv.ParseFloat(strings.TrimSuffix(text, "%"), 64)
	if err == nil && percent >= 0 && percent <= 100 {
		return percent, nil
	}
	return 0, errors.New("expected a percentage from 0 to 100")
}

// parseRange reads MIN..MAX, in which either may be left out, or one exact number.
func parseRange(text string) (least, most *int64, err error) {
	from, to, isRange := strings.Cut(text, "..")
	if !isRange {
		to = from
	}
	if from != "" {
		least, err = optional(parseCount[int64])(from)
	}
	if to != "" && err == nil {
		most, err = optional(parseCount[int64])(to)
	}
	if err != nil || least == nil && most == nil || least != nil && most != nil && *least > *most {
		return nil, nil, errors.New("expected MIN..MAX, MIN.. or ..MAX, with MIN no more than MAX")
	}
	return least, most, nil
}

func parseSnapshot(text string) (int64, error) {
	id, err := strconv.ParseInt(text, 10, 64)
	if err != nil || id == 0 {
		return 0, errors.New("expected a snapshot id, as `lakeql history` shows")
	}
	return id, nil
}

// parseAsOf reads a snapshot id or a time, which is in UTC unless it has an offset.
func parseAsOf(text string, scan *lakeql.Scan) (err error) {
	if scan.Snapshot, err = parseSnapshot(text); err == nil {
		return nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if scan.AsOf, err = time.Parse(layout, strings.Replace(text, " ", "T", 1)); err == nil {
			return nil
		}
	}
	return errors.New("expected a snapshot id, or a time such as 2025-01-16T08:00:00Z")
}

// typeFlag adds --type, which may be repeated and may list several columns.
func typeFlag(flags *pflag.FlagSet, into *map[string]schema.Type, usage string) {
	*into = map[string]schema.Type{}
	flags.Func("type", usage, func(text string) error { return parseTypes(text, *into) })
}

// parseTypes reads COLUMN=TYPE,... Both names and types may hold commas, so an entry ends at the
// first comma before which it is complete.
func parseTypes(text string, types map[string]schema.Type) (err error) {
	entry := ""
	for piece := range strings.SplitSeq(text, ",") {
		entry += piece
		at := strings.LastIndex(entry, "=")
		var parsed schema.Type
		if at < 1 {
			err = errors.New("expected COLUMN=TYPE")
		} else if parsed, err = schema.ParseType(entry[at+1:]); err == nil {
			name := unquote(strings.TrimSpace(entry[:at]))
			if earlier, ok := types[name]; ok && !earlier.Equal(parsed) {
				return fmt.Errorf("column %q is given two types", name)
			}
			types[name], entry = parsed, ""
			continue
		} else if !unclosed(entry[at:]) {
			return err
		}
		entry += ","
	}
	return err
}

// parseRenames reads OLD=NEW,... A name that holds "=" goes in double quotes.
func parseRenames(text string, renames map[string]string) error {
	entries := strings.Split(text, ",")
	if slices.ContainsFunc(entries, func(entry string) bool { return !strings.Contains(entry, "=") }) {
		entries = []string{text} // The commas are part of a name.
	}
	for _, entry := range entries {
		reader := csv.NewReader(strings.NewReader(entry))
		reader.Comma, reader.LazyQuotes, reader.TrimLeadingSpace = '=', true, true
		names, err := reader.Read()
		if err != nil || len(names) != 2 || names[0] == "" || names[1] == "" {
			return errors.New("expected OLD=NEW")
		}
		if _, ok := renames[names[0]]; ok {
			return fmt.Errorf("column %q is renamed twice", names[0])
		}
		renames[names[0]] = names[1]
	}
	return nil
}

func unquote(name string) string {
	if len(name) > 2 && name[0] == '"' && name[len(name)-1] == '"' {
		return strings.ReplaceAll(name[1:len(name)-1], `""`, `"`)
	}
	return name
}

// unclosed reports whether a type's text ends inside brackets.
func unclosed(text string) bool {
	return strings.Count(text, "(")+strings.Count(text, "<") > strings.Count(text, ")")+strings.Count(text, ">")
}
