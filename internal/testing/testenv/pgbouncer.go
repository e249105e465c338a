package testenv

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// PgBouncer starts a pooler in transaction mode, with three connections to the database of a PostgreSQL
// URL, and returns the URL of the pooler.
func PgBouncer(t testing.TB, database string) string {
	t.Helper()
	slow(t)
	home, _ := os.UserHomeDir()
	prefix := filepath.Join(cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(home, ".cache")), "lakeql", "pgbouncer")
	program, err := exec.LookPath(filepath.Join(prefix, "usr", "sbin", "pgbouncer"))
	if err != nil {
		program, err = exec.LookPath("pgbouncer")
	}
	if err != nil {
		absent(t, "PgBouncer")
	}

	address, err := url.Parse(database)
	require.NoError(t, err)
	password, _ := address.User.Password()
	port := FreePort(t)
	settings := filepath.Join(t.TempDir(), "pgbouncer.ini")
	require.NoError(t, os.WriteFile(settings, fmt.Appendf(nil, `[databases]
%s = host=%s port=%s user=%s password=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 3
server_round_robin = 1
`, address.Path[1:], address.Hostname(), address.Port(), address.User.Username(), password, port), 0o600))

	server := exec.CommandContext(t.Context(), program, settings)
	if os.Geteuid() == 0 {
		server.Args = append(server.Args, "--user=nobody")
	}
	libraries, _ := filepath.Glob(filepath.Join(prefix, "usr", "lib", "*-linux-*"))
	server.Env = append(os.Environ(), "LD_LIBRARY_PATH="+strings.Join(libraries, ":"))
	require.NoError(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() }) // the test's context has ended it

	address.Host = fmt.Sprint("127.0.0.1:", port)
	require.Eventually(t, func() bool {
		conn, err := net.Dial("tcp", address.Host)
		return err == nil && conn.Close() == nil
	}, time.Minute, 20*time.Millisecond, "PgBouncer did not start")
	return address.String()
}
