// Package startup holds the garbage collector back while the program's other packages initialise.
// One of iceberg-go's parses 30 MB worth of YAML then, and collecting along the way adds a third to
// the time that a small load takes. With so few imports, this package is initialised before it.
package startup

import "runtime/debug"

var gcPercent = debug.SetGCPercent(-1)

// Done lets the collector run again.
func Done() { debug.SetGCPercent(gcPercent) }
