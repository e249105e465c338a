package config

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/lakeqlgo/lakeql-go/cmd/lakeql/internal/units"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
)

type (
	// size is a number of bytes, with or without a unit.
	size int64
	// retries is a count in which the file's 0 becomes the adapter's "never".
	retries int
	// nonZero refuses 0, which the adapter would take for its default.
	nonZero struct{ into any }
)

// decoder fills settings from YAML nodes. Its errors never show a value, which may be a secret.
type decoder struct {
	file string
	// keysOnly skips the values, so that a source that is not used needs none of its variables.
	keysOnly bool
}

// errNoKey is for text that YAML takes for a key, and that may be a value or a piece of one.
var errNoKey = errors.New("expected a known KEY: VALUE, with a space after the colon, and quotes around a value that has a comma")

var plainKey = regexp.MustCompile(`^[\w.-]+$`)

func (d decoder) fail(node *yaml.Node, path string, err error) error {
	return errs.Config("%s:%d: %s: %w", d.file, node.Line, path, err)
}

func (d decoder) mapping(node *yaml.Node, path string) (entries map[string]yaml.Node, err error) {
	if node.Decode(&entries) != nil {
		return nil, d.fail(node, path, errors.New("expected KEY: VALUE lines, with each key once"))
	}
	for key, value := range entries {
		if value.Tag == "!!null" && strings.ContainsAny(key, ":= ") {
			return nil, d.fail(&value, path, errNoKey)
		}
	}
	return entries, nil
}

func (d decoder) decode(node *yaml.Node, path string, into any) error {
	switch into := into.(type) {
	case keys:
		return d.eachEntry(node, path, func(key string, value *yaml.Node) error {
			if into[key] == nil && (value.Tag == "!!null" || !plainKey.MatchString(key)) {
				return d.fail(value, path, errNoKey)
			}
			if into[key] == nil {
				return errs.Hint(d.fail(value, path, fmt.Errorf("unknown key %s", errs.Quote(key))),
					"The keys here are %s.", strings.Join(slices.Sorted(maps.Keys(into)), ", "))
			}
			return d.decode(value, path+"."+key, into[key])
		})
	case *map[string]string:
		*into = map[string]string{}
		return d.eachEntry(node, path, func(key string, value *yaml.Node) error {
			var text string
			err := d.decode(value, path+"."+key, &text)
			(*into)[key] = text
			return err
		})
	case *map[string]yaml.Node:
		var err error
		*into, err = d.mapping(node, path)
		return err
	}
	if d.keysOnly {
		return nil
	}
	if err := setScalar(node, into); err != nil {
		return d.fail(node, path, err)
	}
	return nil
}

func (d decoder) eachEntry(node *yaml.Node, path string, visit func(key string, value *yaml.Node) error) error {
	entries, err := d.mapping(node, path)
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		if err == nil {
			err = visit(key, new(entries[key]))
		}
	}
	return err
}

func setScalar(node *yaml.Node, into any) error {
	var text string
	if node.Decode(&text) != nil {
		return errors.New("expected a single value")
	}
	text, err := expand(text)
	if err != nil || text == "" {
		return err
	}
	switch into := into.(type) {
	case *string:
		*into = text
	case *time.Duration:
		*into, err = units.Duration(text)
	case *size:
		*(*int64)(into), err = units.Size(text)
	case *bool:
		if *into, err = strconv.ParseBool(text); err != nil {
			err = errors.New("expected true or false")
		}
	case **bool:
		*into = new(bool)
		err = setScalar(node, *into)
	case *int:
		if *into, err = strconv.Atoi(text); err != nil || *into < 0 {
			err = errors.New("expected a whole number")
		}
	case nonZero:
		if err = setScalar(node, into.into); err == nil && reflect.ValueOf(into.into).Elem().IsZero() {
			err = errors.New("expected more than 0")
		}
	case *retries:
		if err = setScalar(node, (*int)(into)); *into == 0 {
			*into = -1
		}
	}
	return err
}

var variable = regexp.MustCompile(`\$?\$\{([A-Za-z_][A-Za-z0-9_]*)(:-[^}]*)?\}`)

// expand replaces ${NAME} and ${NAME:-DEFAULT} in a value that is already parsed, so that nothing in
// a variable can change the file's structure. $${NAME} stands for the text ${NAME}.
func expand(text string) (expanded string, err error) {
	expanded = variable.ReplaceAllStringFunc(text, func(use string) string {
		if strings.HasPrefix(use, "$$") {
			return use[1:]
		}
		parts := variable.FindStringSubmatch(use)
		value, set := os.LookupEnv(parts[1])
		if fallback, ok := strings.CutPrefix(parts[2], ":-"); ok && value == "" {
			return fallback
		}
		if !set {
			err = fmt.Errorf("the variable %s is not set", parts[1])
		}
		return value
	})
	return expanded, err
}
