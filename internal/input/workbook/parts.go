package workbook

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"io"
	"path"
	"slices"
	"strings"
)

// ErrOtherZip is the error for a zip file that is no Office document.
var ErrOtherZip = errors.New("it is another kind of zip file")

var errNoPart = errors.New("a part is missing from it")

// mostOutline is the size of the largest part that is read whole.
const mostOutline = 256 << 20

// relation leads to one of a package's parts.
type relation struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:"Type,attr"`
	Target string `xml:"Target,attr"`
}

// outline is a workbook's main part.
type outline struct {
	Properties struct {
		Date1904 string `xml:"date1904,attr"`
	} `xml:"workbookPr"`
	Sheets []sheetEntry `xml:"sheets>sheet"`
}

type sheetEntry struct {
	Name     string `xml:"name,attr"`
	State    string `xml:"state,attr"`
	Relation string `xml:"id,attr"`
}

// parts finds a workbook's parts by their relations, wherever its writer put them.
type parts struct {
	archive   *zip.Reader
	relations []relation
}

// outline reads the main part, and its relations.
func (p *parts) outline() (book outline, err error) {
	main := "xl/workbook.xml"
	if p.named(main) == nil && p.named("_rels/.rels") == nil {
		return book, ErrOtherZip
	}
	p.relations, _ = p.relationsOf("") // without them, the usual place is tried
	if part := p.ofType("officeDocument", main); part != nil {
		main = nameOf(part)
	}
	if err := decode(p.named(main), &book); err != nil {
		return book, err
	}
	p.relations, err = p.relationsOf(main)
	return book, err
}

// relationsOf returns those of a part, with their targets from the package's root.
func (p *parts) relationsOf(name string) ([]relation, error) {
	folder, base := path.Split(name)
	var list struct{ Relationship []relation }
	err := decode(p.named(folder+"_rels/"+base+".rels"), &list)
	for i, r := range list.Relationship {
		target := strings.ReplaceAll(r.Target, `\`, "/")
		if !path.IsAbs(target) {
			target = path.Join("/", folder, target)
		}
		list.Relationship[i].Target = target[1:]
	}
	return list.Relationship, err
}

// related returns the first part whose relation is wanted, or nil.
func (p *parts) related(wanted func(relation) bool) *zip.File {
	if i := slices.IndexFunc(p.relations, wanted); i >= 0 {
		return p.named(p.relations[i].Target)
	}
	return nil
}

// ofType returns the part with a type of relation, or else the one in its usual place, or nil.
func (p *parts) ofType(relationType, usual string) *zip.File {
	if part := p.related(func(r relation) bool { return strings.HasSuffix(r.Type, "/"+relationType) }); part != nil {
		return part
	}
	return p.named(usual)
}

// named returns a part by its name, in which case does not count, or nil.
func (p *parts) named(name string) *zip.File {
	for _, part := range p.archive.File {
		if strings.EqualFold(nameOf(part), name) {
			return part
		}
	}
	return nil
}

func nameOf(part *zip.File) string {
	return strings.TrimPrefix(strings.ReplaceAll(part.Name, `\`, "/"), "/")
}

func decode(part *zip.File, into any) error {
	if part == nil {
		return errNoPart
	}
	content, err := part.Open()
	if err != nil {
		return err
	}
	return errors.Join(cutOff(xml.NewDecoder(io.LimitReader(content, mostOutline)).Decode(into)), content.Close())
}
