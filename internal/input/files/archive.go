package files

import (
	"archive/tar"
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/base/location"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
)

const tarBlock = 512

const archiveEnding = `\.(zip|tgz|tzst|tar(\.gz|\.gzip|\.zst|\.zstd)?)`

var (
	archiveSuffix = regexp.MustCompile(`(?i)` + archiveEnding + `$`)
	// memberOf matches the location of an archive's member, up to the end of the archive's own.
	memberOf = regexp.MustCompile(`(?i)^.*` + archiveEnding + `/`)
)

func isArchive(name string) bool {
	return slices.Contains([]string{"zip", "tar", "tgz", "tzst"}, extension(name))
}

func isTar(head []byte) bool {
	return len(head) >= tarBlock && (string(head[257:263]) == "ustar\x00" || string(head[257:265]) == "ustar  \x00")
}

func unlistedArchive(name string) error {
	return errs.Hint(errs.Validation("%s: it is an archive, which is read only as a file of its own whose name ends in .zip, .tar, .tar.gz or .tgz", name),
		"Save it under such a name, or unpack it.")
}

// member is a file in an archive.
type member struct {
	// path is clean, and link is set if it stands for another.
	path, link string
	size       int64
	open       func() (io.ReadCloser, error)
}

// archives keeps the last listing of each archive, since a load lists its files several times.
type archives struct {
	mu     sync.Mutex
	listed map[string]listing
}

type listing struct {
	version string
	members []member
}

// unpack replaces each archive among the entries with its files, as if it were a folder.
func (l *lister) unpack(ctx context.Context, entries []entry) (all []entry, err error) {
	for _, e := range entries {
		if e.once || e.Size == 0 && !e.named || e.doubtful || !isArchive(e.name) {
			all = append(all, e)
			continue
		}
		if l.loaded[[2]string{e.Location, e.Version}] {
			l.skippedArchive = true
			continue
		}
		members, err := l.members(ctx, e)
		if err != nil {
			return nil, err
		}
		files, err := l.entriesOf(e, members)
		if err != nil {
			return nil, err
		}
		all = append(all, files...)
	}
	return all, nil
}

func (l *lister) entriesOf(archive entry, members []member) (entries []entry, err error) {
	l.tables.listed = append(l.tables.listed, location.Folder(archive.Location))
	for i, m := range members {
		e := entry{name: archive.name + m.path, modified: archive.modified, inFolder: true, member: true, linked: archive.linked,
			File: rows.File{Location: archive.Location + m.path, Size: m.size, Version: archive.Version}}
		l.tables.note(e.Location)
		switch {
		case !wanted(m.path, ""):
		case i > 0 && members[i-1].path == m.path:
			return nil, errs.Hint(errs.Validation("%s: the archive has it twice", e.name), "Unpack the archive, and load its folder.")
		case m.link != "" && !slices.ContainsFunc(members, func(other member) bool { return strings.HasPrefix(other.path+"/", m.link+"/") }):
			return nil, errs.Hint(errs.Validation("%s: it is a link to something outside the archive", e.name), "Pack the file itself.")
		case m.link != "" && (!wanted(m.link, "") || !sameFolderValues(m.path, m.link)):
			return nil, errs.Hint(errs.Validation("%s: it is a link to a file that is left out, or is under other key=value folders", e.name),
				"Pack the file itself, as tar does with --dereference and --hard-dereference.")
		case m.link == "" && m.size > 0:
			e.doubtful = anyPart(m.path, func(part string) bool { return isDoubtful(part, "") })
			e.open = func() (io.ReadCloser, error) {
				content, err := m.open()
				return memberReader{content, e.name}, damaged(e.name, err)
			}
			entries = append(entries, e)
		}
	}
	return entries, nil
}

// members returns an archive's files by name. It stays open until nothing refers to them.
func (u *setup) members(ctx context.Context, e entry) ([]member, error) {
	u.archives.mu.Lock()
	defer u.archives.mu.Unlock()
	if known, ok := u.archives.listed[e.Location]; ok && known.version == e.Version {
		return known.members, nil
	}
	content, err := u.openArchive(ctx, e)
	if err != nil {
		return nil, err
	}
	list := listTar
	if extension(e.name) == "zip" {
		list = listZip
	}
	members, err := list(content)
	if err != nil {
		return nil, damaged(e.name, err)
	}
	slices.SortFunc(members, func(a, b member) int { return strings.Compare(a.path, b.path) })
	if u.archives.listed == nil {
		u.archives.listed = map[string]listing{}
	}
	u.archives.listed[e.Location] = listing{e.Version, members}
	return members, nil
}

