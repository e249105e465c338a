package records

import (
	"fmt"
	"io"
	"sync/atomic"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// Stored is a file in a binary format. It tells a file that is damaged from one that could not be read.
type Stored struct {
	Name    string
	format  string
	object  storage.Object
	failure atomic.Pointer[error]
}

// NewStored returns the file that messages call name.
func NewStored(name, format string, object storage.Object) *Stored {
	return &Stored{Name: name, format: format, object: object}
}

// ReadAt implements [io.ReaderAt].
func (s *Stored) ReadAt(p []byte, offset int64) (int, error) {
	n, err := s.object.ReadAt(p, offset)
	if err != nil && err != io.EOF && offset >= 0 { //nolint:errorlint // ReaderAt returns EOF itself
		failure := err
		s.failure.CompareAndSwap(nil, &failure)
	}
	return n, err
}

// Section returns a new reader of the whole file.
func (s *Stored) Section() *io.SectionReader { return io.NewSectionReader(s, 0, s.object.Info().Size) }

// Guard runs a step that decodes some of the file. Its error, or its panic, which is how the
// libraries meet much damage, becomes a validation error unless reading itself has failed.
func (s *Stored) Guard(step func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
		if err == nil {
			return
		}
		if failure := s.failure.Load(); failure != nil {
			err = fmt.Errorf("reading %s: %w", s.Name, *failure)
			return
		}
		err = errs.Hint(errs.Validation("%s: cannot be read as %s: %s", s.Name, s.format, err.Error()),
			"If the file is cut off or damaged, copy or export it again.")
	}()
	return step()
}
