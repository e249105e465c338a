package testenv

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// HiveMetastore runs Hive's metastore until the test ends, and returns its thrift:// address. It takes
// folders and s3a:// locations.
func HiveMetastore(t testing.TB) string {
	t.Helper()
	return "thrift://" + java(t, "Metastore.java", []string{"hive/pyspark/jars/*.jar"})
}

// RESTCatalog runs Iceberg's own REST handlers until the test ends, and returns their address. A table
// whose location is left to them goes below warehouse.
func RESTCatalog(t testing.TB, warehouse string) string {
	t.Helper()
	const trino = "services/opt/trino-server/"
	jars := []string{trino + "lib/jackson-annotations-*", trino + "lib/slf4j-api-*"}
	for _, name := range []string{"iceberg", "jackson-core", "jackson-databind", "caffeine", "avro", "httpcore5", "httpclient5", "RoaringBitmap"} {
		jars = append(jars, trino+"plugin/iceberg/"+name+"-*")
	}
	return "http://" + java(t, "RestCatalog.java", jars, warehouse)
}

// java runs one of the servers in the folder java, and returns its host and port once it listens.
func java(t testing.TB, source string, patterns []string, args ...string) string {
	t.Helper()
	program := Program(t, "java")
	var jars []string
	for _, pattern := range patterns {
		found, _ := filepath.Glob(filepath.Join(filepath.Dir(program), "..", "..", pattern))
		if len(found) == 0 {
			absent(t, pattern)
		}
		jars = append(jars, found...)
	}
	port, folder := fmt.Sprint(FreePort(t)), t.TempDir()
	log, err := os.Create(filepath.Join(folder, "log"))
	require.NoError(t, err)
	server := exec.Command(program, append([]string{"-Xmx768m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Djava.net.preferIPv4Stack=true",
		"-cp", strings.Join(jars, string(os.PathListSeparator)), filepath.Join(Root(), "internal", "testing", "testenv", "java", source), port}, args...)...)
	server.Dir, server.Stdout, server.Stderr = folder, log, log
	require.NoError(t, server.Start())
	ended := make(chan struct{})
	go func() {
		_, _ = server.Wait(), log.Close()
		close(ended)
	}()
	t.Cleanup(func() {
		_ = server.Process.Kill()
		<-ended
	})
	address := "127.0.0.1:" + port
	for deadline := time.Now().Add(5 * time.Minute); time.Now().Before(deadline); {
		if conn, err := net.Dial("tcp", address); err == nil {
			_ = conn.Close()
			return address
		}
		select {
		case <-ended:
			deadline = time.Now()
		case <-time.After(100 * time.Millisecond):
		}
	}
	output, _ := os.ReadFile(log.Name())
	t.Fatalf("%s did not start: %s", source, output)
	return ""
}
