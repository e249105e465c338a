package catalog

import (
	"context"
	"net/http"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
)

// Creator is a Catalog that has a say in a new table's location and field ids, so it must hear of the
// table before any file is written.
type Creator interface {
	// Create proposes a table like first, and with placed, at its location. It returns the table as the
	// catalog will have it. That has a Location if the table now exists: because the catalog cannot stage
	// one, or because another writer was first.
	Create(ctx context.Context, name driver.Name, first table.Metadata, placed bool) (Version, error)
}

type createRequest struct {
	Name       string             `json:"name"`
	Location   string             `json:"location,omitempty"`
	Schema     *ice.Schema        `json:"schema"`
	Spec       *ice.PartitionSpec `json:"partition-spec"`
	Staged     bool               `json:"stage-create"`
	Properties ice.Properties     `json:"properties"`
}

// Expect creates the namespace.
func (r *restCatalog) Expect(ctx context.Context, name driver.Name) error {
	look := restRequest{method: http.MethodGet, path: []string{"namespaces", name.Schema}}
	err := r.call(ctx, look, nil)
	if statusOf(err) == http.StatusForbidden { // The role may still be allowed to create tables there.
		return nil
	}
	if statusOf(err) != http.StatusNotFound {
		return r.failure(err)
	}
	body := map[string]any{"namespace": []string{name.Schema}, "properties": map[string]string{}}
	err = r.call(ctx, restRequest{method: http.MethodPost, path: []string{"namespaces"}, body: body}, nil)
	if err != nil && r.call(ctx, look, nil) == nil {
		return nil
	}
	return r.failure(err)
}

// Create asks for less each time the server refuses: first it leaves the location to the server, and then
// it does without staging.
func (r *restCatalog) Create(ctx context.Context, name driver.Name, first table.Metadata, placed bool) (_ Version, err error) {
	spec, properties := first.PartitionSpec(), first.Properties()
	properties[table.PropertyFormatVersion] = "2"
	locations := []string{""}
	if placed {
		locations = []string{first.Location(), ""}
	}
	for _, staged := range []bool{true, false} {
		for _, location := range locations {
			body := createRequest{name.Table, location, first.CurrentSchema(), &spec, staged, properties}
			var version Version
			version, err = r.fetch(ctx, name, restRequest{method: http.MethodPost, path: []string{"namespaces", name.Schema, "tables"}, body: body, vend: r.vendor.wanted()})
			if err == nil && version.Location == "" {
				return version, checkStaged(name, version.Metadata)
			}
			// Neither a location nor a failure shows whether the table exists.
			now, loadErr := r.Load(ctx, name)
			switch status := statusOf(err); {
			case loadErr != nil || now.Metadata != nil:
				return now, loadErr
			case err == nil:
				return Version{Metadata: version.Metadata}, checkStaged(name, version.Metadata)
			case !isRefusal(status) || status == http.StatusTooManyRequests:
				return Version{}, r.failure(err)
			}
		}
	}
	return Version{}, r.failure(err)
}

func checkStaged(name driver.Name, staged table.Metadata) error {
	if staged.Version() != 2 {
		return errs.Unsupported("the catalog would give table %s Iceberg format %d, and lakeql writes format 2", name, staged.Version())
	}
	return nil
}

func (r *restCatalog) Register(ctx context.Context, name driver.Name, version Version) error {
	if err := r.Expect(ctx, name); err != nil {
		return err
	}
	body := map[string]string{"name": name.Table, "metadata-location": version.Location}
	err := r.call(ctx, restRequest{method: http.MethodPost, path: []string{"namespaces", name.Schema, "register"}, body: body}, nil)
	if statusOf(err) == http.StatusConflict {
		return driver.ErrLost
	}
	return r.failure(err)
}
