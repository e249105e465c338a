package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/testenv"
)

func readDoc(t *testing.T, name string) string {
	text, err := os.ReadFile(filepath.Join(testenv.Root(), name))
	require.NoError(t, err)
	return string(text)
}

// Each lakeql line of the README's sh blocks runs, in order, in a folder that has only examples/.
func TestReadmeCommands(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(filepath.Join(dir, "examples"), os.DirFS(filepath.Join(testenv.Root(), "examples"))))
	ran := 0
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(readDoc(t, "README.md"), -1) {
		for line := range strings.Lines(strings.ReplaceAll(block[1], "\\\n", " ")) {
			if strings.HasPrefix(line, "lakeql ") {
				shell := exec.CommandContext(t.Context(), "sh", "-c", line)
				shell.Dir, shell.Env = dir, environ()
				out, err := shell.CombinedOutput()
				require.NoError(t, err, "%s%s", line, out)
				ran++
			}
		}
	}
	require.Positive(t, ran)
}

func TestEveryCommandAndFlagIsDocumented(t *testing.T) {
	page := readDoc(t, "docs/cli.md")
	root := new(app).rootCommand()
	for _, cmd := range append(root.Commands(), root) {
		require.NotEmpty(t, cmd.Example, cmd.Name())
		require.Contains(t, page, "`"+cmd.Name())
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			require.True(t, regexp.MustCompile("--"+flag.Name+"[ `]").MatchString(page), "--%s is not in docs/cli.md", flag.Name)
		})
	}
}
