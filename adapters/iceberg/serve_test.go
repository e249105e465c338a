package iceberg

import (
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
)

func TestTrinoQueriesAServedBucket(t *testing.T) {
	r, want := upserted(t)
	listener, err := net.Listen("tcp", "127.0.0.1:"+testenv.Env(t, "SERVE_PORT"))
	require.NoError(t, err)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: r.lake.Handler("")}}
	server.Start()
	defer server.Close()

	trino, schema := testenv.Trino(t), "served."+r.config.Schema
	ask := func(query string) (answer string) {
		require.NoError(t, trino.QueryRowContext(t.Context(), query).Scan(&answer))
		return answer
	}
	rows := "SELECT listagg(format('%s,%s', id, v), ' ') WITHIN GROUP (ORDER BY id) FROM " + schema + ".t"
	require.Equal(t, "t", ask("SHOW TABLES FROM "+schema))
	require.Equal(t, want, ask(rows))
	r.upsert("id,v 8,c")
	require.Equal(t, want+" 8,c", ask(rows))
	_, err = trino.ExecContext(t.Context(), "DROP TABLE "+schema+".t")
	require.Error(t, err)
	require.Len(t, r.sorted(), 7)
}

func TestTheServerOnlyReads(t *testing.T) {
	r := openRig(t, Config{Location: t.TempDir(), TableProperties: map[string]string{"s3.secret-access-key": "hunter2", "owner": "sales",
		"header.Authorization": "Bearer hunter2", "db.pwd": "hunter2", "dsn": "host=db password=hunter2",
		"source": "postgres://me:hunter2@db/shop", "wiki": "https://wiki/sales?page=1"}}, `"a b".t`)
	r.append("id 1")
	const table = "/v1/namespaces/a%20b/tables/t"
	for _, c := range []struct {
		token, request, host, authorization string
		status                              int
		body                                string
	}{
		{request: "GET /v1/config", status: 200, body: `{"defaults":{},"overrides":{}}`},
		{request: "GET /v1/namespaces", status: 200, body: `{"namespaces":[["a b"]]}`},
		{request: "GET /v1/namespaces?parent=a+b", status: 200, body: `{"namespaces":[]}`},
		{request: "GET /v1/namespaces/a+b/tables", status: 200, body: `[{"name":"t","namespace":["a b"]}]`},
		{request: "GET /v1/namespaces/none/tables", status: 404, body: "NoSuchNamespaceException"},
		{request: "GET " + table, status: 200, body: `"owner":"sales"`},
		{request: "GET " + table, status: 200, body: `"wiki":"https://wiki/sales?page=1"`},
		{request: "HEAD " + table, status: 204},
		{request: "GET " + table + "2", status: 404, body: "NoSuchTableException"},
		{request: "POST " + table + "/metrics", status: 204},
		{request: "POST " + table, status: 403, body: "read-only"},
		{request: "DELETE " + table, status: 403, body: "read-only"},
		{request: "POST /v1/namespaces", status: 403, body: "read-only"},
		{request: "GET " + table, host: "lake.example", status: 403},
		{request: "GET " + table, host: "[::1]:8181", status: 200},
		{request: "GET " + table, token: "open", status: 401},
		{request: "GET " + table, token: "open", authorization: "Bearer opens", status: 401},
		{request: "GET " + table, token: "open", authorization: "Bearer open", host: "lake.example", status: 200},
	} {
		method, path, _ := strings.Cut(c.request, " ")
		request, reply := httptest.NewRequest(method, "http://localhost:8181"+path, nil), httptest.NewRecorder()
		if c.host != "" {
			request.Host = c.host
		}
		request.Header.Set("Authorization", c.authorization)
		r.lake.Handler(c.token).ServeHTTP(reply, request)
		require.Equal(t, c.status, reply.Code, c)
		require.Contains(t, reply.Body.String(), c.body, c)
		require.NotContains(t, reply.Body.String(), "hunter2")
	}
	require.Equal(t, "id 1", r.rows())
}
