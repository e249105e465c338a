package fabric

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

const (
	scope        = "https://database.windows.net/.default"
	tokenTimeout = 2 * time.Minute
)

// tokenSource gives the token for each new connection.
type tokenSource func(ctx context.Context) (string, error)

// tokens leaves caching and renewal to azidentity. Nil options are its defaults.
func (c Config) tokens(options *azidentity.ClientSecretCredentialOptions) (tokenSource, error) {
	var credential azcore.TokenCredential
	var err error
	switch principal := c.ClientID != "" || c.ClientSecret != ""; {
	case principal && c.Token != "":
		return nil, errs.Config("the Fabric source has both a token and a client id or secret; keep one")
	case principal && (c.TenantID == "" || c.ClientID == "" || c.ClientSecret == ""):
		return nil, errs.Config("a service principal needs all of tenant id, client id and client secret")
	case c.Token != "":
		return func(context.Context) (string, error) { return c.Token, nil }, nil
	case principal:
		credential, err = azidentity.NewClientSecretCredential(c.TenantID, c.ClientID, c.ClientSecret, options)
	default:
		credential, err = azidentity.NewDefaultAzureCredential(&azidentity.DefaultAzureCredentialOptions{TenantID: c.TenantID})
	}
	if err != nil {
		return nil, errs.Config("the Fabric source's credentials: %w", err)
	}
	return func(ctx context.Context) (string, error) {
		ctx, cancel := context.WithTimeout(ctx, tokenTimeout)
		defer cancel()
		token, err := credential.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{scope}})
		if err != nil {
			return "", signInError(ctx, err)
		}
		return token.Token, nil
	}, nil
}

// signInError tells a refusal by Microsoft Entra from a failure to get its answer.
func signInError(ctx context.Context, err error) error {
	kind := lakeql.ErrAuth
	failed, asked := errors.AsType[*azidentity.AuthenticationFailedError](err)
	switch {
	case ctx.Err() != nil:
		kind = errs.Typed(ctx.Err()).Kind
	case asked && (failed.RawResponse == nil || failed.RawResponse.StatusCode >= http.StatusInternalServerError):
		kind = lakeql.ErrNetwork
	}
	return errs.New(kind, "signing in to Microsoft Entra: %w", err)
}
