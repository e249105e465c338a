package testenv

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/storage"
)

// Installed returns the path of a file below the folder that `make up` installs programs in.
func Installed(t testing.TB, name string) string {
	t.Helper()
	slow(t)
	home, _ := os.UserHomeDir()
	path := filepath.Join(cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(home, ".cache")), "lakeql", name)
	if _, err := os.Stat(path); err != nil {
		absent(t, name)
	}
	return path
}

// runOn runs a server for the length of a test, and waits until it listens on a loopback port.
func runOn(t testing.TB, port int, server *exec.Cmd) {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	server.Stdout, server.Stderr = log, log
	require.NoError(t, server.Start())
	ended := make(chan struct{})
	go func() {
		_ = server.Wait()
		close(ended)
	}()
	t.Cleanup(func() {
		_ = server.Process.Kill()
		<-ended
		_ = log.Close()
		if text, _ := os.ReadFile(log.Name()); t.Failed() {
			t.Logf("%s said: %s", server.Path, text)
		}
	})
	for {
		if conn, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
			require.NoError(t, conn.Close())
			return
		}
		select {
		case <-ended:
			t.Fatalf("%s ended", server.Path)
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// Azurite starts Azure's emulator, and returns its settings and an empty container's location.
func Azurite(t testing.TB) (storage.Config, string) {
	t.Helper()
	port, key := FreePort(t), base64.StdEncoding.EncodeToString([]byte(rand.Text()))
	server := exec.Command(Installed(t, "azurite/node_modules/.bin/azurite-blob"), "--blobHost", "127.0.0.1", "--blobPort", strconv.Itoa(port),
		"--inMemoryPersistence", "--silent", "--disableTelemetry", "--skipApiVersionCheck")
	server.Dir, server.Env = t.TempDir(), append(os.Environ(), "AZURITE_ACCOUNTS=lakeql:"+key)
	runOn(t, port, server)

	settings := storage.Azure{AccountKey: key, Endpoint: fmt.Sprintf("http://127.0.0.1:%d/lakeql", port)}
	credential, err := azblob.NewSharedKeyCredential("lakeql", key)
	require.NoError(t, err)
	client, err := azblob.NewClientWithSharedKeyCredential(settings.Endpoint, credential, nil)
	require.NoError(t, err)
	_, err = client.CreateContainer(t.Context(), "data", nil)
	require.NoError(t, err)
	return storage.Config{Azure: settings}, "abfss://data@lakeql.dfs.core.windows.net"
}
