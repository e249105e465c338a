package main

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// process is one run of the program.
type process struct {
	*exec.Cmd
	stdout, stderr bytes.Buffer
}

func command(t *testing.T, dir string, args ...string) *process {
	p := &process{Cmd: exec.CommandContext(t.Context(), "lakeql", args...)}
	p.Dir, p.Env, p.Stdout, p.Stderr = dir, environ(), &p.stdout, &p.stderr
	return p
}

// environ leaves out the developer's own settings, which may name a real lake.
func environ() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "LAKEQL_") })
}

// output runs the program, which must succeed.
func output(t *testing.T, dir string, args ...string) string {
	t.Helper()
	p := command(t, dir, args...)
	require.NoError(t, p.Run(), "%s", &p.stderr)
	return p.stdout.String()
}

// blockedOnStdin starts a load that has taken in many rows, and waits for more.
func blockedOnStdin(t *testing.T, dir string, flags ...string) (p *process, rows string) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no signals to send")
	}
	p = command(t, dir, append([]string{"load", "-", "--table", "t"}, flags...)...)
	in, err := p.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, p.Start())
	// This is more than a pipe holds, so the program is reading once the write returns.
	rows = "text\n" + strings.Repeat("a row of some length\n", 20_000)
	_, err = io.WriteString(in, rows)
	require.NoError(t, err)
	return p, rows
}

func TestCtrlCCancelsALoadThatWaitsForInput(t *testing.T) {
	dir := t.TempDir()
	p, _ := blockedOnStdin(t, dir)
	require.NoError(t, p.Process.Signal(os.Interrupt))
	require.Error(t, p.Wait())
	require.Equal(t, exitFailed, p.ProcessState.ExitCode(), "%s", &p.stderr)
	require.Contains(t, p.stderr.String(), "Nothing was written.")
	require.NoDirExists(t, filepath.Join(dir, "lake"))
}

func TestSIGTERMFlushesAStream(t *testing.T) {
	dir := t.TempDir()
	p, rows := blockedOnStdin(t, dir, "--commit-every", "1h")
	time.Sleep(time.Second) // for the last bytes to leave the pipe
	// Twice, as timeout(1) sends it.
	require.NoError(t, p.Process.Signal(syscall.SIGTERM))
	require.NoError(t, p.Process.Signal(syscall.SIGTERM))
	require.NoError(t, p.Wait(), "%s", &p.stderr)
	require.Equal(t, len(rows), len(output(t, dir, "scan", "t", "--output", "csv")))
}

func TestAResultThatCannotBePrintedFailsOnlyARead(t *testing.T) {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Skip("this system has no /dev/full")
	}
	defer full.Close()
	dir := t.TempDir()
	load := command(t, dir, "load", "-", "--table", "t")
	load.Stdin, load.Stdout = strings.NewReader("a\n1\n"), full
	require.NoError(t, load.Run(), "%s", &load.stderr)
	scan := command(t, dir, "scan", "t")
	scan.Stdout = full
	require.Error(t, scan.Run())
	require.Equal(t, exitFailed, scan.ProcessState.ExitCode())
}
