package local_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/lakeqlgo/lakeql-go/storage/local"
)

func Example() {
	ctx := context.Background()
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)

	store := local.New(dir)
	if err := store.Put(ctx, dir+"/notes/today.txt", []byte("synced to disk")); err != nil {
		log.Fatal(err)
	}
	body, err := store.Get(ctx, dir+"/notes/today.txt")
	if err != nil {
		log.Fatal(err)
	}
	defer body.Close()
	_, _ = io.Copy(os.Stdout, body)
	// Output: synced to disk
}

func requireEmpty(t *testing.T, dir string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Empty(t, entries)
}

func TestAbortRemovesTheFoldersThatItMade(t *testing.T) {
	dir := t.TempDir()
	w, err := local.New().Create(t.Context(), dir+"/a/b/c/file")
	require.NoError(t, err)
	require.NoError(t, w.Abort())
	requireEmpty(t, dir)
}

func TestDeleteRemovesEmptyFoldersOnlyBelowARoot(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"/lake/t/data/file", "/lake2/file"} {
		require.NoError(t, local.New().Put(t.Context(), dir+name, nil))
		require.NoError(t, local.New(dir+"/lake").Delete(t.Context(), dir+name))
	}
	requireEmpty(t, dir+"/lake")
	requireEmpty(t, dir+"/lake2")
}

func TestDeleteKeepsALinkedFolder(t *testing.T) {
	lake, elsewhere := t.TempDir(), t.TempDir()
	require.NoError(t, os.Symlink(elsewhere, filepath.Join(lake, "t")))
	store := local.New(lake)
	require.NoError(t, store.Put(t.Context(), lake+"/t/file", nil))
	require.NoError(t, store.Delete(t.Context(), lake+"/t/file"))
	requireEmpty(t, filepath.Join(lake, "t"))
}

func TestAFolderMayVanishUnderAnotherWriter(t *testing.T) {
	dir := t.TempDir()
	var group errgroup.Group
	for i := range 4 {
		store := local.New(dir)
		group.Go(func() error {
			for range 200 {
				w, err := store.Create(t.Context(), fmt.Sprint(dir, "/a/b/", i))
				if err == nil {
					err = w.Abort()
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
	}
	require.NoError(t, group.Wait())
}
