// Package read turns files and byte streams into rows: it lists them, tells their formats, undoes
// compression, takes digests, and keeps one set of columns across all of them.
package read

import (
	"github.com/lakeqlgo/lakeql-go/storage"
)

// Settings are input.Options, which describes them.
type Settings struct {
	Format     string
	Delimiter  string
	SkipRows   *int
	NoHeader   bool
	Decimal    string
	DateFormat string
	Null       []string
	Encoding   string
	Sheet      string
	Storage    storage.Config
}
