package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// OwnPostgres is a server of one test, which may restart it.
type OwnPostgres struct {
	URL              string
	programs, folder string
}

// StartPostgres starts a server with a logical log.
func StartPostgres(t testing.TB) *OwnPostgres {
	t.Helper()
	p := &OwnPostgres{programs: filepath.Dir(Program(t, "pg_ctl"))}
	if os.Geteuid() == 0 {
		p.programs = "/var/cache/lakeql/postgresql/bin" // where testenv.sh puts it for another user
	}
	home, err := os.MkdirTemp("/tmp", "lakeql-postgres-")
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	require.NoError(t, os.Chmod(home, 0o777))
	p.folder = filepath.Join(home, "cluster")
	port := FreePort(t)
	p.run(t, "initdb", "--no-sync", "--username=lakeql", "--auth=trust", "--encoding=UTF8", "--locale=C", "--set=wal_level=logical",
		"--set=listen_addresses=127.0.0.1", fmt.Sprint("--set=port=", port), "--set=unix_socket_directories=", "--set=fsync=off")
	p.run(t, "pg_ctl", "start", "--log", filepath.Join(home, "log"))
	t.Cleanup(func() { p.run(t, "pg_ctl", "stop", "--mode=immediate") })
	p.URL = fmt.Sprintf("postgres://lakeql@127.0.0.1:%d/postgres", port)
	return p
}

// Restart stops the server in a mode of pg_ctl's, and starts it again.
func (p *OwnPostgres) Restart(t testing.TB, mode string) {
	t.Helper()
	p.run(t, "pg_ctl", "restart", "--mode="+mode, "--log", filepath.Join(filepath.Dir(p.folder), "log"))
}

func (p *OwnPostgres) run(t testing.TB, program string, args ...string) {
	t.Helper()
	words := append([]string{filepath.Join(p.programs, program), "--pgdata", p.folder}, args...)
	if os.Geteuid() == 0 {
		words = append([]string{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"}, words...)
	}
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir = filepath.Dir(p.folder)
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
}
