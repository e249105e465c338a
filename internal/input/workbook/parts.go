package workbook

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"github.com/xuri/excelize/v2"
)

// bulky matches the parts that grow with a workbook's data.
var bulky = regexp.MustCompile(`(?i)worksheets[/\\]|sharedstrings|media[/\\]|pivotcache|calcchain`)

// openOutline gives excelize the workbook without its cells, for the list of sheets and the styles.
// It would copy large parts to temporary files that outlive a killed process.
func openOutline(archive *zip.Reader) (*excelize.File, error) {
	var outline bytes.Buffer
	w := zip.NewWriter(&outline)
	for _, part := range archive.File {
		if bulky.MatchString(part.Name) || part.FileInfo().IsDir() {
			continue
		}
		if err := w.Copy(part); err != nil {
			return nil, err
		}
	}
	if err := w.Close(); err != nil {
		return nil, err
	}
	return excelize.OpenReader(&outline)
}

// relation leads from the workbook to one of its parts.
type relation struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:"Type,attr"`
	Target string `xml:"Target,attr"`
}

var errNoPart = errors.New("a part is missing from it")

// openPart opens the first part of the workbook whose relation is wanted.
func openPart(archive *zip.Reader, wanted func(relation) bool) (fs.File, error) {
	names, err := fs.Glob(archive, "*/_rels/workbook*.rels")
	if err != nil || len(names) == 0 {
		return nil, errors.New("it has no list of its parts")
	}
	text, err := fs.ReadFile(archive, names[0])
	if err != nil {
		return nil, err
	}
	var parts struct{ Relationship []relation }
	if err := xml.Unmarshal(text, &parts); err != nil {
		return nil, err
	}
	for _, part := range parts.Relationship {
		if !wanted(part) {
			continue
		}
		target := strings.ReplaceAll(part.Target, `\`, "/")
		if !path.IsAbs(target) {
			target = path.Join("/", names[0], "../..", target)
		}
		return openNamed(archive, target[1:])
	}
	return nil, errNoPart
}

// openNamed opens a part by its name, in which case does not count.
func openNamed(archive *zip.Reader, name string) (fs.File, error) {
	for _, part := range archive.File {
		if spelled := strings.ReplaceAll(part.Name, `\`, "/"); strings.EqualFold(spelled, name) {
			return archive.Open(spelled)
		}
	}
	return nil, errNoPart
}
