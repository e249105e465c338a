// Package rejects writes the file of load --rejects. It never replaces what is there: the rejects of
// an earlier load move to a name beside it, and any other file is refused.
package rejects

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"os"
	"path"
	"regexp"
	"strings"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/base/location"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// place is where the rejects go: the disk or a bucket.
type place interface {
	// check reports whether earlier rejects are there, and refuses anything else.
	check() (taken bool, err error)
	// moveAside gives earlier rejects a name of their own.
	moveAside() error
	// create returns the file to write the lines to, and save makes them durable at the place.
	create() (*os.File, error)
	save(file *os.File) error
}

// File takes one load's rejects. Its first line creates it.
type File struct {
	place   place
	file    *os.File
	buffer  *bufio.Writer
	pending bool
}

// Open checks a location, and changes nothing. Moved is told the new name of earlier rejects.
func Open(ctx context.Context, at string, config storage.Config, moved func(to string)) (*File, error) {
	f := &File{}
	if objstore.IsLocal(at) {
		_, name := location.Scheme(at)
		f.place = newLocalFile(name, moved)
	} else {
		store, err := objstore.New(config)
		if err != nil {
			return nil, err
		}
		f.place = &object{ctx: ctx, store: store, at: at, moved: moved}
	}
	_, err := f.place.check()
	return f, err
}

// Write implements io.Writer.
func (f *File) Write(lines []byte) (int, error) {
	if f.file == nil {
		file, err := f.place.create()
		if err != nil {
			return 0, err
		}
		f.file, f.buffer = file, bufio.NewWriter(file)
	}
	f.pending = true
	return f.buffer.Write(lines)
}

// Flush makes the lines so far durable. A load calls it before it commits.
func (f *File) Flush() error {
	if !f.pending {
		return nil
	}
	if err := f.buffer.Flush(); err != nil {
		return err
	}
	err := f.place.save(f.file)
	f.pending = err != nil
	return err
}

// Written reports whether this load has rejects.
func (f *File) Written() bool { return f.file != nil }

// Clear moves earlier rejects aside, so that nobody takes them for those of a load that has none.
func (f *File) Clear() error {
	if f.Written() {
		return nil
	}
	taken, err := f.place.check()
	if err != nil || !taken {
		return err
	}
	return f.place.moveAside()
}

// Close frees the file. Only a failed load has lines left to flush.
func (f *File) Close() error {
	if !f.Written() {
		return nil
	}
	defer f.file.Close()
	return f.Flush()
}

var lineStart = regexp.MustCompile(`^\{"file":".*","line":\d+,"(column|value|reason)":"`)

// checkContent reports whether a file has rejects, and refuses one that has anything else. The first
// line may be unfinished, as another load may be writing it.
func checkContent(at string, content io.Reader) (taken bool, err error) {
	head, err := io.ReadAll(io.LimitReader(content, 64<<10))
	if err != nil || len(head) == 0 {
		return false, err
	}
	line, _, whole := bytes.Cut(head, []byte("\n"))
	if !lineStart.Match(line) || whole && !bytes.Contains(line, []byte(`,"record":`)) {
		return false, errs.Hint(errs.Config("--rejects %s would replace a file that is not a rejects file", at), "Name another file.")
	}
	return true, nil
}

// beside returns bad.TAG.jsonl for bad.jsonl.
func beside(at, tag string) string {
	extension := path.Ext(at[strings.LastIndexAny(at, `/\`)+1:])
	return strings.TrimSuffix(at, extension) + "." + tag + extension
}
