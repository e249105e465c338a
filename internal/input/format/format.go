// Package format is the seam between the reader of many files and the formats whose files state
// their own types.
package format

import (
	"context"

	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/schema"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// Open opens one file, which messages call name. The caller closes object, takes the digest and
// reports progress. A file that is broken or cut off is a validation error that names it.
type Open func(ctx context.Context, name string, object storage.Object, options rows.Options) (File, error)

// File is an open file. It is read at most once: each pass over an input opens its files anew. If it is
// an [io.Closer], the caller closes it.
type File interface {
	// Columns returns the file's own columns and types, with unique names, whatever Options.Known says.
	// The null type has no kind, so that it can take that of other files.
	Columns() schema.Schema
	// Durations returns the unit of each column or nested field that counts a duration, by its dotted path.
	Durations() map[string]string
	// Decoders starts the pass, and returns what makes each goroutine's decoder. Their Take sees this
	// file's chunks numbered from 0. They emit batches of target.Arrow(), as [rows.Reader] describes.
	Decoders(target schema.Schema) func() rows.Decoder
}
