package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
)

// A program that imports one package must not pay for the clients of the others.
func TestWhatEachPublicPackageLinks(t *testing.T) {
	const module = "github.com/lakeqlgo/lakeql-go/"
	objectStores := []string{"storage/azure", "storage/sftp", "input", "input/arrowv17", "stream", "adapters/iceberg", "adapters/trino"}
	mayLink := map[string][]string{
		"github.com/trinodb/":                     {"adapters/trino"},
		"github.com/microsoft/go-mssqldb":         {"adapters/fabric"},
		"github.com/Azure/":                       {"adapters/fabric", "storage/azure"},
		"github.com/pkg/sftp":                     {"storage/sftp"},
		"github.com/jackc/pgx":                    {"adapters/postgres", "adapters/iceberg"},
		"github.com/apache/iceberg-go":            {"adapters/iceberg"},
		"modernc.org/sqlite":                      {"adapters/iceberg"},
		"github.com/apache/arrow/go/v17":          {"input/arrowv17"},
		"github.com/aws/aws-sdk-go-v2/service/s3": append([]string{"storage/s3"}, objectStores...),
		"github.com/minio/minio-go":               append([]string{"storage/minio"}, objectStores...),
		"cloud.google.com/go/storage":             nil,
		"github.com/spf13/cobra":                  nil,
		module + "internal/testing/testenv":       nil,
	}
	list := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.Name}} {{.ImportPath}} {{join .Deps " "}}`, "./...")
	list.Dir = testenv.Root()
	out, err := list.Output()
	require.NoError(t, err)
	var checked []string
	for line := range strings.Lines(string(out)) {
		words := strings.Fields(line)
		name := strings.TrimPrefix(words[1], module)
		if words[0] == "main" || slices.Contains(strings.Split(name, "/"), "internal") {
			continue
		}
		checked = append(checked, name)
		for client, allowed := range mayLink {
			linked := slices.ContainsFunc(words[2:], func(dep string) bool { return strings.HasPrefix(dep, client) })
			if linked && !slices.Contains(allowed, name) {
				t.Errorf("%s links %s", name, client)
			}
		}
	}
	require.Subset(t, checked, []string{"lakeql", "input", "adapters/iceberg", "adapters/trino", "adapters/fabric"})
}
