package trino

import (
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// standIn speaks just enough of Trino's protocol, over TLS, to answer each statement with one value.
type standIn struct {
	*httptest.Server
	config Config
	// answer replies to the request that starts a query.
	answer func(w http.ResponseWriter, r *http.Request)

	mu       sync.Mutex
	requests []*http.Request
}

func answerValue(w http.ResponseWriter, _ *http.Request) {
	_, _ = io.WriteString(w, `{"id": "q", "columns": [{"name": "v", "type": "varchar", "typeSignature": {"rawType": "varchar"}}], "data": [["iceberg"]]}`)
}

func answerError(name string) func(http.ResponseWriter, *http.Request) {
	return func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `{"id": "q", "error": {"errorName": %q, "message": "no, s3cret"}}`, name)
	}
}

func answerStatus(status int) func(http.ResponseWriter, *http.Request) {
	return func(w http.ResponseWriter, r *http.Request) { http.Error(w, r.Header.Get("Authorization"), status) }
}

func newStandIn(t *testing.T) *standIn {
	s := &standIn{answer: answerValue}
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.requests = append(s.requests, r)
		s.mu.Unlock()
		switch r.Method {
		case http.MethodPost:
			_, _ = fmt.Fprintf(w, `{"id": "q", "nextUri": "%s/v1/statement/queued/q"}`, s.URL)
		case http.MethodDelete:
			w.WriteHeader(http.StatusNoContent)
		default:
			s.answer(w, r)
		}
	}))
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	s.StartTLS()
	t.Cleanup(s.Close)
	s.config = Config{
		Host: "127.0.0.1", Port: s.Listener.Addr().(*net.TCPAddr).Port, CAFile: filepath.Join(t.TempDir(), "ca.pem"),
		Catalog: "c", User: "ann", Password: "s3cret", Retries: 1,
	}
	require.NoError(t, os.WriteFile(s.config.CAFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw}), 0o600))
	return s
}

func (s *standIn) open(t *testing.T) *Source {
	source, err := Open(t.Context(), s.config)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, source.Close()) })
	return source
}

func (s *standIn) count(method string) (n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.requests {
		if r.Method == method {
			n++
		}
	}
	return n
}

func TestLoginAndSession(t *testing.T) {
	s := newStandIn(t)
	s.config.Impersonate, s.config.Source, s.config.Schema = "bob", "nightly", "ads"
	require.Equal(t, []string{"iceberg"}, must(s.open(t).Schemas(t.Context())))
	for _, r := range s.requests {
		user, password, _ := r.BasicAuth()
		require.Equal(t, []string{"ann", "s3cret", "bob"}, []string{user, password, r.Header.Get("X-Trino-User")})
	}
	for header, value := range map[string]string{"Source": "nightly", "Catalog": "c", "Schema": "ads", "Time-Zone": "UTC"} {
		require.Equal(t, value, s.requests[0].Header.Get("X-Trino-"+header))
	}

	s.config.Password, s.config.Token = "", "t0ken"
	must(s.open(t).Schemas(t.Context()))
	require.Equal(t, "Bearer t0ken", s.requests[len(s.requests)-1].Header.Get("Authorization"))

	s.config.User, s.config.Impersonate = "", ""
	must(s.open(t).Schemas(t.Context()))
	require.NotContains(t, s.requests[len(s.requests)-1].Header, "X-Trino-User")

	s.config.CAFile, s.config.TLS = "", true
	_, err := s.open(t).Schemas(t.Context())
	require.ErrorContains(t, err, "CA file")
}

