package catalog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/icetype"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// restCatalog is a server with Iceberg's REST protocol.
type restCatalog struct {
	*restClient
	vendor *vendor
	// seen holds the names of the tables that have been found.
	seen sync.Map
}

func openREST(config Config, store storage.Store) (Catalog, error) {
	if address, err := url.Parse(config.URL); err != nil || address.Host == "" {
		return nil, errs.Config("the REST catalog's URL is not valid")
	}
	if address, err := url.Parse(config.TokenURL); config.TokenURL != "" && (err != nil || address.Host == "") {
		return nil, errs.Config("the REST catalog's token URL is not valid")
	}
	if config.SigningRegion != "" && config.SigningName == "" {
		return nil, errs.Hint(errs.Config("the REST catalog has a signing region, but no signing name"), "Name the service too, such as glue or s3tables.")
	}
	r := &restCatalog{restClient: newRESTClient(config)}
	r.vendor = newVendor(r.restClient, store)
	return r, nil
}

func (r *restCatalog) Exact() bool                                { return false }
func (r *restCatalog) Pointers(context.Context) ([]string, error) { return nil, nil }

// Store returns the store through which the tables' files are reached.
func (r *restCatalog) Store() storage.Store { return objstore.Routed(r.vendor.route) }

func (r *restCatalog) Close() error {
	r.http.CloseIdleConnections()
	return nil
}

func tablePath(name driver.Name, more ...string) []string {
	return append([]string{"namespaces", name.Schema, "tables", name.Table}, more...)
}

// tableReply is what the server says of a table.
type tableReply struct {
	Location string          `json:"metadata-location"`
	Metadata json.RawMessage `json:"metadata"`
	grants
}

func (t tableReply) version() (Version, error) {
	metadata, err := icetype.ParseMetadata(t.Metadata)
	if err != nil {
		return Version{}, fmt.Errorf("reading a table's metadata: %w", err)
	}
	return Version{metadata, t.Location}, nil
}

// loadRequest asks for all snapshots, whatever the server suggests: clean-up takes any that it does not
// see for expired.
func loadRequest(name driver.Name, vend bool) restRequest {
	return restRequest{method: http.MethodGet, path: tablePath(name), query: url.Values{"snapshots": {"all"}}, vend: vend}
}

func (r *restCatalog) Load(ctx context.Context, name driver.Name) (Version, error) {
	version, err := r.fetch(ctx, name, loadRequest(name, r.vendor.wanted()))
	if statusOf(err) == http.StatusNotFound {
		r.seen.Delete(name)
		return Version{}, nil
	}
	if err != nil {
		return Version{}, r.failure(err)
	}
	if version.Location == "" {
		return Version{}, r.failure(fmt.Errorf("it gives table %s no metadata location", name))
	}
	r.seen.Store(name, true)
	return version, nil
}

// fetch sends a request that is answered with a table, and notes any credentials for its files.
func (r *restCatalog) fetch(ctx context.Context, name driver.Name, request restRequest) (Version, error) {
	var reply tableReply
	err := r.call(ctx, request, &reply)
	if request.vend && statusOf(err) == http.StatusBadRequest {
		err = errs.Hint(err, "If the catalog cannot vend credentials, give the storage its own.")
	}
	if err != nil {
		return Version{}, err
	}
	version, err := reply.version()
	if err == nil && request.vend {
		r.vendor.note(name, version.Metadata, reply.grants, request)
	}
	return version, err
}

func (r *restCatalog) Drop(ctx context.Context, name driver.Name) error {
	return r.drop(ctx, name, false)
}

// tableBucket matches a location in Amazon S3 Tables.
var tableBucket = regexp.MustCompile(`^s3://[^/]+--table-s3(/|$)`)

// Purger returns the call that drops a table with its files, if only the catalog may delete those, and otherwise nil.
func Purger(c Catalog, location string) func(context.Context, driver.Name) error {
	rest, ok := c.(*restCatalog)
	if !ok || !tableBucket.MatchString(objstore.Canonical(location)) {
		return nil
	}
	return func(ctx context.Context, name driver.Name) error { return rest.drop(ctx, name, true) }
}

func (r *restCatalog) drop(ctx context.Context, name driver.Name, purge bool) error {
	r.seen.Delete(name)
	query := url.Values{"purgeRequested": {strconv.FormatBool(purge)}}
	err := r.call(ctx, restRequest{method: http.MethodDelete, path: tablePath(name), query: query}, nil)
	if statusOf(err) == http.StatusNotFound {
		return nil
	}
	return r.failure(err)
}

func (r *restCatalog) Namespaces(ctx context.Context) ([]string, error) {
	names, err := r.list(ctx, "namespaces")
	return names, r.failure(err)
}

func (r *restCatalog) Tables(ctx context.Context, namespace string) ([]string, error) {
	names, err := r.list(ctx, "namespaces", namespace, "tables")
	if statusOf(err) == http.StatusNotFound {
		return nil, nil
	}
	return names, r.failure(err)
}

// list returns the names on all pages of a listing.
func (r *restCatalog) list(ctx context.Context, path ...string) (names []string, _ error) {
	request := restRequest{method: http.MethodGet, path: path}
	for asked := map[string]bool{"": true}; ; {
		var page struct {
			Namespaces  [][]string
			Identifiers []struct{ Name string }
			Next        string `json:"next-page-token"`
		}
		if err := r.call(ctx, request, &page); err != nil {
			return nil, err
		}
		for _, namespace := range page.Namespaces {
			names = append(names, strings.Join(namespace, "."))
		}
		for _, identifier := range page.Identifiers {
			names = append(names, identifier.Name)
		}
		if asked[page.Next] {
			return names, nil
		}
		asked[page.Next], request.query = true, url.Values{"pageToken": {page.Next}}
	}
}

func (r *restCatalog) Spellings(ctx context.Context, name driver.Name) (names []driver.Name, _ error) {
	// A server that ignores case would answer to any spelling, so only a plain one is simply tried.
	if _, seen := r.seen.Load(name); seen {
		return []driver.Name{name}, nil
	}
	if name.String() == strings.ToLower(name.String()) {
		if version, err := r.Load(ctx, name); err != nil || version.Metadata != nil {
			return []driver.Name{name}, err
		}
	}
	// A role may be allowed to use a table, and not to list any.
	namespaces, err := r.Namespaces(ctx)
	if errors.Is(err, lakeql.ErrAuth) {
		return r.unlisted(ctx, name)
	}
	for _, namespace := range slices.DeleteFunc(namespaces, func(other string) bool { return !sameButForCase(other, name.Schema) }) {
		tables, err := r.Tables(ctx, namespace)
		if errors.Is(err, lakeql.ErrAuth) {
			return r.unlisted(ctx, name)
		}
		if err != nil {
			return nil, err
		}
		for _, table := range tables {
			if sameButForCase(table, name.Table) {
				names = append(names, driver.Name{Schema: namespace, Table: table})
			}
		}
	}
	return names, err
}

// unlisted is Spellings for the very name alone.
func (r *restCatalog) unlisted(ctx context.Context, name driver.Name) ([]driver.Name, error) {
	version, err := r.Load(ctx, name)
	if version.Metadata == nil {
		return nil, err
	}
	return []driver.Name{name}, nil
}
