package main

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
)

// layers is the order of the packages, lowest first. A package is in the layer with the longest name
// that it starts with, and imports none from a higher one.
var layers = [][]string{
	{"internal/base/fold", "internal/base/location", "internal/base/decimalbytes", "internal/base/blocks"},
	{"schema", "storage", "partition", "internal/rows", "lakeql", "internal/base/errs", "internal/base/spill"},
	{"internal/value", "internal/rows/keys"},
	{"internal/objstore", "storage/", "internal/datafile", "internal/input"},
	{"internal/driver"},
	{"internal/engine", "internal/sql", "adapters/iceberg/internal", "adapters/trino/internal"},
	{"source", "input", "stream", "endpoint"},
	{"adapters"},
	{"cmd", "internal/testing"},
}

func layerOf(name string) (layer int, found string) {
	for i, names := range layers {
		for _, prefix := range names {
			if strings.HasPrefix(name, prefix) && len(prefix) > len(found) {
				layer, found = i, prefix
			}
		}
	}
	return layer, found
}

func TestPackagesKeepTheirOrderOfLayers(t *testing.T) {
	const module = "github.com/lakeqlgo/lakeql-go/"
	list := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")
	list.Dir = testenv.Root()
	out, err := list.Output()
	require.NoError(t, err)
	for line := range strings.Lines(string(out)) {
		words := strings.Fields(line)
		name := strings.TrimPrefix(words[0], module)
		own, group := layerOf(name)
		assert.NotEmpty(t, group, "%s is in no layer", name)
		isDriver := strings.HasPrefix(name, "adapters") || group == "internal/sql"
		for _, path := range words[1:] {
			imported, ours := strings.CutPrefix(path, module)
			layer, other := layerOf(imported)
			assert.False(t, ours && layer > own, "%s imports %s, which is above it", name, imported)
			assert.False(t, ours && isDriver && other == "internal/engine", "%s is a driver, and imports the engine", name)
			assert.False(t, ours && group == "internal/engine" && layer == own && other != group, "the engine imports the driver %s", imported)
		}
	}
}

func TestDriversKnowNothingOfWhatTheUserAskedFor(t *testing.T) {
	forbidden := regexp.MustCompile(`(?i)\bpair\b|\b(T|TABLE)_(all|latest)\b|"_(all|latest)"|dry[ -]?run|full[ _]?load|upsert|replace_?partitions|lakeql\.(Append|Delete)\b`)
	for _, folder := range []string{"adapters", "internal/sql"} {
		require.NoError(t, filepath.WalkDir(filepath.Join(testenv.Root(), folder), func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
				return err
			}
			text, err := os.ReadFile(path)
			assert.Empty(t, forbidden.FindAllString(string(text), -1), path)
			return err
		}))
	}
}
