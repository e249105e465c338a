package trino

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// imitation makes the real Trino behave as servers do that cannot be had here. Any function may be nil.
type imitation struct {
	// request may change a request's headers, and returns the statement to pass on, if it has one.
	request func(r *http.Request, statement string) string
	// answer returns a reply in the server's place, or nil.
	answer func(statement string) []byte
	// reply gets each reply to a statement, and returns it or another.
	reply func(statement string, body []byte) []byte
}

// through returns a source that reaches Trino through a proxy.
func (r *rig) through(im imitation) *Source {
	var statements sync.Map // by query id
	trino := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: fmt.Sprint("127.0.0.1:", r.settings.Port)})
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		statement := string(must(io.ReadAll(request.Body)))
		if im.request != nil {
			statement = im.request(request, statement)
		}
		if im.answer != nil && im.answer(statement) != nil {
			_, _ = w.Write(im.answer(statement))
			return
		}
		request.Body, request.ContentLength = io.NopCloser(strings.NewReader(statement)), int64(len(statement))
		request.Header.Del("Accept-Encoding")
		recorded := httptest.NewRecorder()
		trino.ServeHTTP(recorded, request)
		body := recorded.Body.Bytes()
		var reply struct{ ID string }
		if json.Unmarshal(body, &reply) == nil && reply.ID != "" && im.reply != nil {
			first, _ := statements.LoadOrStore(reply.ID, statement)
			body = im.reply(first.(string), body)
		}
		w.WriteHeader(recorded.Code)
		_, _ = w.Write(body)
	}))
	r.t.Cleanup(proxy.Close)
	behind := *r
	behind.settings.Port = proxy.Listener.Addr().(*net.TCPAddr).Port
	return behind.reopen()
}

// resultCache answers a query that it has seen with the same rows. It ignores comments, and passes on
// what calls random().
func resultCache() imitation {
	var results sync.Map
	comments := regexp.MustCompile(`/\*.*?\*/`)
	return imitation{
		answer: func(statement string) []byte {
			cached, _ := results.Load(comments.ReplaceAllString(statement, ""))
			body, _ := cached.([]byte)
			return body
		},
		reply: func(statement string, body []byte) []byte {
			var reply map[string]json.RawMessage
			query := strings.HasPrefix(statement, "SELECT") || strings.HasPrefix(statement, "WITH")
			if json.Unmarshal(body, &reply) == nil && reply["data"] != nil && query && !strings.Contains(statement, "random()") {
				delete(reply, "nextUri")
				results.Store(comments.ReplaceAllString(statement, ""), must(json.Marshal(reply)))
			}
			return body
		},
	}
}

func TestARetryBehindAResultCacheCommitsOnce(t *testing.T) {
	r := newRig(t, "iceberg")
	r.Source = r.through(resultCache())
	clock := func() []string { return drain(t, must(r.Query(t.Context(), "SELECT now()"))) }
	require.Equal(t, clock(), clock(), "the proxy does not cache")

	r.must(lakeql.Load{ID: "1"}, "id\n1\n")
	r.must(lakeql.Load{ID: "2"}, "id\n2\n")
	require.Equal(t, lakeql.AlreadyLoaded, r.must(lakeql.Load{ID: "2"}, "id\n2\n").Status)
	require.Equal(t, []string{"1", "2"}, r.query("SELECT * FROM ~.t"))
}

// The gateway sends each statement about running queries to a cluster that has none.
func TestARetryBehindAGatewayKillsItsFirstAttempt(t *testing.T) {
	r := newRig(t, "iceberg")
	r.must(lakeql.Load{}, "id\n1\n")
	id := r.runningLoad("t", "slow")
	r.Source = r.through(imitation{request: func(_ *http.Request, statement string) string {
		if strings.Contains(statement, "system.runtime") {
			return strings.ReplaceAll(statement, id, "elsewhere")
		}
		return statement
	}})
	require.Equal(t, lakeql.Committed, r.must(lakeql.Load{ID: "slow"}, "id\n2\n").Status)
	require.Equal(t, []string{"USER_CANCELED"}, r.query("SELECT error_code FROM system.runtime.queries WHERE query_id = '"+id+"'"))
}

var rollbackProcedure = regexp.MustCompile(`^ALTER TABLE ("\w+")\."(\w+)"\."(\w+)" EXECUTE rollback_to_snapshot\((\d+)\)$`)

// presentTrino takes a token for the user that it names, has Iceberg under another connector's name,
// prints a DEFAULT before NOT NULL, and has a rollback only as a table procedure.
var presentTrino = imitation{
	request: func(r *http.Request, statement string) string {
		r.SetBasicAuth(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), "")
		if strings.HasPrefix(statement, "CALL") && strings.Contains(statement, "rollback_to_snapshot") {
			return "CALL system.deprecated()"
		}
		return rollbackProcedure.ReplaceAllString(statement, `CALL $1.system.rollback_to_snapshot('$2', '$3', $4)`)
	},
	reply: func(statement string, body []byte) []byte {
		switch {
		case strings.Contains(statement, "connector_name"):
			return bytes.ReplaceAll(body, []byte(`[["iceberg"]]`), []byte(`[["lakehouse"]]`))
		case strings.HasPrefix(statement, "SHOW CREATE TABLE"):
			return bytes.ReplaceAll(body, []byte(" NOT NULL"), []byte(" DEFAULT 7 NOT NULL"))
		}
		return body
	},
}

func TestPresentTrino(t *testing.T) {
	r := newRig(t, "iceberg", func(_ *testing.T, c *Config) { c.Token = "ann" })
	r.Source = r.through(presentTrino)
	require.Equal(t, "lakehouse", must(r.cluster.catalog(t.Context(), "")).Connector)
	require.Equal(t, []string{`{"u":"ann"}`}, drain(t, must(r.Query(t.Context(), "SELECT current_user AS u"))))

	r.exec("CREATE SCHEMA ~", "CREATE TABLE ~.t (id bigint NOT NULL COMMENT 'the key', v varchar)", "INSERT INTO ~.t VALUES (1, 'a')")
	before := r.query("SHOW CREATE TABLE ~.t")
	r.must(lakeql.Load{Strategy: lakeql.FullLoad}, "id,v\n2,b\n")
	require.Equal(t, []string{"2|b"}, r.query("SELECT * FROM ~.t"))
	_, err := r.Alter(t.Context(), "t", lakeql.Alter{Types: map[string]schema.Type{"id": {Kind: schema.String}}, Rewrite: true})
	require.ErrorIs(t, err, lakeql.ErrUnsupported)
	require.Equal(t, before, r.query("SHOW CREATE TABLE ~.t"))

	must(r.Rollback(t.Context(), "t", lakeql.Rollback{}))
	require.Equal(t, []string{"1|a"}, r.query("SELECT * FROM ~.t"))
	if testenv.Soak() {
		r.must(lakeql.Load{Table: "new", Strategy: lakeql.Upsert, Key: []string{"id"}}, "id,v\n1,a\n")
		r.must(lakeql.Load{Table: "new", Strategy: lakeql.Upsert}, "id,v\n1,b\n")
		require.Equal(t, []string{"1|b"}, r.query("SELECT * FROM ~.new"))
	}
}
