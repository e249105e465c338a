package records

import (
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/schema"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// Stored is a file in a binary format. It tells a file that is damaged from one that could not be read.
type Stored struct {
	Name    string
	Options rows.Options
	// Layout is the file's own schema, and columns those that hold its values.
	Layout  *arrow.Schema
	columns schema.Schema
	format  string
	object  storage.Object
	failure atomic.Pointer[error]
	// spills has those that are open as its keys.
	spills sync.Map
}

// OpenStored opens the file that messages call name. Start reads its beginning, and returns its schema.
func OpenStored(name, format string, object storage.Object, options rows.Options, start func(*io.SectionReader) (*arrow.Schema, error)) (*Stored, error) {
	s := &Stored{Name: name, Options: options, format: format, object: object}
	err := s.Guard(func() (err error) {
		s.Layout, err = start(io.NewSectionReader(s, 0, object.Info().Size))
		return err
	})
	if err != nil {
		return nil, err
	}
	s.columns, err = columnsOf(s.Layout, options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return s, nil
}

// Durations implements format.File.
func (s *Stored) Durations() map[string]string { return Durations(s.Layout, s.Options.Mapping) }

// Columns implements format.File.
func (s *Stored) Columns() schema.Schema { return s.columns }

// ReadAt implements [io.ReaderAt].
func (s *Stored) ReadAt(p []byte, offset int64) (int, error) {
	n, err := s.object.ReadAt(p, offset)
	if err != nil && err != io.EOF && offset >= 0 { //nolint:errorlint // ReaderAt returns EOF itself
		s.fail(err)
	}
	return n, err
}

// fail notes an error that is not the file's fault.
func (s *Stored) fail(err error) { s.failure.CompareAndSwap(nil, &err) }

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
		if limit, ok := errors.AsType[*LimitError](err); ok {
			err = errs.Hint(errs.Validation("%s: %s", s.Name, err.Error()), "%s", limit.Hint)
			return
		}
		err = errs.Hint(errs.Validation("%s: cannot be read as %s: %s", s.Name, s.format, err.Error()),
			"If the file is cut off or damaged, copy or export it again.")
	}()
	return step()
}
