package objstore_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/objstore"
)

func TestSame(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	for a, b := range map[string]string{
		"s3a://b/k":        "s3://b/k",
		"S3N://b/folder/":  "s3://b/folder",
		"file:///lake/a b": "/lake/a b",
		"file:/lake/a":     "/lake//a/",
		"./lake":           dir + "/lake",
	} {
		require.True(t, objstore.Same(a, b), "%s and %s", a, b)
	}
	for a, b := range map[string]string{"s3://b/a%20b": "s3://b/a b", "s3://b/a//b": "s3://b/a/b", "s3://b/K": "s3://b/k"} {
		require.False(t, objstore.Same(a, b), "%s and %s", a, b)
	}
}

func TestJoin(t *testing.T) {
	require.Equal(t, "s3://b/p/x=%2F/f", objstore.Join("s3://b/", "/p/", "", "x=%2F", "f"))
}
