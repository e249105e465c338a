package files

import (
	"errors"
	"io"

	"github.com/lakeqlgo/lakeql-go/internal/base/spill"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// section is the start of a file, as an object of its own.
type section struct {
	*io.SectionReader
	io.Closer
}

// Info implements [storage.Object].
func (s section) Info() storage.Info { return storage.Info{Size: s.Size()} }

// reopen returns a section that reads the same bytes from their start, and whose Close does nothing.
func (s section) reopen() (io.ReadCloser, error) {
	return section{io.NewSectionReader(s, 0, s.Size()), io.NopCloser(nil)}, nil
}

// spool copies to a temporary file, which goes when it is closed or the process ends.
func spool(from io.Reader) (section, error) {
	file, err := spill.Create()
	if err != nil {
		return section{}, err
	}
	size, err := io.CopyBuffer(struct{ io.Writer }{file}, struct{ io.Reader }{from}, make([]byte, 256<<10))
	if err != nil {
		return section{}, errors.Join(err, file.Close())
	}
	return section{io.NewSectionReader(file, 0, size), file}, nil
}
