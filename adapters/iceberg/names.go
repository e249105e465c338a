package iceberg

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/catalog"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
)

// maxName is the length of a name, in bytes, that every catalog holds.
const maxName = 255

// Resolve returns the table that has this name, or else the only one that has it in another case. A
// new table's name is lower-cased, as Trino cannot query any other.
func (l *warehouse) Resolve(ctx context.Context, name driver.Name) (driver.Name, error) {
	name = driver.Name{Schema: cmp.Or(name.Schema, l.config.Schema), Table: name.Table}
	lower := driver.Name{Schema: strings.ToLower(name.Schema), Table: strings.ToLower(name.Table)}
	speller, cased := l.catalog.(catalog.Speller)
	if err := checkName(lower); err != nil || !cased {
		return lower, err
	}
	found, err := speller.Spellings(ctx, name)
	switch {
	case err != nil:
		return lower, err
	case slices.Contains(found, name):
		return name, nil
	case len(found) == 0 || slices.Contains(found, lower):
		return lower, nil
	case len(found) == 1:
		return found[0], nil
	}
	return lower, errs.Hint(errs.Config("%s could mean %s or %s", name, found[0], found[1]), "Spell it as the catalog does.")
}

func checkName(name driver.Name) error {
	for _, part := range []string{name.Schema, name.Table} {
		if part == "." || part == ".." || len(part) > maxName || strings.TrimSpace(part) == "" ||
			strings.ContainsFunc(part, func(r rune) bool { return r == '/' || unicode.IsControl(r) }) {
			return errs.Hint(errs.Config("%s cannot name a table or a schema in an Iceberg catalog", errs.Quote(part)),
				"Choose a name of at most %d bytes, with no slash.", maxName)
		}
	}
	if strings.Contains(name.Schema, ".") {
		return errs.Config("the name of the schema %s has a dot, which Iceberg catalogs take as nesting", errs.Quote(name.Schema))
	}
	return nil
}
