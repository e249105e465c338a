package rejects

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/lakeqlgo/lakeql-go/internal/base/spill"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// object is a rejects file in a bucket, which has no rename: between one load's look and its write,
// another may write too. So each load first stores its rejects beside the object, under a name made
// from their digest. That is the name that a later load would move them to.
type object struct {
	ctx   context.Context
	store storage.Store
	at    string
	moved func(to string)
	// own is this load's copy, once it has one.
	own string
}

func (o *object) check() (taken bool, err error) {
	content, err := o.store.Get(o.ctx, o.at)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	defer content.Close()
	return checkContent(o.at, content)
}

func (o *object) moveAside() error {
	if err := o.keepEarlier(); err != nil {
		return err
	}
	return o.store.Delete(o.ctx, o.at)
}

func (o *object) keepEarlier() error {
	content, err := o.store.Get(o.ctx, o.at)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer content.Close()
	file, err := spill.Create()
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := io.Copy(file, content); err != nil {
		return err
	}
	taken, err := checkContent(o.at, whole(file))
	if err != nil || !taken {
		return err
	}
	to, err := o.keep(file)
	if err == nil {
		o.moved(to)
	}
	return err
}

// keep stores a copy beside the object, and returns its location.
func (o *object) keep(file *os.File) (string, error) {
	digest := sha256.New()
	if _, err := io.Copy(digest, whole(file)); err != nil {
		return "", err
	}
	to := beside(o.at, hex.EncodeToString(digest.Sum(nil)[:8]))
	return to, o.upload(to, file)
}

func (o *object) create() (*os.File, error) {
	if err := o.keepEarlier(); err != nil {
		return nil, err
	}
	return spill.Create()
}

func (o *object) save(file *os.File) error {
	own, err := o.keep(file)
	if err != nil {
		return err
	}
	if err := o.upload(o.at, file); err != nil {
		return err
	}
	shorter := o.own
	o.own = own
	if shorter == "" || shorter == own {
		return nil
	}
	return o.store.Delete(o.ctx, shorter) // a stream's new copy starts with these lines
}

func (o *object) upload(to string, file *os.File) error {
	writer, err := o.store.Create(o.ctx, to)
	if err != nil {
		return err
	}
	defer writer.Abort() //nolint:errcheck // it does nothing after Close, and the first failure is the one to report
	if _, err := io.Copy(writer, whole(file)); err != nil {
		return err
	}
	return writer.Close()
}

// whole reads a file from its start, and leaves its offset alone.
func whole(file *os.File) io.Reader { return io.NewSectionReader(file, 0, 1<<62) }
