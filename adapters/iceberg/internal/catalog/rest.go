package catalog

import (
	"context"
	"errors"
	"net/url"
	"sync"

	icecatalog "github.com/apache/iceberg-go/catalog"
	"github.com/apache/iceberg-go/catalog/rest"
	"github.com/apache/iceberg-go/table"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/object"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/storage"
)

func openREST(config Config, store storage.Store) (Catalog, error) {
	if address, err := url.Parse(config.URL); err != nil || address.Host == "" {
		return nil, errs.Config("the REST catalog's URL is not valid")
	}
	options := []rest.Option{rest.WithOAuthToken(config.Token), rest.WithCredential(config.Credential),
		rest.WithScope(config.Scope), rest.WithWarehouseLocation(config.Warehouse)}
	if config.TokenURL != "" {
		address, err := url.Parse(config.TokenURL)
		if err != nil || address.Host == "" {
			return nil, errs.Config("the REST catalog's token URL is not valid")
		}
		options = append(options, rest.WithAuthURI(address))
	}
	client := &shared{make: func(ctx context.Context) (icecatalog.Catalog, error) {
		return rest.NewCatalog(ctx, config.Name, config.URL, options...)
	}}
	return (&remote{config: config, store: store, connect: client.get, close: client.close, commit: commitREST, classify: classifyREST}).ready(), nil
}

// shared is a client that is made when it is first needed, and then serves all calls.
type shared struct {
	make   func(context.Context) (icecatalog.Catalog, error)
	mu     sync.Mutex
	client icecatalog.Catalog
}

func (s *shared) get(ctx context.Context) (icecatalog.Catalog, func(), error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.client == nil {
		client, err := s.make(ctx)
		if err != nil {
			return nil, nil, err
		}
		s.client = client
	}
	return s.client, func() {}, nil
}

func (s *shared) close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if closer, ok := s.client.(icecatalog.Closer); ok {
		return closer.Close()
	}
	return nil
}

func commitREST(ctx context.Context, c icecatalog.Catalog, swap *Swap) (Version, error) {
	if !swap.creates() {
		metadata, location, err := c.CommitTable(ctx, identifier(swap.Name), requirements(swap), swap.Updates)
		return Version{metadata, location}, err
	}
	first, updates := swap.Base.Metadata, swap.Updates
	spec, properties, schemas := first.PartitionSpec(), first.Properties(), first.Schemas()
	properties[table.PropertyFormatVersion] = "2"
	if len(schemas) > 1 {
		updates = append([]table.Update{table.NewAddSchemaUpdate(first.CurrentSchema()), table.NewSetCurrentSchemaUpdate(-1)}, updates...)
	}
	t, err := c.CreateTable(ctx, identifier(swap.Name), schemas[0], icecatalog.WithLocation(first.Location()),
		icecatalog.WithPartitionSpec(&spec), icecatalog.WithProperties(properties), icecatalog.WithStagedUpdates(updates...))
	if err != nil {
		return Version{}, err
	}
	// Under other ids, the files would read as other values.
	if !t.Schema().Equals(first.CurrentSchema()) || !t.Spec().Equals(spec) {
		return Version{}, refused(errors.Join(errs.Unsupported("it renumbered the fields of the new table %s, so lakeql dropped that again", swap.Name),
			c.DropTable(ctx, identifier(swap.Name))))
	}
	return Version{t.Metadata(), t.MetadataLocation()}, nil
}

// requirements pins all of a swap's base that the REST protocol can.
func requirements(swap *Swap) []table.Requirement {
	if swap.creates() {
		return []table.Requirement{table.AssertCreate()}
	}
	base := swap.Base.Metadata
	var current *int64
	if snapshot := base.CurrentSnapshot(); snapshot != nil {
		current = &snapshot.SnapshotID
	}
	return []table.Requirement{
		table.AssertTableUUID(base.TableUUID()),
		table.AssertRefSnapshotID(table.MainBranch, current),
		table.AssertCurrentSchemaID(base.CurrentSchema().ID),
		table.AssertLastAssignedFieldID(base.LastColumnID()),
		table.AssertDefaultSpecID(base.DefaultPartitionSpec()),
	}
}

func classifyREST(err error) (kind error, certain bool) {
	switch {
	case object.Except(err, rest.ErrUnauthorized, rest.ErrForbidden, rest.ErrAuthorizationExpired, rest.ErrOAuthError) == nil:
		return lakeql.ErrAuth, true
	case errors.Is(err, rest.ErrBadRequest):
		return lakeql.ErrQuery, true
	case object.Except(err, rest.ErrServiceUnavailable, rest.ErrServerError, rest.ErrCommitStateUnknown) == nil:
		return lakeql.ErrNetwork, false
	}
	return nil, false
}
