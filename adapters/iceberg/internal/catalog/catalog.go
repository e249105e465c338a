// Package catalog keeps the pointer from a table's name to its metadata, and swaps it.
package catalog

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/apache/iceberg-go/table"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/object"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
)

// Catalog is safe for concurrent use. No call waits for ever, and only Expect and Commit create anything.
type Catalog interface {
	// Load returns a table's present version, which has no Metadata if there is no such table.
	Load(ctx context.Context, name driver.Name) (Version, error)
	// Expect comes before the first file of a new table is written.
	Expect(ctx context.Context, name driver.Name) error
	// Commit tries once to make a swap. For a new table it also creates the namespace. After an
	// error that is neither driver.ErrLost nor ErrRefused, the swap may have happened, or may still happen.
	// Sending a swap again is safe: it happens at most once.
	Commit(ctx context.Context, swap *Swap) (Version, error)
	// Drop forgets a table and leaves its files. A missing table is no error.
	Drop(ctx context.Context, name driver.Name) error
	Namespaces(ctx context.Context) ([]string, error)
	// Tables returns no names for a missing namespace.
	Tables(ctx context.Context, namespace string) ([]string, error)
	// Pointers returns the metadata file of every table in the database, under any catalog name. A
	// catalog that cannot tell in one request returns none.
	Pointers(ctx context.Context) ([]string, error)
	// Exact reports whether any change since its base makes a swap lose. Otherwise only a change of
	// the current snapshot, schema or partitioning does, and the server owns the metadata files.
	Exact() bool
	Close() error
}

// Version is a table's metadata at one moment.
type Version struct {
	Metadata table.Metadata
	// Location is that of the metadata file.
	Location string
}

// Swap replaces one version of a table by the next.
type Swap struct {
	Name driver.Name
	// Base is the version to replace. For a new table it is the first metadata, with no Location.
	Base    Version
	Updates []table.Update
	// Mark goes into the name of the metadata file, where the catalog leaves that to lakeql.
	Mark object.Mark

	mu      sync.Mutex
	written []string
}

// Written returns the metadata files that were started for this swap, whether it won or not.
func (s *Swap) Written() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.written)
}

func (s *Swap) writes(location string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.written = append(s.written, location)
}

func (s *Swap) creates() bool { return s.Base.Location == "" }

// next returns the metadata that the swap leads to.
func (s *Swap) next() (table.Metadata, error) {
	next, err := table.UpdateTableMetadata(s.Base.Metadata, s.Updates, s.Base.Location)
	return next, refused(err)
}

// Blocked reports whether a table that is at version now can no longer take the swap.
func Blocked(c Catalog, swap *Swap, now Version) bool {
	if c.Exact() {
		return now.Location != swap.Base.Location
	}
	return slices.ContainsFunc(requirements(swap), func(r table.Requirement) bool { return r.Validate(now.Metadata) != nil })
}

// ErrRefused marks an attempt to commit that has certainly changed nothing, for another reason than
// driver.ErrLost. It adds nothing to the error's text.
var ErrRefused = errors.New("the commit was refused")

type refusal struct{ error }

func (r refusal) Is(target error) bool { return target == ErrRefused }
func (r refusal) Unwrap() error        { return r.error }

func refused(err error) error {
	if err == nil {
		return nil
	}
	return refusal{err}
}
