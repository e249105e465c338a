// Package azure keeps objects in Azure Storage and OneLake, at abfss://CONTAINER@ACCOUNT.dfs.core.windows.net/PATH
// and abfss://WORKSPACE@onelake.dfs.fabric.microsoft.com/ITEM/PATH. A program that imports it can use
// such locations for lakes and inputs:
//
//	import _ "github.com/lakeqlgo/lakeql-go/storage/azure"
package azure

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"sync"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/service"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/internal/objstore/bucket"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/storage"
)

func init() { objstore.Register("abfss", New) }

const form = "abfss://CONTAINER@ACCOUNT.dfs.core.windows.net/PATH"

var blobs = bucket.Service{
	Scheme: "abfss", Form: form,
	NetworkHint: "Check the name of the storage account, and that this machine may reach it.",
	AuthHint:    "Check the Azure credentials. An identity needs the role Storage Blob Data Contributor, or in OneLake Contributor.",
	Check:       checkAuthority,
}

// authority is what follows abfss://. A table's metadata can name any host, and only these get a token.
var authority = regexp.MustCompile(`^[^@:?#]+@(?i:[a-z0-9-]+(\.z[0-9a-f]+)?\.(dfs|blob)\.` +
	`(core\.windows\.net|core\.chinacloudapi\.cn|core\.usgovcloudapi\.net|storage\.azure\.net|fabric\.microsoft\.com))$`)

func checkAuthority(text string) error {
	if authority.MatchString(text) {
		return nil
	}
	return errs.Hint(errs.Config("%s is not in Azure Storage or OneLake", errs.Quote("abfss://"+text)),
		"Write %s, or abfss://WORKSPACE@onelake.dfs.fabric.microsoft.com/ITEM/PATH.", form)
}

// New returns a store for abfss:// locations, and sends no request.
func New(_ context.Context, config storage.Config) (storage.Store, error) {
	if endpoint, err := url.Parse(config.Azure.Endpoint); err != nil || config.Azure.Endpoint != "" && (endpoint.Host == "" || endpoint.User != nil) {
		return nil, errs.Config("the Azure endpoint must be a URL such as http://127.0.0.1:10000/devstoreaccount1")
	}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment}
	bucket.Tune(transport, config)
	a := &accounts{settings: config.Azure, identity: sync.OnceValues(defaultCredential)}
	a.options.Transport, a.options.Retry.MaxRetries = &http.Client{Transport: transport}, -1
	return bucket.New(blobs, client{a}, config), nil
}

// accounts makes a client for each host.
type accounts struct {
	settings storage.Azure
	options  service.ClientOptions
	identity func() (azcore.TokenCredential, error)
	clients  sync.Map
}

func (a *accounts) client(host string) (*service.Client, error) {
	if known, ok := a.clients.Load(host); ok {
		return known.(*service.Client), nil
	}
	made, err := a.connect(strings.ToLower(host))
	if err != nil {
		return nil, err
	}
	a.clients.Store(host, made)
	return made, nil
}

// connect leaves the SDK's errors out, as they may quote a key.
func (a *accounts) connect(host string) (*service.Client, error) {
	account, _, _ := strings.Cut(host, ".")
	address := cmp.Or(a.settings.Endpoint, "https://"+strings.Replace(host, ".dfs.", ".blob.", 1))
	keys := a.keysOf(account)
	if strings.HasSuffix(host, ".fabric.microsoft.com") {
		keys = storage.Azure{} // OneLake has no account keys.
	}
	if keys.ConnectionString != "" {
		made, err := service.NewClientFromConnectionString(keys.ConnectionString, &a.options)
		if err != nil {
			return nil, errs.Config("the Azure connection string is not valid")
		}
		if isFor(account, keys.ConnectionString) {
			return made, nil
		}
	}
	if keys.AccountKey != "" {
		key, err := service.NewSharedKeyCredential(account, keys.AccountKey)
		if err != nil {
			return nil, errs.Config("the Azure account key is not valid: it must be in base64")
		}
		return service.NewClientWithSharedKeyCredential(address, key, &a.options)
	}
	if keys.SASToken != "" {
		return service.NewClientWithNoCredential(address+"?"+strings.TrimPrefix(keys.SASToken, "?"), &a.options)
	}
	identity, err := a.identity()
	if err != nil {
		return nil, err
	}
	return service.NewClient(address, identity, &a.options)
}

// keysOf returns the keys in the settings, or else those that Azure's own tools take from the environment.
func (a *accounts) keysOf(account string) storage.Azure {
	if s := a.settings; s.ConnectionString != "" || s.AccountKey != "" || s.SASToken != "" {
		return s
	}
	keys := storage.Azure{ConnectionString: os.Getenv("AZURE_STORAGE_CONNECTION_STRING")}
	if cmp.Or(os.Getenv("AZURE_STORAGE_ACCOUNT"), account) == account {
		keys.AccountKey, keys.SASToken = os.Getenv("AZURE_STORAGE_KEY"), os.Getenv("AZURE_STORAGE_SAS_TOKEN")
	}
	return keys
}

// isFor reports whether a connection string is that of an account. Another's would put the files there.
func isFor(account, connection string) bool {
	name := regexp.QuoteMeta(account)
	return regexp.MustCompile(`(?i)(^|;)(AccountName=` + name + `(;|$)|BlobEndpoint=\w+://(` + name + `\.|[^/;]+/` + name + `/?(;|$)))`).MatchString(connection)
}

func defaultCredential() (azcore.TokenCredential, error) {
	credential, err := azidentity.NewDefaultAzureCredential(nil)
	if err != nil {
		return nil, noCredentials(err)
	}
	return signIn{credential}, nil
}

// signIn marks a failure to get a token, which would otherwise pass for a network fault.
type signIn struct{ azcore.TokenCredential }

func (s signIn) GetToken(ctx context.Context, options policy.TokenRequestOptions) (azcore.AccessToken, error) {
	token, err := s.TokenCredential.GetToken(ctx, options)
	if err != nil {
		return token, noCredentials(err)
	}
	return token, nil
}

func noCredentials(cause error) error {
	return errs.Hint(errs.New(lakeql.ErrAuth, "no Azure credentials: %w", cause),
		"Run `az login`, or set AZURE_TENANT_ID, AZURE_CLIENT_ID and AZURE_CLIENT_SECRET, or AZURE_STORAGE_KEY.")
}
