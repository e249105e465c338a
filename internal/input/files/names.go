package files

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

var (
	// markerStart matches hidden and temporary names, and what Hadoop, Spark, Office and macOS put beside data.
	markerStart = regexp.MustCompile(`^(\.|~\$|_(SUCCESS|_?te?mp(orary)?|(common_|spark_)?metadata|committed|started|lakeql|` +
		`impala_insert_staging|symlink_format_manifest|_MACOSX|_pycache__|_magic)($|_\d|_vacuum|[-.]\d)|_tmp[._]|_lakeql)`)
	// partial matches a download that is not finished.
	partial = regexp.MustCompile(`\.[a-z]+\.part(ial)?$`)
)

// endsAsMarker knows checksums, unfinished downloads and uploads, and what desktops and S3 clients leave.
func endsAsMarker(name string) bool {
	switch name = strings.ToLower(name); path.Ext(name) {
	case ".crc", ".tmp", ".temp", ".crdownload", ".filepart", ".inprogress", ".swp", "._copying_":
		return true
	case ".part", ".partial":
		return partial.MatchString(name)
	}
	return name == "thumbs.db" || name == "desktop.ini" || strings.HasSuffix(name, "_$folder$")
}

// isMarker reports whether a file or a folder holds no data, by its name. A pattern may ask for it all the same.
func isMarker(name, pattern string) bool {
	if markerStart.MatchString(name) && !partitionFolder.MatchString(name) || name[0] == '.' {
		return !spells(pattern, name, func(part string) bool { return part[0] == name[0] })
	}
	return endsAsMarker(name) && !partitionFolder.MatchString(name) &&
		!spells(pattern, name, func(part string) bool { return path.Ext(part) == path.Ext(name) })
}

// isDoubtful reports whether a name starts with an underscore, which Hadoop's tools take for "not data"
// and people use for data too.
func isDoubtful(name, pattern string) bool {
	return name[0] == '_' && !partitionFolder.MatchString(name) &&
		!spells(pattern, name, func(part string) bool { return part[0] == '_' })
}

// spells reports whether a part of the pattern matches a name, and does so in so many words.
func spells(pattern, name string, literally func(part string) bool) bool {
	return anyPart(pattern, func(part string) bool { return literally(part) && doublestar.MatchUnvalidated(part, name) })
}

func anyPart(path string, is func(part string) bool) bool {
	return slices.ContainsFunc(strings.Split(path, "/"), func(part string) bool { return part != "" && is(part) })
}

// compareNaturally orders names as people do: "Dec 9" comes before "Dec 10".
func compareNaturally(a, b string) int {
	for a != "" && b != "" {
		restA, restB := strings.TrimLeft(a, "0123456789"), strings.TrimLeft(b, "0123456789")
		order := cmp.Compare(a[0], b[0])
		if restA != a && restB != b {
			x, y := strings.TrimLeft(a[:len(a)-len(restA)], "0"), strings.TrimLeft(b[:len(b)-len(restB)], "0")
			order = cmp.Or(cmp.Compare(len(x), len(y)), cmp.Compare(x, y))
			a, b = restA, restB
		} else {
			a, b = a[1:], b[1:]
		}
		if order != 0 {
			return order
		}
	}
	return cmp.Compare(len(a), len(b))
}
