package engine

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/lakeqlgo/lakeql-go/internal/base/fold"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

const (
	digestVersion  = "v1:"
	variantVersion = 1
)

const skipsRows = "on-bad-row"

// variant is the one place that says which options change a load's rows. A new option adds nothing
// while it has its default, so that stored ids keep matching. One that can only refuse a load, or that
// loses nothing, as Load.NewColumns add, does not belong here.
func (r request) variant(input rows.Stat, table driver.State) driver.Variant {
	selection, reading := r.shapeIdentity()
	selection = append(selection, r.mergeIdentity()...)
	v := driver.Variant{Version: variantVersion, Selection: hashOf(append(selection, input.Selection)...)}
	reading = append(reading, input.Reading)
	for _, f := range r.declared() {
		reading = append(reading, fmt.Sprintf("type %q %s", fold.Name(f.Name), f.Type))
	}
	for _, name := range r.AutoFill {
		reading = append(reading, fmt.Sprintf("auto-fill %q", fold.Name(name)))
	}
	if r.LoadedAt {
		reading = append(reading, "loaded-at")
	}
	if r.ResetSchema {
		reading = append(reading, "reset-schema")
	}
	for _, spelling := range r.spellings(table) {
		v.Alike = append(v.Alike, hashOf(slices.Concat(reading, spelling)...))
	}
	v.Reading = v.Alike[0]

	if r.keyed() && len(r.Key) > 0 {
		v.Key = keyHash(r.Key)
	} else if r.keyed() {
		v.Key = keyHash(table.Checkpoint.Key)
	}

	if r.NewColumns == lakeql.Ignore {
		v.Lenient = append(v.Lenient, "new-columns")
	}
	if r.TruncateTimestamps {
		v.Lenient = append(v.Lenient, "truncate-timestamps")
	}
	if r.OnBadRow == lakeql.Skip {
		v.Lenient = append(v.Lenient, skipsRows+hashOf(r.rules()...))
	}
	return v
}

// rules spells what decides on a bad row, beside a column's type.
func (r request) rules() (rules []string) {
	for _, v := range r.Validations {
		rules = append(rules, fmt.Sprintf("validate %q %s %q %q", fold.Name(v.Field), v.Rule, v.Value, v.Pattern))
	}
	if r.Evolve {
		rules = append(rules, "evolve")
	}
	for _, name := range r.ReadOnlyFields {
		rules = append(rules, fmt.Sprintf("read-only %q", fold.Name(name)))
	}
	for _, f := range r.Columns {
		if f.Required {
			rules = append(rules, fmt.Sprintf("required %q", fold.Name(f.Name)))
		}
	}
	return rules
}

// storedVariant returns the variant as a commit record keeps it, of a load that has rejected so many rows.
func storedVariant(v driver.Variant, rejected int64) *driver.Variant {
	v.Lenient = slices.DeleteFunc(slices.Clone(v.Lenient), func(option string) bool {
		return rejected == 0 && strings.HasPrefix(option, skipsRows)
	})
	v.Alike = nil
	return &v
}

// readsAs reports whether a load of the same records gives the rows that an earlier one gave.
func readsAs(v, earlier driver.Variant) bool {
	lacks := func(option string) bool { return !slices.Contains(v.Lenient, option) }
	return (v.Reading == earlier.Reading || slices.Contains(v.Alike, earlier.Reading)) && !slices.ContainsFunc(earlier.Lenient, lacks)
}

func skips(v driver.Variant) bool {
	return slices.ContainsFunc(v.Lenient, func(option string) bool { return strings.HasPrefix(option, skipsRows) })
}

// plain reports whether the input is selected and read with the default settings.
func plain(v driver.Variant) bool { return v.Selection == "" && v.Reading == "" && len(v.Lenient) == 0 }

func keyHash(key []string) string {
	var folded []string
	for _, name := range key {
		folded = append(folded, fold.Name(name))
	}
	return hashOf(folded...)
}

// hashOf hashes the parts that are not empty, in any order. With none it returns "".
func hashOf(parts ...string) string {
	parts = slices.DeleteFunc(slices.Sorted(slices.Values(parts)), func(part string) bool { return part == "" })
	if len(parts) == 0 {
		return ""
	}
	return digestOf(parts...)
}

func digestOf(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return digestVersion + hex.EncodeToString(sum[:16])
}
