// Package testenv gives tests the services that `make up` starts. Where one is absent a test is
// skipped, but under CI it fails.
package testenv

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"database/sql"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	_ "github.com/trinodb/trino-go-client/trino" // the driver behind Trino

	"github.com/lakeqlgo/lakeql-go/storage"
)

// No test, and no program that a test starts, may ask the machine's metadata service for credentials.
func init() { _ = os.Setenv("AWS_EC2_METADATA_DISABLED", "true") }

// root is found before any test changes its folder.
var root = func() string {
	folder, _ := os.Getwd()
	for ; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, "go.mod")); err == nil {
			break
		}
	}
	return folder
}()

// Root returns the checkout's folder.
func Root() string { return root }

// Soak reports whether the long runs of `make soak` are wanted.
func Soak() bool { return os.Getenv("LAKEQL_SOAK") != "" }

// slow skips a test that needs a service or another program, under `make quick`.
func slow(t testing.TB) {
	t.Helper()
	if os.Getenv("LAKEQL_QUICK") != "" {
		t.Skip("`make quick` starts no service")
	}
}

func absent(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("%s is missing, and CI may not skip a test", what)
	}
	t.Skipf("%s is missing: `make up` brings it, with micromamba or conda", what)
}

// Environ returns every KEY=value line of testenv/.run/env.
func Environ(t testing.TB) []string {
	t.Helper()
	slow(t)
	text, err := os.ReadFile(filepath.Join(Root(), "testenv", ".run", "env"))
	if err != nil {
		absent(t, "the test environment")
	}
	return strings.Split(strings.TrimSpace(string(text)), "\n")
}

// Env returns one value of testenv/.run/env: TRINO_PORT, POSTGRES_URL, CATALOG_URL, LAKE_LOCATION,
// HIVE_LOCATION, S3_ENDPOINT, S3_BUCKET or an AWS_ setting.
func Env(t testing.TB, key string) string {
	t.Helper()
	for _, line := range Environ(t) {
		if value, ok := strings.CutPrefix(line, key+"="); ok {
			return value
		}
	}
	t.Fatalf("testenv/.run/env has no %s", key)
	return ""
}

// Config returns the path of a lakeql.yaml with the sources lake, trino, hive and postgres.
func Config(t testing.TB) string {
	t.Helper()
	Environ(t)
	return filepath.Join(Root(), "testenv", ".run", "lakeql.yaml")
}

// S3 returns MinIO's settings, and a location there that nothing else uses.
func S3(t testing.TB) (storage.Config, string) {
	t.Helper()
	return storage.Config{
		Endpoint:        Env(t, "S3_ENDPOINT"),
		Region:          Env(t, "AWS_REGION"),
		AccessKeyID:     Env(t, "AWS_ACCESS_KEY_ID"),
		SecretAccessKey: Env(t, "AWS_SECRET_ACCESS_KEY"),
	}, "s3://" + Env(t, "S3_BUCKET") + "/tests/" + Name(t)
}

// Name returns a new lower-case identifier.
func Name(testing.TB) string { return "t_" + strings.ToLower(rand.Text()[:12]) }

// Trino returns a connection whose default catalog is iceberg.
func Trino(t testing.TB) *sql.DB {
	t.Helper()
	db, err := sql.Open("trino", fmt.Sprintf("http://test@127.0.0.1:%s?catalog=iceberg", Env(t, "TRINO_PORT")))
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

// Program returns the path of a program that `make up` installs.
func Program(t testing.TB, name string) string {
	t.Helper()
	slow(t)
	home, _ := os.UserHomeDir()
	cache := cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(home, ".cache"))
	for _, prefix := range []string{"tools", "services"} {
		if path, err := exec.LookPath(filepath.Join(cache, "lakeql", prefix, "bin", name)); err == nil {
			return path
		}
	}
	absent(t, name)
	return ""
}

// Python runs a script file, with PyIceberg, PyArrow and DuckDB at hand, and returns its output.
func Python(t testing.TB, script string, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), Program(t, "python"), append([]string{script}, args...)...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	require.NoError(t, err, "%s: %s%s", script, out, &stderr)
	return out
}

// Shared returns the path of a public test file, which is kept beside the checkout, in ../shared/data.
// Without it the test is skipped, under CI too.
func Shared(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(Root(), "..", "shared", "data", filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		t.Skipf("../shared/data/%s is not beside this checkout", name)
	}
	return path
}

// FreePort returns a loopback port that nothing listens on.
func FreePort(t testing.TB) int {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, listener.Close())
	return listener.Addr().(*net.TCPAddr).Port
}
