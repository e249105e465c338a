package catalog

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// Config says where a catalog is. Package iceberg documents the fields.
type Config struct {
	URL, Name string
	// Lake is the location below which the tables are.
	Lake    string
	Storage storage.Config

	Token, Credential, TokenURL, Scope, Warehouse string
	Headers                                       map[string]string
	SigningName, SigningRegion                    string
	VendedCredentials                             *bool
}

func (c Config) timeout() time.Duration { return cmp.Or(c.Storage.Timeout, 30*time.Second) }

// Open checks the settings, and connects to nothing. Metadata files go through store.
func Open(config Config, store storage.Store) (Catalog, error) {
	scheme, rest, _ := strings.Cut(config.URL, ":")
	switch strings.ToLower(scheme) {
	case "sqlite":
		return openSQLite(config, strings.TrimPrefix(rest, "//"), store)
	case "postgres", "postgresql":
		return openPostgres(config, store)
	case "http", "https":
		if err := cmp.Or(checkURL(config.URL), checkURL(config.TokenURL)); err != nil {
			return nil, err
		}
		return openREST(config, store)
	case "thrift":
		if err := checkURL(config.URL); err != nil {
			return nil, err
		}
		return openHive(config, store), nil
	case "glue":
		return openGlue(config, strings.TrimPrefix(rest, "//"), store), nil
	}
	return nil, errs.Hint(errs.Config("the catalog is of no known kind"),
		"Give sqlite:PATH, postgres://…, https://… (REST), thrift://… (Hive Metastore) or glue:.")
}

// Secrets returns what must never be shown of the settings.
func (c Config) Secrets() []string {
	secrets := []string{c.Token, c.Credential[strings.Index(c.Credential, ":")+1:], c.Storage.SecretAccessKey, c.Storage.SessionToken}
	secrets = slices.AppendSeq(secrets, maps.Values(c.Headers))
	return append(secrets, errs.SecretsIn(c.URL, c.TokenURL, c.Lake)...)
}

// checkURL refuses a URL of which a client would take a part of the password for something else.
func checkURL(address string) error {
	var password string
	if parsed, err := url.Parse(address); err == nil {
		password, _ = parsed.User.Password()
	}
	if errs.Misread(address, password) {
		return errs.Hint(errs.Config("the catalog's URL is not valid"), "Percent-encode the special characters of its password.")
	}
	return nil
}

// Address returns the catalog's URL without its credentials and options.
func (c Config) Address() string {
	_, _, address := errs.SplitLogin(c.URL)
	address, _, _ = strings.Cut(address, "?")
	return address
}

// failure gives an error of the catalog its place, and its kind if that is known.
func (c Config) failure(kind, err error) error {
	typed := errs.Typed(err)
	typed.Message = "catalog " + c.Address() + ": " + typed.Message
	typed.Kind = cmp.Or(kind, typed.Kind)
	return typed
}
