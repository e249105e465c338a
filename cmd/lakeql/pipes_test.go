//go:build !windows

package main

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/rows"
)

// started runs a load until its producer has made the file "ready".
func started(t *testing.T, dir string, args ...string) *process {
	p := command(t, dir, append([]string{"load", "--table", "t"}, args...)...)
	require.NoError(t, p.Start())
	require.Eventually(t, func() bool {
		_, err := os.Stat(filepath.Join(dir, "ready"))
		return err == nil
	}, time.Minute, 10*time.Millisecond)
	return p
}

// In these tests Wait returns only once every child has let go of the standard error that it shares.
func TestACancelledLoadStopsItsProducerAndItsChildren(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	p := started(t, dir, "--exec", `echo n; echo 1; (trap '' TERM; touch ready; sleep 30; touch survived) | cat`)
	require.NoError(t, p.Process.Signal(os.Interrupt))
	require.Error(t, p.Wait())
	require.Equal(t, exitFailed, p.ProcessState.ExitCode(), "%s", &p.stderr)
	require.NoFileExists(t, filepath.Join(dir, "survived"))
	require.NoDirExists(t, filepath.Join(dir, "lake"))
}

func TestAFailedLoadStopsItsProducer(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	p := started(t, dir, "--type", "n=long", "--commit-every", "50ms", "--exec", `echo n; echo x; touch ready; sleep 30; touch survived`)
	require.Error(t, p.Wait())
	require.Equal(t, exitRefused, p.ProcessState.ExitCode(), "%s", &p.stderr)
	require.NoFileExists(t, filepath.Join(dir, "survived"))
}

func TestSIGTERMCommitsAProducersLastWords(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	p := started(t, dir, "--commit-every", "1h", "--exec", `trap 'sleep 0.3; echo 2; exit' TERM; echo n; echo 1; (touch ready; exec sleep 30) & wait`)
	require.NoError(t, p.Process.Signal(syscall.SIGTERM))
	require.NoError(t, p.Wait(), "%s", &p.stderr)
	require.Equal(t, "n\n1\n2\n", output(t, dir, "scan", "t", "--output", "csv"))
}

func TestAnInterruptedScanBreaksOff(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	output(t, dir, "load", "--table", "t", "--exec", "echo n; seq 300000")
	p := command(t, dir, "scan", "t", "--output", "csv")
	p.Stdout = nil
	out, err := p.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, p.Start())
	text := bufio.NewReader(out)
	_, err = text.Peek(1)
	require.NoError(t, err)
	require.NoError(t, p.Process.Signal(syscall.SIGTERM))
	time.Sleep(500 * time.Millisecond) // for the signal to arrive while the scan waits on the full pipe
	printed, err := io.ReadAll(text)
	require.NoError(t, err)
	require.Error(t, p.Wait())
	require.True(t, strings.HasSuffix(string(printed), "\n"+rows.BrokenOff))
}

func TestAScanThatFailsAtOnceBreaksOff(t *testing.T) {
	t.Parallel()
	for _, line := range []string{"scan none --output csv", "scan none --json --output jsonl", "scan t --wrong --output=csv", "query x --output csv"} {
		p := command(t, t.TempDir(), strings.Fields(line)...)
		require.Error(t, p.Run())
		require.Equal(t, rows.BrokenOff, p.stdout.String(), line)
	}
}
