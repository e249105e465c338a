package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// fieldCase is the right result for a folder of testdata/field, which is shaped like a real export.
// If it has both rows and a refusal, either is right.
type fieldCase struct {
	// Links are symbolic links to make first, by name.
	Links map[string]string
	// Loads are the arguments of each load into table t.
	Loads [][]string
	// Rows are the table's afterwards, in any order, and Count is their number.
	Rows  [][]any
	Count *int
	// Refused is in the message of the last load, which exits with 3 and leaves the table as it was.
	Refused *string
}

func TestFieldCases(t *testing.T) {
	text, err := os.ReadFile("testdata/field/cases.json")
	require.NoError(t, err)
	var cases map[string]fieldCase
	require.NoError(t, json.Unmarshal(text, &cases))
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			require.NoError(t, os.CopyFS(dir, os.DirFS(filepath.Join("testdata/field", name))))
			for link, target := range c.Links {
				require.NoError(t, os.Symlink(target, filepath.Join(dir, link)))
			}
			c.check(t, dir)
		})
	}
}

func (c fieldCase) check(t *testing.T, dir string) {
	for i, args := range c.Loads {
		before := fieldRows(t, dir)
		_, message, code := runInField(t, dir, append([]string{"load", "--table", "t"}, args...)...)
		if i == len(c.Loads)-1 && c.Refused != nil && (code != 0 || c.Rows == nil && c.Count == nil) {
			require.Equal(t, 3, code, message)
			require.Contains(t, message, *c.Refused)
			require.ElementsMatch(t, before, fieldRows(t, dir))
			return
		}
		require.Zero(t, code, message)
	}
	if c.Count != nil {
		require.Len(t, fieldRows(t, dir), *c.Count)
		return
	}
	require.ElementsMatch(t, c.Rows, fieldRows(t, dir))
}

// fieldRows returns the values of t in the order of its columns, and none if there is no such table.
func fieldRows(t *testing.T, dir string) (rows [][]any) {
	output, message, code := runInField(t, dir, "scan", "t", "--output", "jsonl")
	if code != 0 {
		require.Regexp(t, "no (such )?table|no lake|not exist", message)
		return nil
	}
	for line := range strings.Lines(output) {
		decoder := json.NewDecoder(strings.NewReader(line))
		_, err := decoder.Token()
		require.NoError(t, err)
		var row []any
		for decoder.More() {
			_, err := decoder.Token()
			require.NoError(t, err)
			var value any
			require.NoError(t, decoder.Decode(&value))
			row = append(row, value)
		}
		rows = append(rows, row)
	}
	return rows
}

func runInField(t *testing.T, dir string, args ...string) (output, message string, code int) {
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "lakeql", args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &stdout, &stderr
	cmd.Env = []string{"HOME=" + dir}
	err := cmd.Run()
	require.NotNil(t, cmd.ProcessState, err)
	return stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()
}
