package catalog

import (
	"regexp"
	"slices"
	"strings"

	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/dialect"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Trino creates a table with any of these names, and can then neither read nor drop it.
var (
	hiddenColumns     = []string{"$path", "$file_modified_time", "$file_size", "$bucket", "$partition", "$row_id"}
	unsafeInHive      = regexp.MustCompile(`^\.|[/\\\x{10000}-\x{10FFFF}]`)
	unsafeInHiveField = regexp.MustCompile(`[^\pL\p{Nd}_.$ ]|[\x{10000}-\x{10FFFF}]`)
)

const renameOrIceberg = "Rename it, or load it into an Iceberg table."

// Check refuses a change that would give a table names which the connector rules out.
func (c Catalog) Check(change driver.Change) error {
	if !change.NewSchema {
		return nil
	}
	for _, f := range change.Schema {
		switch {
		case slices.Contains(hiddenColumns, dialect.Fold(f.Name)):
			return errs.Hint(errs.Validation("column %s has the name of one of Trino's hidden columns", errs.Quote(f.Name)), "Rename it.")
		case c.Kind != Hive:
		case strings.Contains(f.Name, ",") || f.Name != strings.TrimSpace(f.Name):
			return errs.Hint(errs.Validation("column %s: a Hive column's name cannot hold a comma, or start or end with a space", errs.Quote(f.Name)), renameOrIceberg)
		default:
			if err := checkHiveFields(f.Name, f.Type); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkHiveFields(path string, t schema.Type) error {
	for _, f := range t.Fields {
		if unsafeInHiveField.MatchString(f.Name) {
			return errs.Hint(errs.Validation("field %s of %s: in Hive, a nested field's name has only letters, digits, spaces, _, . and $",
				errs.Quote(f.Name), errs.Quote(path)), renameOrIceberg)
		}
		if err := checkHiveFields(path+"."+f.Name, f.Type); err != nil {
			return err
		}
	}
	return nil
}
