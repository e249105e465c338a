package catalog

import (
	"context"
	"errors"
	"net/url"
	"strings"

	icecatalog "github.com/apache/iceberg-go/catalog"
	"github.com/apache/iceberg-go/table"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/object"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// through runs a call on one of iceberg-go's catalogs.
type through func(context.Context, func(context.Context, icecatalog.Catalog) error) error

func identifier(name driver.Name) table.Identifier { return table.Identifier{name.Schema, name.Table} }

func (run through) Drop(ctx context.Context, name driver.Name) error {
	return run(ctx, func(ctx context.Context, c icecatalog.Catalog) error {
		return object.Except(c.DropTable(ctx, identifier(name)), icecatalog.ErrNoSuchTable)
	})
}

// ask returns the result of a call. After an error it reads none, as a call that was given up on may still run.
func ask[T any](ctx context.Context, run through, call func(context.Context, icecatalog.Catalog) (T, error)) (none T, _ error) {
	var value T
	err := run(ctx, func(ctx context.Context, c icecatalog.Catalog) (err error) {
		value, err = call(ctx, c)
		return err
	})
	if err != nil {
		return none, err
	}
	return value, nil
}

func (run through) Namespaces(ctx context.Context) ([]string, error) {
	return ask(ctx, run, func(ctx context.Context, c icecatalog.Catalog) (names []string, err error) {
		found, err := c.ListNamespaces(ctx, nil)
		for _, namespace := range found {
			names = append(names, strings.Join(namespace, "."))
		}
		return names, err
	})
}

func (run through) Tables(ctx context.Context, namespace string) ([]string, error) {
	return ask(ctx, run, func(ctx context.Context, c icecatalog.Catalog) (names []string, _ error) {
		if exists, err := c.CheckNamespaceExists(ctx, table.Identifier{namespace}); !exists {
			return nil, err
		}
		for found, err := range c.ListTables(ctx, table.Identifier{namespace}) {
			if err != nil {
				return nil, err
			}
			names = append(names, icecatalog.TableNameFromIdent(found))
		}
		return names, nil
	})
}

// remote is a catalog that iceberg-go talks to: REST, Glue or a Hive Metastore.
type remote struct {
	through
	config Config
	store  storage.Store
	exact  bool
	// connect returns the client for one call, and what to do after it.
	connect func(context.Context) (client icecatalog.Catalog, done func(), err error)
	commit  func(context.Context, icecatalog.Catalog, *Swap) (Version, error)
	// classify returns an error's kind, if it knows, and whether the request certainly failed.
	classify func(error) (kind error, certain bool)
	close    func() error
}

func (r *remote) Exact() bool { return r.exact }

func (r *remote) Pointers(context.Context) ([]string, error) { return nil, nil }

func (r *remote) Close() error {
	if r.close == nil {
		return nil
	}
	return r.close()
}

// ready completes a remote whose other fields are set.
func (r *remote) ready() Catalog {
	r.through = r.serving(nil)
	return r
}

// serving returns the way to make the calls for a swap, which may be nil.
func (r *remote) serving(swap *Swap) through {
	return func(ctx context.Context, call func(context.Context, icecatalog.Catalog) error) error {
		return r.run(ctx, swap, call)
	}
}

func (r *remote) run(ctx context.Context, swap *Swap, call func(context.Context, icecatalog.Catalog) error) error {
	// A call is a few requests, and may read and write a metadata file between them.
	ctx, cancel := context.WithTimeout(withStore(ctx, r.store, swap), 2*r.config.timeout())
	defer cancel()
	_, err := await(ctx, func() (any, error) {
		client, done, err := r.connect(ctx)
		if err != nil {
			return nil, refused(err)
		}
		defer done()
		return nil, call(ctx, client)
	})
	if err == nil {
		return nil
	}
	kind, certain := r.classify(err)
	switch {
	case swap != nil && object.Except(err, driver.ErrLost, table.ErrCommitFailed, icecatalog.ErrTableAlreadyExists, icecatalog.ErrNoSuchTable) == nil:
		return driver.ErrLost
	case certain || errors.Is(err, ErrRefused):
		return refused(r.config.failure(kind, err))
	}
	return r.config.failure(kind, err)
}

func (r *remote) Load(ctx context.Context, name driver.Name) (Version, error) {
	return ask(ctx, r.through, func(ctx context.Context, c icecatalog.Catalog) (Version, error) {
		t, err := c.LoadTable(ctx, identifier(name))
		if err != nil {
			return Version{}, object.Except(err, icecatalog.ErrNoSuchTable, icecatalog.ErrNoSuchNamespace)
		}
		return Version{t.Metadata(), t.MetadataLocation()}, nil
	})
}

// Expect creates the namespace now if the server owns the table's folder: one that keeps namespaces
// as folders would take a folder that is already there for a broken namespace.
func (r *remote) Expect(ctx context.Context, name driver.Name) error {
	if r.exact {
		return nil
	}
	return r.through(ctx, func(ctx context.Context, c icecatalog.Catalog) error {
		return ensureNamespace(ctx, c, table.Identifier{name.Schema})
	})
}

func (r *remote) Commit(ctx context.Context, swap *Swap) (Version, error) {
	return ask(ctx, r.serving(swap), func(ctx context.Context, c icecatalog.Catalog) (Version, error) {
		if swap.creates() {
			if err := ensureNamespace(ctx, c, table.Identifier{swap.Name.Schema}); err != nil {
				return Version{}, refused(err)
			}
		}
		return r.commit(ctx, c, swap)
	})
}

func ensureNamespace(ctx context.Context, c icecatalog.Catalog, namespace table.Identifier) error {
	if exists, err := c.CheckNamespaceExists(ctx, namespace); exists || err != nil {
		return err
	}
	err := c.CreateNamespace(ctx, namespace, nil)
	if err != nil {
		if exists, _ := c.CheckNamespaceExists(ctx, namespace); exists {
			return nil
		}
	}
	return err
}

// commitExact commits to a catalog for which iceberg-go builds the metadata file in this process.
// That allows a stricter requirement than Iceberg's own, none of which covers table properties.
func commitExact(ctx context.Context, c icecatalog.Catalog, swap *Swap) (Version, error) {
	folder := MetadataFolder(swap.Base.Metadata)
	if parsed, err := url.Parse(folder); err != nil || parsed.JoinPath().String() != folder {
		return Version{}, refused(errs.Hint(errs.Config("%s has a character that would be escaped in a URL", folder),
			"With Glue or a Hive Metastore, choose a location without spaces, percent signs and the like."))
	}
	next, err := swap.next()
	if err != nil {
		return Version{}, err
	}
	metadata, location, err := c.CommitTable(ctx, identifier(swap.Name), []table.Requirement{atBase{swap}}, []table.Update{become{next}})
	return Version{metadata, location}, err
}

// atBase requires the table to be just as the swap found it.
type atBase struct{ swap *Swap }

func (atBase) GetType() string { return "assert-metadata" }

func (a atBase) Validate(current table.Metadata) error {
	base := a.swap.Base.Metadata
	if (current == nil) != a.swap.creates() || current != nil &&
		(current.TableUUID() != base.TableUUID() || predecessor(current) != predecessor(base)) {
		return driver.ErrLost
	}
	return nil
}

// predecessor tells the versions of a table apart, as each has another.
func predecessor(metadata table.Metadata) (location string) {
	for entry := range metadata.PreviousFiles() {
		location = entry.MetadataFile
	}
	return location
}

// become replaces the metadata as a whole. iceberg-go would start a new table from a blank one, and
// so give its schema and partitioning other ids than the manifests have.
type become struct{ next table.Metadata }

func (become) Action() string                                               { return "replace-metadata" }
func (become) PostCommit(context.Context, *table.Table, *table.Table) error { return nil }

func (b become) Apply(builder *table.MetadataBuilder) error {
	next, err := table.MetadataBuilderFromBase(b.next, "")
	if err == nil {
		*builder = *next
	}
	return err
}
