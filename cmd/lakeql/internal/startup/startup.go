// Package startup spares each command a tenth of a second. iceberg-go parses all of Substrait's function
// definitions while the program starts, for the filters of its own scans, which lakeql never runs.
// There is no setting for that, so this package puts an empty collection in their place. Go initialises
// it first, as it has fewer imports. Only the command may do this: a library's user may scan with iceberg-go.
package startup

import (
	"strings"
	_ "unsafe" // for go:linkname

	"github.com/substrait-io/substrait-go/v8/extensions"
)

//go:linkname defaultCollection github.com/substrait-io/substrait-go/v8/extensions.getDefaultCollectionOnce
var defaultCollection func() (*extensions.Collection, error)

func init() {
	empty := new(extensions.Collection)
	err := empty.Load("lakeql", strings.NewReader("urn: extension:lakeql:none"))
	defaultCollection = func() (*extensions.Collection, error) { return empty, err }
}
