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

	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
)

func readDoc(t *testing.T, name string) string {
	text, err := os.ReadFile(filepath.Join(testenv.Root(), name))
	require.NoError(t, err)
	return string(text)
}

// Each lakeql line of the README's sh blocks runs, in order, in a folder that has only examples/.
func TestReadmeCommands(t *testing.T) {
	dir := withExamples(t)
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

// The section's commands run against the servers of `make up`, with their addresses and a fresh schema.
func TestReadmeS3AndTrino(t *testing.T) {
	t.Parallel()
	dir, schema := withExamples(t), testenv.Name(t)
	require.NoError(t, os.Mkdir(filepath.Join(dir, "orders"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "orders", "1.csv"), []byte("id,ordered_at\n1,2025-01-16T08:00:00Z\n"), 0o600))
	fill := strings.NewReplacer("make up", "", "$PWD/testenv/.run/lakeql.yaml", testenv.Config(t),
		"s3://data/lake", `"s3://$S3_BUCKET/tests/`+schema+`"`,
		"sales.", schema+".", "ads.", schema+".")
	_, section, _ := strings.Cut(readDoc(t, "README.md"), "## S3 and Trino")
	section, _, _ = strings.Cut(section, "\n## ")
	var printed string
	for _, block := range regexp.MustCompile("(?s)```\\w*\n(.*?)```").FindAllStringSubmatch(section, -1) {
		shell := exec.CommandContext(t.Context(), "sh", "-ec", fill.Replace(block[1]))
		shell.Dir, shell.Env = dir, append(environ(), testenv.Environ(t)...)
		out, err := shell.CombinedOutput()
		require.NoError(t, err, "%s%s", block[1], out)
		printed += string(out)
	}
	require.Equal(t, 2, strings.Count(printed, "Committed:"), printed)
	require.Contains(t, printed, output(t, dir, "scan", schema+".stats", "--config", testenv.Config(t), "--source", "lake"))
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
