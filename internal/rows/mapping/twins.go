package mapping

import (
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

// Twins returns Rules.Twins for a table's columns. One that has t and T_2 was made from an input with t and T.
func Twins(columns schema.Schema) map[string]string {
	twins := map[string]string{}
	var walk func(t schema.Type, prefix string)
	walk = func(t schema.Type, prefix string) {
		first := make(map[string]string, len(t.Fields))
		for _, f := range t.Fields {
			first[fold.Name(f.Name)] = f.Name
		}
		for _, f := range t.Fields {
			if t.Kind == schema.List {
				walk(f.Type, prefix)
				continue
			}
			if stem := Stem(f.Name); stem != "" && first[fold.Name(stem)] != "" && first[fold.Name(stem)] != stem {
				twins[prefix+stem] = f.Name
			}
			if f.Type.Nested() {
				walk(f.Type, prefix+fold.Name(f.Name)+".")
			}
		}
	}
	walk(schema.Type{Fields: columns}, "")
	return twins
}
