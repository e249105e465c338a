package mapping

import (
	"net/url"
	"regexp"

	"github.com/lakeqlgo/lakeql-go/internal/base/fold"
	"github.com/lakeqlgo/lakeql-go/schema"
)

var repeat = regexp.MustCompile(`^(.+)_[2-9]$`)

// Stem returns the T of a name such as T_2, which the second of two namesakes gets, or else "".
func Stem(name string) string {
	if parts := repeat.FindStringSubmatch(name); parts != nil {
		return parts[1]
	}
	return ""
}

// Twins returns Rules.Twins for a table's columns, given its [rows.Conventions.Twins].
func Twins(columns schema.Schema, remembered string) map[string]string {
	made, _ := url.ParseQuery(remembered) // what does not parse counts as not set
	if len(made) == 0 {
		return nil
	}
	twins := map[string]string{}
	var walk func(t schema.Type, prefix string)
	walk = func(t schema.Type, prefix string) {
		for _, f := range t.Fields {
			if t.Kind == schema.List {
				walk(f.Type, prefix)
				continue
			}
			for name := range made {
				if fold.Same(name, f.Name) && t.Fields.Index(Stem(name)) >= 0 {
					twins[prefix+Stem(name)] = f.Name
				}
			}
			if f.Type.Nested() {
				walk(f.Type, prefix+fold.Name(f.Name)+".")
			}
		}
	}
	walk(schema.Type{Fields: columns}, "")
	return twins
}
