package catalog

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/apache/iceberg-go/table"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/base/location"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// Vends reports whether a catalog is asked for the credentials of its tables' files.
func Vends(c Catalog) bool {
	rest, ok := c.(*restCatalog)
	return ok && rest.vendor.wanted()
}

// grants is the part of a reply that says how to reach a table's files.
type grants struct {
	Config      map[string]string `json:"config"`
	Credentials []struct {
		Prefix string            `json:"prefix"`
		Config map[string]string `json:"config"`
	} `json:"storage-credentials"`
}

// at returns the settings for a folder, or nil if they have no keys.
func (g grants) at(folder string) map[string]string {
	settings, longest := orEmpty(maps.Clone(g.Config)), -1
	var closest map[string]string
	for _, c := range g.Credentials {
		prefix := strings.NewReplacer("s3a://", "s3://", "s3n://", "s3://").Replace(c.Prefix)
		if strings.HasPrefix(folder+"/", prefix) && len(prefix) > longest {
			closest, longest = c.Config, len(prefix)
		}
	}
	maps.Copy(settings, closest)
	if settings["s3.access-key-id"] == "" {
		return nil
	}
	return settings
}

// vendor reaches each table's folders with the credentials that the catalog gives for them.
type vendor struct {
	client *restClient
	own    storage.Store
	wanted func() bool
	// hasKeys reports whether own can reach S3.
	hasKeys func() bool

	mu     sync.Mutex
	leases map[string]*lease // by folder
}

func newVendor(client *restClient, own storage.Store) *vendor {
	config := client.config
	v := &vendor{client: client, own: &struct{ storage.Store }{own}, leases: map[string]*lease{}}
	v.hasKeys = sync.OnceValue(func() bool {
		if config.Storage.Store != nil || config.Storage.Credentials != nil {
			return true
		}
		settings, err := client.aws()
		if err != nil {
			return true // The store will say what is wrong with them.
		}
		ctx, cancel := context.WithTimeout(context.Background(), config.timeout())
		defer cancel()
		_, err = settings.Credentials.Retrieve(ctx)
		return err == nil
	})
	v.wanted = func() bool {
		if config.VendedCredentials != nil {
			return *config.VendedCredentials
		}
		return isS3(config.Lake) && !v.hasKeys()
	}
	return v
}

func isS3(at string) bool {
	scheme, _ := location.Scheme(at)
	return scheme == "s3"
}

// note takes the credentials that came with a table in the reply to a request.
func (v *vendor) note(name driver.Name, metadata table.Metadata, given grants, request restRequest) {
	folders := []string{metadata.Location(), MetadataFolder(metadata)}
	for key, value := range metadata.Properties() {
		if strings.HasSuffix(key, ".path") {
			folders = append(folders, value)
		}
	}
	for _, c := range given.Credentials { // for files that were added from elsewhere
		folders = append(folders, c.Prefix)
	}
	if create, ok := request.body.(createRequest); ok {
		create.Location, create.Staged = metadata.Location(), true
		request.body = create
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, folder := range folders {
		folder = objstore.Canonical(folder)
		settings := given.at(folder)
		if settings == nil || !isS3(folder) {
			continue
		}
		if v.leases[folder] == nil {
			v.leases[folder] = v.newLease(folder, settings)
		}
		v.leases[folder].offer(name, settings, request)
	}
}

// route returns the store for a location: that of the closest folder with a lease.
func (v *vendor) route(at string) (storage.Store, error) {
	if !isS3(at) || !v.wanted() {
		return v.own, nil
	}
	if l := v.leaseOf(objstore.Canonical(at)); l != nil {
		return l.store()
	}
	if v.hasKeys() {
		return v.own, nil
	}
	return nil, errs.Hint(errs.New(lakeql.ErrAuth, "found no credentials for %s, and the catalog has given none", at),
		"Give the storage its own, or let the catalog vend them.")
}

func (v *vendor) leaseOf(at string) *lease {
	v.mu.Lock()
	defer v.mu.Unlock()
	for end := len(at); end > 0; end = strings.LastIndex(at[:end], "/") {
		if l := v.leases[at[:end]]; l != nil {
			return l
		}
	}
	return nil
}

// lease is the storage.CredentialSource of one folder.
type lease struct {
	client *restClient
	folder string
	store  func() (storage.Store, error)

	mu   sync.Mutex
	name driver.Name
	// request is the one whose reply had the last settings, and unused holds those until they are handed out.
	request restRequest
	unused  map[string]string
}

func (v *vendor) newLease(folder string, settings map[string]string) *lease {
	l := &lease{client: v.client, folder: folder}
	config := v.client.config.Storage
	config.Store, config.Credentials, config.AccessKeyID, config.SecretAccessKey, config.SessionToken = nil, l, "", "", ""
	config.Region = cmp.Or(settings["s3.region"], settings["client.region"], config.Region)
	if config.Endpoint == "" {
		config.Endpoint = settings["s3.endpoint"]
	}
	if config.Addressing == "" && settings["s3.path-style-access"] == "false" {
		config.Addressing = storage.VirtualHost
	}
	l.store = sync.OnceValues(func() (storage.Store, error) { return objstore.New(config) })
	return l
}

func (l *lease) offer(name driver.Name, settings map[string]string, request restRequest) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.name, l.unused, l.request = name, settings, request
}

// Credentials hands out the newest keys once, and then asks the catalog for more.
func (l *lease) Credentials(ctx context.Context) (storage.Credentials, error) {
	l.mu.Lock()
	settings, name, request := l.unused, l.name, l.request
	l.unused = nil
	l.mu.Unlock()
	if keys := keysOf(settings); settings != nil && time.Until(keys.Expires) > time.Minute {
		return keys, nil
	}
	// A staged table cannot be loaded. Some servers still know it, and the others stage it again.
	requests := []restRequest{loadRequest(name, true)}
	if request.method == http.MethodPost {
		requests = append(requests, restRequest{method: http.MethodGet, path: tablePath(name, "credentials"), vend: true}, request)
	}
	var err error
	for _, request := range requests {
		var given grants
		err = l.client.call(ctx, request, &given)
		if settings := given.at(l.folder); err == nil && settings != nil {
			return keysOf(settings), nil
		}
	}
	return storage.Credentials{}, l.client.failure(cmp.Or[error](err, errs.New(lakeql.ErrAuth, "it gives no more credentials for table %s", name)))
}

// keysOf takes keys that do not say when they expire for the shortest that AWS gives.
func keysOf(settings map[string]string) storage.Credentials {
	keys := storage.Credentials{AccessKeyID: settings["s3.access-key-id"], SecretAccessKey: settings["s3.secret-access-key"],
		SessionToken: settings["s3.session-token"], Expires: time.Now().Add(15 * time.Minute)}
	if milliseconds, err := strconv.ParseInt(settings["s3.session-token-expires-at-ms"], 10, 64); err == nil {
		keys.Expires = time.UnixMilli(milliseconds)
	}
	return keys
}
