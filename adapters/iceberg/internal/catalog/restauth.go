package catalog

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// bearer returns the token for a request, or "" if the catalog takes none.
func (c *restClient) bearer(ctx context.Context) (string, error) {
	if c.config.Token != "" || c.config.Credential == "" {
		return c.config.Token, nil
	}
	c.signingIn.Lock()
	defer c.signingIn.Unlock()
	if c.token.Valid() {
		return c.token.AccessToken, nil
	}
	flow := clientcredentials.Config{TokenURL: c.config.TokenURL, Scopes: []string{cmp.Or(c.config.Scope, "catalog")}, AuthStyle: oauth2.AuthStyleInParams}
	var named bool
	if flow.ClientID, flow.ClientSecret, named = strings.Cut(c.config.Credential, ":"); !named {
		flow.ClientID, flow.ClientSecret = "", c.config.Credential
	}
	client := *c.http
	if flow.TokenURL == "" {
		flow.TokenURL, _ = url.JoinPath(c.config.URL, "v1", "oauth", "tokens") // openREST has parsed it
		client.Transport = withHeaders{c.http.Transport, c.config.Headers}
	}
	token, err := flow.Token(context.WithValue(ctx, oauth2.HTTPClient, &client))
	if denied, ok := errors.AsType[*oauth2.RetrieveError](err); ok && isRefusal(denied.Response.StatusCode) {
		return "", errs.New(lakeql.ErrAuth, "%w", err)
	}
	if err != nil {
		return "", errs.New(cmp.Or(errs.Typed(cmp.Or(ctx.Err(), err)).Kind, lakeql.ErrNetwork), "%w", err)
	}
	c.token = token
	return token.AccessToken, nil
}

// forgetToken reports whether the next request gets a new token.
func (c *restClient) forgetToken() bool {
	c.signingIn.Lock()
	defer c.signingIn.Unlock()
	c.token = nil
	return c.config.Token == "" && c.config.Credential != ""
}

type withHeaders struct {
	http.RoundTripper
	headers map[string]string
}

func (w withHeaders) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	for name, value := range w.headers {
		request.Header.Set(name, value)
	}
	return w.RoundTripper.RoundTrip(request)
}

// sign adds AWS's Signature Version 4, if the settings ask for it. A token moves aside, as in Iceberg's Java client.
func (c *restClient) sign(ctx context.Context, request *http.Request, body []byte) error {
	if c.config.SigningName == "" {
		return nil
	}
	settings, err := c.aws()
	if err != nil {
		return err
	}
	region := cmp.Or(c.config.SigningRegion, settings.Region)
	if region == "" {
		return errs.Hint(errs.Config("signed requests need a region"), "Set the catalog's signing region, or the storage's region.")
	}
	keys, err := settings.Credentials.Retrieve(ctx)
	if err != nil {
		return errs.New(lakeql.ErrAuth, "found no AWS credentials to sign its requests with: %w", err)
	}
	if token := request.Header.Get("Authorization"); token != "" {
		request.Header.Set("Original-Authorization", token)
	}
	sum := sha256.Sum256(body)
	digest := hex.EncodeToString(sum[:])
	request.Header.Set("X-Amz-Content-Sha256", digest)
	return v4.NewSigner().SignHTTP(ctx, keys, request, digest, c.config.SigningName, region, time.Now())
}
