package sftp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/storage"
)

type login struct{ user, address string }

// server has the one connection that all files of a login share.
type server struct {
	login
	settings storage.SFTP
	timeout  time.Duration

	mu      sync.Mutex
	current *connection
}

type connection struct {
	*sftp.Client
	net.Conn
	server *server
	// heard is when the server last sent anything, in Unix nanoseconds.
	heard  atomic.Int64
	broken atomic.Bool
	// users and idle are under the server's lock.
	users int
	idle  *time.Timer
}

func (c *connection) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.heard.Store(time.Now().UnixNano())
	if err != nil {
		c.broken.Store(true)
	}
	return n, err
}

// Close ends all requests.
func (c *connection) Close() error {
	c.broken.Store(true)
	return c.Conn.Close()
}

// acquire returns a connection, which the caller releases.
func (s *server) acquire(ctx context.Context) (*connection, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current == nil || s.current.broken.Load() {
		c, err := s.connect(ctx)
		if err != nil {
			return nil, err
		}
		s.current = c
	}
	s.current.users++
	return s.current, nil
}

func (c *connection) release() {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	c.users--
	if c.idle != nil {
		c.idle.Stop()
	}
	c.idle = time.AfterFunc(c.server.timeout, func() {
		c.server.mu.Lock()
		defer c.server.mu.Unlock()
		if c.users == 0 {
			_ = c.Close()
		}
	})
}

func (s *server) connect(ctx context.Context) (*connection, error) {
	h, err := newHandshake(s.login, s.settings)
	if err != nil {
		return nil, err
	}
	defer h.close()
	conn, err := (&net.Dialer{Timeout: s.timeout}).DialContext(ctx, "tcp", s.address)
	if err != nil {
		return nil, err
	}
	c := &connection{Conn: conn, server: s}
	err = c.watch(ctx, func() error {
		secure, channels, requests, err := ssh.NewClientConn(c, s.address, h.config)
		if err != nil {
			return h.explain(err)
		}
		c.Client, err = sftp.NewClient(ssh.NewClient(secure, channels, requests), sftp.UseConcurrentWrites(true))
		return err
	})
	if err != nil {
		_ = c.Close()
		return nil, err
	}
	return c, nil
}

// cancelGrace is how long requests may go on after their context has ended. They cannot be called
// off but by closing the connection, which others use too.
const cancelGrace = time.Second

// watch makes requests, and closes the connection if the server falls silent.
func (c *connection) watch(ctx context.Context, requests func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	done := make(chan struct{})
	var stalled atomic.Bool
	go func() {
		if c.silent(ctx, done) {
			stalled.Store(true)
			_ = c.Close()
		}
	}()
	err := requests()
	close(done)
	switch {
	case err == nil || errors.Is(err, lakeql.ErrAuth):
		return err
	case ctx.Err() != nil:
		return ctx.Err()
	case stalled.Load():
		return errs.New(lakeql.ErrTimeout, "the server sent nothing for %s", c.server.timeout)
	case c.broken.Load() || errors.Is(err, sftp.ErrSSHFxConnectionLost) || errors.Is(err, io.EOF):
		_ = c.Close()
		return fmt.Errorf("the connection broke (%s): %w", err.Error(), io.ErrUnexpectedEOF)
	}
	return err
}

// silent waits for done, and reports whether it gave up on that.
func (c *connection) silent(ctx context.Context, done <-chan struct{}) bool {
	for wait := c.server.timeout; wait > 0; wait = c.server.timeout - time.Since(time.Unix(0, c.heard.Load())) {
		select {
		case <-done:
			return false
		case <-time.After(wait):
		case <-ctx.Done():
			select {
			case <-done:
				return false
			case <-time.After(cancelGrace):
				return true
			}
		}
	}
	return true
}
