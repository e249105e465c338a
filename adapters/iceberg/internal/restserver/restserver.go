// Package restserver offers a catalog through the reading part of Iceberg's REST protocol.
package restserver

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/catalog"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
)

// levelSeparator is between the levels of a namespace in a URL. A catalog has a dot there.
const levelSeparator = "\x1f"

type server struct {
	catalog catalog.Catalog
	token   string
	secrets []string
}

// New returns the handler. With no token it answers only requests that are addressed to this
// machine's loopback. The secrets are kept out of its errors.
func New(c catalog.Catalog, token string, secrets []string) http.Handler {
	s := &server{catalog: c, token: token, secrets: append(slices.Clone(secrets), token)}
	mux := http.NewServeMux()
	for pattern, answer := range map[string]func(*http.Request) (any, error){
		"GET /v1/config":                                         config,
		"GET /v1/namespaces":                                     s.listNamespaces,
		"GET /v1/namespaces/{namespace}":                         s.loadNamespace,
		"GET /v1/namespaces/{namespace}/tables":                  s.listTables,
		"GET /v1/namespaces/{namespace}/tables/{table}":          s.loadTable,
		"POST /v1/namespaces/{namespace}/tables/{table}/metrics": func(*http.Request) (any, error) { return nil, nil },
		"GET /v1/namespaces/{namespace}/views":                   listViews,
		"GET /v1/namespaces/{namespace}/views/{view}":            loadView,
		"/": refuse,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if err := s.admit(r); err != nil {
				s.fail(w, err)
				return
			}
			body, err := answer(r)
			s.reply(w, r, body, err)
		})
	}
	return mux
}

// refusal is the protocol's error.
type refusal struct {
	Code    int    `json:"code"`
	Type    string `json:"type"`
	Message string `json:"message"`
}

func (r refusal) Error() string { return r.Message }

func (s *server) admit(r *http.Request) error {
	if s.token == "" {
		// A web page can have its own name point to loopback, but cannot hide that name.
		host := (&url.URL{Host: r.Host}).Hostname()
		if strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback() {
			return nil
		}
		return refusal{http.StatusForbidden, "ForbiddenException", "Without a token, this catalog answers only as localhost or 127.0.0.1."}
	}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	given, wanted := sha256.Sum256([]byte(token)), sha256.Sum256([]byte(s.token))
	if !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare(given[:], wanted[:]) != 1 {
		return refusal{http.StatusUnauthorized, "NotAuthorizedException", "This catalog needs its bearer token."}
	}
	return nil
}

func (s *server) reply(w http.ResponseWriter, r *http.Request, body any, err error) {
	switch {
	case err != nil:
		s.fail(w, err)
	case body == nil || r.Method == http.MethodHead:
		w.WriteHeader(http.StatusNoContent)
	default:
		send(w, http.StatusOK, body)
	}
}

func (s *server) fail(w http.ResponseWriter, err error) {
	failure, ok := errors.AsType[refusal](err)
	if !ok {
		failure = refusal{http.StatusInternalServerError, "ServiceFailureException", errs.Public(err, s.secrets...).Error()}
	}
	send(w, failure.Code, map[string]refusal{"error": failure})
}

func send(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // It fails only if the client has gone.
}

func config(*http.Request) (any, error) {
	return map[string]struct{}{"defaults": {}, "overrides": {}}, nil
}

func refuse(r *http.Request) (any, error) {
	if r.Method == http.MethodGet || r.Method == http.MethodHead {
		return nil, refusal{http.StatusNotFound, "NotFoundException", "This catalog has no such endpoint."}
	}
	return nil, refusal{http.StatusForbidden, "ForbiddenException", "This catalog is read-only. Change its tables with lakeql."}
}

func listViews(*http.Request) (any, error) { return map[string][]any{"identifiers": {}}, nil }

func loadView(*http.Request) (any, error) {
	return nil, refusal{http.StatusNotFound, "NoSuchViewException", "This catalog has no views."}
}

// spellings returns what a name in a URL may stand for. Iceberg's Java client sends a space as a plus.
func spellings(r *http.Request, part string) []string {
	name := strings.ReplaceAll(r.PathValue(part), levelSeparator, ".")
	return slices.Compact([]string{name, strings.ReplaceAll(name, "+", " ")})
}

