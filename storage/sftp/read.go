package sftp

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"

	"github.com/pkg/sftp"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// window is how much is asked for or sent at once, in many requests that do not wait for each other.
const window = 1 << 20

// object is an open file. It opens the file again when its connection has broken.
type object struct {
	remote
	ctx  context.Context
	info storage.Info

	mu   sync.Mutex
	conn *connection
	file *sftp.File
}

// Open gives random access to a file.
func (s *store) Open(ctx context.Context, at string) (storage.Object, error) {
	o, err := s.open(ctx, at, "")
	if err != nil {
		return nil, err
	}
	return o, nil
}

func (s *store) open(ctx context.Context, at, version string) (*object, error) {
	r, err := s.parse(at)
	if err != nil {
		return nil, err
	}
	o := &object{remote: r, ctx: ctx}
	err = r.do(ctx, "read", func(c *sftp.Client) error {
		stat, err := c.Stat(r.path)
		if err != nil {
			return err
		}
		if !stat.Mode().IsRegular() {
			return fmt.Errorf("it is no plain file: %w", fs.ErrNotExist)
		}
		o.info = infoOf(at, stat)
		if version != "" && version != o.info.Version {
			return changed()
		}
		return nil
	})
	return o, err
}

func changed() error {
	return errs.Hint(errs.Validation("it changed while it was being read"),
		"Run it again when the file is whole. Have senders upload under a name that ends in .part, and then rename the file.")
}

// handle returns the open file, and its connection.
func (o *object) handle() (*connection, *sftp.File, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.conn != nil && !o.conn.broken.Load() {
		return o.conn, o.file, nil
	}
	c, err := o.server.acquire(o.ctx)
	if err != nil {
		return nil, nil, err
	}
	var file *sftp.File
	err = c.watch(o.ctx, func() (err error) {
		file, err = c.Open(o.path)
		return err
	})
	if err != nil {
		c.release()
		return nil, nil, err
	}
	o.conn, o.file = c, file
	return c, file, nil
}

// ReadAt checks after each read that the file is as it was, as senders write files in place.
func (o *object) ReadAt(p []byte, offset int64) (int, error) {
	wanted := int(max(0, min(int64(len(p)), o.info.Size-offset)))
	c, file, err := o.handle()
	if err != nil {
		return 0, o.failure("read", err)
	}
	err = c.watch(o.ctx, func() error {
		n, err := file.ReadAt(p[:wanted], offset)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		stat, err := c.Stat(o.path)
		if err == nil && (n < wanted || infoOf("", stat).Version != o.info.Version) {
			return changed()
		}
		return err
	})
	if err != nil {
		return 0, o.failure("read", err)
	}
	if wanted < len(p) {
		return wanted, io.EOF
	}
	return wanted, nil
}

func (o *object) Info() storage.Info { return o.info }

func (o *object) Close() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.conn != nil {
		_ = o.conn.watch(context.WithoutCancel(o.ctx), o.file.Close) // Nothing was written.
		o.conn.release()
		o.conn = nil
	}
	return nil
}

// GetFrom implements retry.Resumer.
func (s *store) GetFrom(ctx context.Context, at string, offset int64, version string) (io.ReadCloser, string, error) {
	o, err := s.open(ctx, at, version)
	if err != nil {
		return nil, "", err
	}
	left := o.info.Size - offset
	return struct {
		io.Reader
		io.Closer
	}{bufio.NewReaderSize(io.NewSectionReader(o, offset, left), int(min(left, 2*window))), o}, o.info.Version, nil
}
