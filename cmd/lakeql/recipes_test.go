package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
)

// A recipe's sh blocks run in order, in a folder that has only examples/. Each text block must be in what
// the block before it printed.
func TestRecipes(t *testing.T) {
	pages, err := filepath.Glob(filepath.Join(testenv.Root(), "docs", "recipes", "*.md"))
	require.NoError(t, err)
	for _, page := range pages {
		t.Run(strings.TrimSuffix(filepath.Base(page), ".md"), func(t *testing.T) {
			t.Parallel()
			dir := withExamples(t)
			blocks := regexp.MustCompile("(?s)```(\\w*)\n(.*?)```").FindAllStringSubmatch(readDoc(t, "docs/recipes/"+filepath.Base(page)), -1)
			printed, compared := "", 0
			for _, block := range blocks {
				switch block[1] {
				case "sh":
					shell := exec.CommandContext(t.Context(), "sh", "-ec", block[2])
					shell.Dir, shell.Env = dir, environ()
					out, err := shell.CombinedOutput()
					require.NoError(t, err, "%s%s", block[2], out)
					printed = string(out)
				case "text":
					require.Contains(t, printed, block[2])
					compared++
				}
			}
			require.Positive(t, compared, "a recipe shows its result in a text block")
		})
	}
}

// withExamples returns a new folder that has a copy of examples/.
func withExamples(t *testing.T) string {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(filepath.Join(dir, "examples"), os.DirFS(filepath.Join(testenv.Root(), "examples"))))
	return dir
}