func (s *server) listNamespaces(r *http.Request) (any, error) {
	names, err := s.catalog.Namespaces(r.Context())
	if err != nil {
		return nil, err
	}
	parent := strings.ReplaceAll(r.URL.Query().Get("parent"), levelSeparator, ".")
	if parent != "" && !slices.ContainsFunc(names, within(parent)) {
		return nil, noNamespace(parent)
	}
	children := [][]string{}
	for _, name := range slices.Sorted(slices.Values(names)) {
		levels, depth := strings.Split(name, "."), 1
		if parent != "" {
			depth += 1 + strings.Count(parent, ".")
		}
		known := func(child []string) bool { return slices.Equal(child, levels[:depth]) }
		if len(levels) >= depth && (parent == "" || within(parent)(name)) && !slices.ContainsFunc(children, known) {
			children = append(children, levels[:depth])
		}
	}
	return map[string]any{"namespaces": children}, nil
}

func within(namespace string) func(string) bool {
	return func(name string) bool { return name == namespace || strings.HasPrefix(name, namespace+".") }
}

func noNamespace(name string) error {
	return refusal{http.StatusNotFound, "NoSuchNamespaceException", "Namespace does not exist: " + name}
}

func (s *server) namespace(r *http.Request) (string, error) {
	names, err := s.catalog.Namespaces(r.Context())
	if err != nil {
		return "", err
	}
	for _, name := range spellings(r, "namespace") {
		if slices.ContainsFunc(names, within(name)) {
			return name, nil
		}
	}
	return "", noNamespace(r.PathValue("namespace"))
}

func (s *server) loadNamespace(r *http.Request) (any, error) {
	name, err := s.namespace(r)
	return map[string]any{"namespace": strings.Split(name, "."), "properties": struct{}{}}, err
}

func (s *server) listTables(r *http.Request) (any, error) {
	namespace, err := s.namespace(r)
	if err != nil {
		return nil, err
	}
	names, err := s.catalog.Tables(r.Context(), namespace)
	identifiers := []any{}
	for _, name := range slices.Sorted(slices.Values(names)) {
		identifiers = append(identifiers, map[string]any{"namespace": strings.Split(namespace, "."), "name": name})
	}
	return map[string]any{"identifiers": identifiers}, err
}

func (s *server) loadTable(r *http.Request) (any, error) {
	for _, namespace := range spellings(r, "namespace") {
		for _, table := range spellings(r, "table") {
			version, err := s.catalog.Load(r.Context(), driver.Name{Schema: namespace, Table: table})
			if err != nil {
				return nil, err
			}
			if version.Metadata != nil {
				return describe(version)
			}
		}
	}
	message := fmt.Sprintf("Table does not exist: %s.%s", r.PathValue("namespace"), r.PathValue("table"))
	return nil, refusal{http.StatusNotFound, "NoSuchTableException", message}
}

// secretProperty matches the properties in which some engines keep a table's credentials.
var secretProperty = regexp.MustCompile(`(?i)secret|passw(or)?d|passphrase|credential|authorization|(access|account|shared|sse|api|private)[-._]?key|connection[-._]?string|(^|[-._])(token|pwd)($|[-._])`)

// secretSetting matches a value that is a list of settings, with a password among them.
var secretSetting = regexp.MustCompile(`(?i)(password|pwd|secret|token)\s*=`)

// isSecret also knows a URL with a password or a token.
func isSecret(key, value string) bool {
	return secretProperty.MatchString(key) || !strings.HasPrefix(key, "lakeql.") &&
		(secretSetting.MatchString(value) || strings.Contains(value, "://") && len(errs.SecretsIn(value)) > 0)
}

func describe(version catalog.Version) (any, error) {
	text, err := json.Marshal(version.Metadata)
	if err != nil {
		return nil, err
	}
	var metadata map[string]json.RawMessage
	if err := json.Unmarshal(text, &metadata); err != nil {
		return nil, err
	}
	properties := map[string]string{}
	maps.Copy(properties, version.Metadata.Properties())
	maps.DeleteFunc(properties, isSecret)
	metadata["properties"], err = json.Marshal(properties)
	return map[string]any{"metadata-location": version.Location, "metadata": metadata, "config": struct{}{}}, err
}