// openArchive returns the archive as a local file with no compression around it.
func (u *setup) openArchive(ctx context.Context, e entry) (*io.SectionReader, error) {
	fetcher := newRemote(u.store, []entry{e}, 0).newFetcher(ctx)
	defer fetcher.close()
	content, err := u.openContent(ctx, fetcher.entry(0))
	if err != nil {
		return nil, err
	}
	defer func() { _ = content.Close() }() // nothing was written
	f := &file{content: content}
	object, err := u.onDisk(context.WithoutCancel(ctx), f, e)
	if err != nil {
		return nil, err
	}
	whole := io.NewSectionReader(object, 0, object.Info().Size)
	runtime.AddCleanup(whole, (*file).close, f)
	if !objstore.IsLocal(e.Location) && content.stored.count.Load() != e.Size {
		return nil, changed(e.name)
	}
	return whole, nil
}

func cleanPath(name string) string { return path.Clean("/" + strings.ReplaceAll(name, `\`, "/")) }

func listZip(content *io.SectionReader) (members []member, err error) {
	archive, err := zip.NewReader(content, content.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // nothing is written under its names
		return nil, err
	}
	for _, f := range archive.File {
		m := member{path: cleanPath(f.Name), size: int64(f.UncompressedSize64), open: f.Open}
		switch {
		case f.FileInfo().IsDir():
			continue
		case f.Flags&1 != 0:
			return nil, errors.New("it has a password")
		case m.path == "/[Content_Types].xml":
			return nil, errors.New("it is an Office document; if it is a workbook, end its name with .xlsx")
		case f.Mode()&fs.ModeSymlink != 0:
			m.link, err = zipLink(f)
			if err != nil {
				return nil, err
			}
		}
		members = append(members, m)
	}
	return members, nil
}

func zipLink(f *zip.File) (string, error) {
	content, err := f.Open()
	if err != nil {
		return "", err
	}
	target, err := io.ReadAll(io.LimitReader(content, 4<<10))
	return cleanPath(path.Join(path.Dir(f.Name), string(target))), errors.Join(err, content.Close())
}

func listTar(content *io.SectionReader) (members []member, err error) {
	archive, end := tar.NewReader(content), int64(0)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) && content.Size() < end+tarBlock { // the blocks of zeros that end it are missing
			return nil, io.ErrUnexpectedEOF
		}
		if errors.Is(err, io.EOF) {
			return members, nil
		}
		if err != nil && !errors.Is(err, tar.ErrInsecurePath) { // nothing is written under its names
			return nil, err
		}
		start, _ := content.Seek(0, io.SeekCurrent) // a section always knows
		end = start + header.Size
		m := member{path: cleanPath(header.Name), size: header.Size}
		switch {
		case header.Typeflag == tar.TypeGNUSparse || header.PAXRecords["GNU.sparse.major"]+header.PAXRecords["GNU.sparse.numblocks"] != "":
			return nil, fmt.Errorf("%s is a sparse file", errs.Quote(header.Name))
		case header.Typeflag == tar.TypeSymlink:
			m.link = cleanPath(path.Join(path.Dir(header.Name), header.Linkname))
		case header.Typeflag == tar.TypeLink:
			m.link = cleanPath(header.Linkname)
		case header.Typeflag == tar.TypeReg:
			m.open = func() (io.ReadCloser, error) { return io.NopCloser(io.NewSectionReader(content, start, m.size)), nil }
		default:
			continue
		}
		members = append(members, m)
	}
}

// damaged makes a refusal of an archive's error.
func damaged(name string, err error) error {
	if err == nil || err == io.EOF { //nolint:errorlint // as io.Reader has it
		return err
	}
	return errs.Hint(errs.Validation("%s: the archive cannot be read: %s", name, err.Error()),
		"If it is cut off or damaged, copy it again. Otherwise unpack it, and load its folder.")
}

type memberReader struct {
	io.ReadCloser
	name string
}

func (r memberReader) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	return n, damaged(r.name, err)
}

// loadedArchives returns the archives whose files a ledger has, as these settings would read them.
func (u *setup) loadedArchives(ledger map[string]rows.File) map[[2]string]bool {
	loaded := map[[2]string]bool{}
	for at, file := range ledger {
		archive := memberOf.FindString(at)
		if archive == "" {
			continue
		}
		key := [2]string{strings.TrimSuffix(archive, "/"), file.Version}
		others, seen := loaded[key]
		loaded[key] = (others || !seen) && file.Sheet == nil && u.differenceFrom(file.Reading) == alike
	}
	return loaded
}
