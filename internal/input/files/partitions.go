package files

import (
	"encoding/hex"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/base/location"
)

// hiveNull is the name that Hive and Spark give the partition of nulls.
const hiveNull = "__HIVE_DEFAULT_PARTITION__"

var (
	partitionFolder = regexp.MustCompile(`^\s*[^=\s][^=]*=`)
	escapedByte     = regexp.MustCompile(`%[0-9A-Fa-f]{2}`)
)

// folderValues returns the columns that the key=value folders of a file's path stand for. Of two with
// one key, the inner counts. For a member of an archive, that is a folder without its suffix.
func folderValues(path string, member bool) (values constants, err error) {
	if !strings.Contains(path, "=") {
		return nil, nil
	}
	scheme, rest := location.Scheme(path)
	if scheme == "file" {
		rest = filepath.ToSlash(filepath.Clean(rest))
	}
	parts := strings.Split(rest, "/")
	for _, folder := range parts[:len(parts)-1] {
		if !partitionFolder.MatchString(folder) {
			continue
		}
		if member {
			folder = archiveSuffix.ReplaceAllString(folder, "")
		}
		key, value, _ := strings.Cut(folder, "=")
		c := constant{strings.TrimSpace(unescape(key)), unescape(value)}
		if c.name == "" || !utf8.ValidString(c.name) || !utf8.ValidString(c.text) {
			return nil, errs.Hint(errs.Validation("%s: the folder %s does not spell a column and its value in UTF-8", path, errs.Quote(folder)),
				"Rename it. A percent sign is written %%25 there.")
		}
		if c.text == hiveNull {
			c.text = ""
		}
		values = append(values.without([]string{c.name}), c)
	}
	return values, nil
}

func sameFolderValues(a, b string) bool {
	first, _ := folderValues(a, false) // the file that is loaded meets an error again
	second, _ := folderValues(b, false)
	return slices.Equal(first, second)
}

// unescape does as Hive does: a percent sign without two hexadecimal digits stays, and so does a plus.
func unescape(text string) string {
	return escapedByte.ReplaceAllStringFunc(text, func(escape string) string {
		decoded, _ := hex.DecodeString(escape[1:]) // the pattern has checked it
		return string(decoded)
	})
}
