//go:build unix

package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
)

func TestScriptsWithSFTP(t *testing.T) {
	config, url, folder := testenv.OpenSSH(t)
	runScripts(t, "testdata/sftp", []string{"REMOTE=" + url + folder, "FOLDER=" + folder, "KEY=" + config.SFTP.KeyFile, "HOSTS=" + config.SFTP.KnownHosts})
}

// The stand-in is a proxy, as no name with a bucket in it leads to this machine.
func TestVirtualHostAddressing(t *testing.T) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Host != "inbox.s3.test" || r.URL.Path != "/a.csv" {
			w.WriteHeader(http.StatusTeapot)
			return
		}
		w.Header().Set("ETag", `"1"`)
		w.Header().Set("Last-Modified", "Mon, 01 Jan 2024 00:00:00 GMT")
		w.Header().Set("Content-Length", "5")
		_, _ = fmt.Fprint(w, "id\n1\n")
	}))
	defer proxy.Close()
	folder := t.TempDir()
	settings := "sources: {default: {type: iceberg, location: lake, storage: {endpoint: 'http://s3.test', addressing: virtual, access_key_id: a, secret_access_key: hunter2}}}"
	require.NoError(t, os.WriteFile(filepath.Join(folder, "lakeql.yaml"), []byte(settings), 0o600))
	for _, client := range []string{"s3", "minio"} {
		load := exec.CommandContext(t.Context(), "lakeql", "load", "s3://inbox/a.csv", "--table", "t", "--storage", client)
		load.Dir, load.Env = folder, []string{"HTTP_PROXY=" + proxy.URL, "AWS_EC2_METADATA_DISABLED=true"}
		out, err := load.CombinedOutput()
		require.NoError(t, err, string(out))
		require.Contains(t, string(out), "1 row")
	}
}

func TestServeRunsUntilItIsStopped(t *testing.T) {
	serve := exec.CommandContext(t.Context(), "lakeql", "serve", "--lake", t.TempDir(), "--listen", "127.0.0.1:0", "--json")
	serve.Env = append(os.Environ(), "LAKEQL_TOKEN=open")
	out, err := serve.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, serve.Start())
	var announced struct{ URL string }
	require.NoError(t, json.NewDecoder(bufio.NewReader(out)).Decode(&announced))
	require.True(t, strings.HasPrefix(announced.URL, "http://127.0.0.1:"), announced.URL)
	for token, status := range map[string]int{"open": http.StatusOK, "": http.StatusUnauthorized} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, announced.URL+"/v1/namespaces", nil)
		require.NoError(t, err)
		request.Header.Set("Authorization", "Bearer "+token)
		reply, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		require.NoError(t, reply.Body.Close())
		require.Equal(t, status, reply.StatusCode)
	}
	require.NoError(t, serve.Process.Signal(syscall.SIGTERM))
	require.NoError(t, serve.Wait())
}
