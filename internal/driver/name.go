package driver

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
)

// Name is a table's name. Catalog and Schema are empty until a destination resolves it.
type Name struct{ Catalog, Schema, Table string }

var namePart = regexp.MustCompile(`^(?:"((?:[^"]|"")+)"|([^."][^.]*))(\.|$)`)

// ParseName reads [[CATALOG.]SCHEMA.]NAME, in which a part may be in double quotes.
func ParseName(text string) (Name, error) {
	if !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
		return Name{}, errs.Config("table name %q holds a character that is not text", text)
	}
	parts := []string{"", ""}
	for rest, more := text, true; more; {
		match := namePart.FindStringSubmatch(rest)
		if match == nil || len(parts) == 5 {
			return Name{}, errs.Hint(errs.Config("%q is not a table name", text),
				"Write NAME or SCHEMA.NAME, with double quotes around a part that holds a dot.")
		}
		parts = append(parts, strings.ReplaceAll(match[1], `""`, `"`)+match[2])
		rest, more = rest[len(match[0]):], match[3] != ""
	}
	parts = parts[len(parts)-3:]
	return Name{Catalog: parts[0], Schema: parts[1], Table: parts[2]}, nil
}

// String spells the name as ParseName reads it.
func (n Name) String() string {
	var parts []string
	for _, part := range []string{n.Catalog, n.Schema, n.Table} {
		if strings.ContainsAny(part, `."`) {
			part = `"` + strings.ReplaceAll(part, `"`, `""`) + `"`
		}
		if part != "" {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, ".")
}

// The names of lakeql's own tables. Listings hide all that start with Reserved.
const (
	Reserved      = "_lakeql_"
	PendingPrefix = Reserved + "pending_"
)

// CheckUnreserved refuses a name that lakeql keeps for its own tables.
func CheckUnreserved(name Name) error {
	if strings.HasPrefix(strings.ToLower(name.Table), Reserved) {
		return errs.Config("table name %s starts with %s, which marks lakeql's own tables", errs.Quote(name.Table), Reserved)
	}
	return nil
}