func TestErrorsHaveTheirKindAndNoSecret(t *testing.T) {
	for name, c := range map[string]struct {
		answer func(http.ResponseWriter, *http.Request)
		kind   error
	}{
		"401":        {answerStatus(http.StatusUnauthorized), lakeql.ErrAuth},
		"503":        {answerStatus(http.StatusServiceUnavailable), lakeql.ErrNetwork},
		"504":        {answerStatus(http.StatusGatewayTimeout), lakeql.ErrTimeout},
		"denied":     {answerError("PERMISSION_DENIED"), lakeql.ErrAuth},
		"killed":     {answerError("USER_CANCELED"), lakeql.ErrCancelled},
		"syntax":     {answerError("SYNTAX_ERROR"), lakeql.ErrQuery},
		"conflict":   {answerError("TRANSACTION_CONFLICT"), lakeql.ErrConflict},
		"not Trino":  {func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>") }, lakeql.ErrNetwork},
		"empty JSON": {func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "{}") }, lakeql.ErrNetwork},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStandIn(t)
			s.answer = c.answer
			_, err := s.open(t).Schemas(t.Context())
			require.ErrorIs(t, err, c.kind)
			require.NotContains(t, err.Error(), "s3cret")
			require.NotContains(t, err.Error(), strings.TrimPrefix(s.requests[0].Header.Get("Authorization"), "Basic "))
		})
	}

	source := must(Open(t.Context(), Config{Host: "127.0.0.1", Port: testenv.FreePort(t), Catalog: "c", Retries: -1}))
	_, err := source.Schemas(t.Context())
	require.ErrorIs(t, err, lakeql.ErrNetwork)
	require.False(t, source.Doctor(t.Context())[0].OK)
}

func TestOnlyReadsAreRepeated(t *testing.T) {
	s := newStandIn(t)
	source := s.open(t)
	must(source.cluster.catalog(t.Context(), ""))
	s.answer, s.requests = answerError("NO_NODES_AVAILABLE"), nil
	_, err := source.Query(t.Context(), "INSERT INTO t VALUES 1")
	require.ErrorIs(t, err, lakeql.ErrQuery)
	require.Equal(t, 1, s.count(http.MethodPost))
	_, err = source.Schemas(t.Context())
	require.ErrorIs(t, err, lakeql.ErrQuery)
	require.Equal(t, 3, s.count(http.MethodPost))
}

func TestAQueryRunsUntilItsTasksHaveEnded(t *testing.T) {
	s := newStandIn(t)
	c := s.open(t).cluster.client
	for info, want := range map[string]bool{
		`{"state": "QUEUED"}`: true, `{"state": "FAILED", "finalQueryInfo": false}`: true,
		`{"state": "FINISHED"}`: false, `{"state": "FAILED", "finalQueryInfo": true}`: false,
	} {
		s.answer = func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, info) }
		require.Equal(t, want, must(c.Running(t.Context(), "q")), info)
	}
	s.answer = answerStatus(http.StatusGone)
	require.False(t, must(c.Running(t.Context(), "q")))
	s.answer = answerStatus(http.StatusForbidden)
	_, err := c.Running(t.Context(), "q")
	require.ErrorIs(t, err, lakeql.ErrAuth)

	s.answer = func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/v1/query/q" {
			http.NotFound(w, r)
			return
		}
		_, _ = io.WriteString(w, `{"id": "q", "columns": [{"name": "v", "typeSignature": {"rawType": "boolean"}}], "data": [[true]]}`)
	}
	require.True(t, must(c.Running(t.Context(), "q")), "a statement asks where a proxy passes nothing else")
}

func TestATimeOutKillsTheQuery(t *testing.T) {
	s := newStandIn(t)
	s.config.Timeout = time.Second
	s.answer = func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
	_, err := s.open(t).Schemas(t.Context())
	require.ErrorIs(t, err, lakeql.ErrTimeout)
	require.Positive(t, s.count(http.MethodDelete))
}

func TestWrongSettings(t *testing.T) {
	for want, config := range map[string]Config{
		"a host":         {Host: "https://ann:s3cret@trino", Catalog: "c"},
		"a catalog":      {Host: "h"},
		"TLS":            {Host: "h", Catalog: "c", Password: "s3cret"},
		"not both":       {Host: "h", Catalog: "c", TLS: true, Password: "s3cret", Token: "s3cret"},
		"write strategy": {Host: "h", Catalog: "c", WriteStrategy: "copy"},
		"table property": {Host: "h", Catalog: "c", TableProperties: map[string]string{"a) --": "1"}},
		"CA file":        {Host: "h", Catalog: "c", CAFile: filepath.Join(t.TempDir(), "none")},
	} {
		_, err := Open(context.Background(), config)
		require.ErrorIs(t, err, lakeql.ErrConfig)
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "s3cret")
	}
}
