package spill

import (
	"io"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestBufferSpillsPastItsRoomIntoAFileWithNoName(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	buffer := &Buffer{Room: 4}
	out := Writer{Buffer: buffer}
	for _, text := range []string{"one", "three", "", "2", "four"} {
		_, err := io.WriteString(&out, text)
		require.NoError(t, err)
	}
	require.EqualValues(t, len("threefour"), buffer.Spilled())
	all, err := io.ReadAll(buffer.Reader(out.Pieces...))
	require.NoError(t, err)
	require.Equal(t, "onethree2four", string(all))
	last, err := buffer.Get(out.Pieces[4], new([]byte))
	require.NoError(t, err)
	require.Equal(t, "four", string(last))

	if runtime.GOOS != "windows" {
		left, err := os.ReadDir(folder)
		require.NoError(t, err)
		require.Empty(t, left, "a kill must leave nothing behind")
	}
	require.NoError(t, buffer.Close())
	require.NoError(t, buffer.Close())
	_, err = io.ReadAll(buffer.Reader(out.Pieces...))
	require.ErrorIs(t, err, os.ErrClosed)
}

func TestBufferSaysWhereItCannotWrite(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "missing")
	t.Setenv("TMPDIR", missing)
	t.Setenv("TMP", missing)
	_, err := new(Buffer).Put([]byte("row"))
	require.ErrorContains(t, err, "temporary folder")
}
