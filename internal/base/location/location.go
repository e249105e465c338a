// Package location takes storage locations apart. Nothing in one is ever percent-decoded.
package location

import (
	"path/filepath"
	"strings"
)

// Scheme returns a location's scheme in lower case, with s3a and s3n as "s3", abfs as "abfss", and
// "file" for a plain path. The rest is the path, or BUCKET/KEY.
func Scheme(location string) (scheme, rest string) {
	scheme, rest, found := strings.Cut(location, "://")
	if !found || strings.ContainsAny(scheme, `/\`) {
		// Hadoop writes local locations with one slash.
		if path, ok := strings.CutPrefix(location, "file:/"); ok {
			return "file", localPath("/" + path)
		}
		return "file", location
	}
	switch scheme = strings.ToLower(scheme); scheme {
	case "s3a", "s3n":
		return "s3", rest
	case "abfs":
		return "abfss", rest
	case "file":
		return scheme, localPath(rest)
	}
	return scheme, rest
}

// localPath drops the slash before a Windows drive, as in file:///C:/lake.
func localPath(path string) string {
	if rest, ok := strings.CutPrefix(path, "/"); ok && len(filepath.VolumeName(rest)) == len("C:") {
		return rest
	}
	return path
}

// Folder returns a location with a slash at its end.
func Folder(location string) string {
	if location == "" || strings.HasSuffix(location, "/") {
		return location
	}
	return location + "/"
}
