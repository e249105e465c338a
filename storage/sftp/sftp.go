// Package sftp reads and writes files on an SSH server, at sftp://USER@HOST:PORT/PATH. A path that
// starts with /~/ is in the user's home folder. A program that imports it can use such locations as inputs:
//
//	import _ "github.com/lakeqlgo/lakeql-go/storage/sftp"
//
// It signs in with keys or an agent, and only to hosts whose keys are in known_hosts.
package sftp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/url"
	"os"
	"os/user"
	"strings"
	"sync"
	"time"

	"github.com/pkg/sftp"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/base/location"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/internal/objstore/retry"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/storage"
)

func init() { objstore.Register("sftp", New) }

type store struct {
	settings storage.SFTP
	timeout  time.Duration
	servers  sync.Map
}

// New returns a store for sftp:// locations. It connects when it is first used, and closes connections
// that are idle.
func New(_ context.Context, config storage.Config) (storage.Store, error) {
	return retry.New(&store{settings: config.SFTP, timeout: cmp.Or(config.Timeout, 30*time.Second)}), nil
}

// remote is a location, taken apart.
type remote struct {
	server         *server
	location, path string
}

func (s *store) parse(at string) (remote, error) {
	scheme, rest := location.Scheme(at)
	authority, path, _ := strings.Cut(rest, "/")
	split := strings.LastIndex(authority, "@")
	if strings.Contains(authority[:split+1], ":") {
		return remote{}, errs.Hint(errs.Config("sftp://%s: a location cannot hold a password", authority[split+1:]), keyAdvice)
	}
	host, err := url.Parse("//" + authority[split+1:])
	if scheme != "sftp" || err != nil || host.Hostname() == "" || host.Host != authority[split+1:] {
		return remote{}, errs.Config("%s is not of the form sftp://USER@HOST:PORT/PATH", errs.Quote(at))
	}
	login := login{user: cmp.Or(authority[:max(split, 0)], localUser()), address: net.JoinHostPort(host.Hostname(), cmp.Or(host.Port(), "22"))}
	known, _ := s.servers.LoadOrStore(login, &server{login: login, settings: s.settings, timeout: s.timeout})
	if path == "~" || strings.HasPrefix(path, "~/") {
		return remote{known.(*server), at, "." + path[1:]}, nil
	}
	return remote{known.(*server), at, "/" + path}, nil
}

var localUser = sync.OnceValue(func() string {
	if current, err := user.Current(); err == nil {
		return current.Username
	}
	return os.Getenv("USER")
})

// do makes some requests about the location.
func (r remote) do(ctx context.Context, op string, requests func(*sftp.Client) error) error {
	c, err := r.server.acquire(ctx)
	if err != nil {
		return r.failure(op, err)
	}
	defer c.release()
	return r.failure(op, c.watch(ctx, func() error { return requests(c.Client) }))
}

func (r remote) failure(op string, err error) error {
	if err == nil {
		return nil
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok && errs.Typed(err).Kind == nil {
		err = inner.Err
	}
	typed := errs.Typed(fmt.Errorf("cannot %s %s: %w", op, r.location, err))
	if typed.Kind == nil && errors.Is(err, fs.ErrPermission) {
		typed.Kind, typed.Hint = lakeql.ErrAuth, "Check what the user "+r.server.user+" may do on the server."
	}
	return typed
}

func infoOf(at string, stat fs.FileInfo) storage.Info {
	return storage.Info{Location: at, Size: stat.Size(), Modified: stat.ModTime(), Version: fmt.Sprintf("%x-%x", stat.ModTime().Unix(), stat.Size())}
}

// Put writes a whole file.
func (s *store) Put(ctx context.Context, at string, data []byte) error {
	w, err := s.Create(ctx, at)
	if err != nil {
		return err
	}
	if _, err = w.Write(data); err == nil {
		err = w.Close()
	}
	if err != nil {
		_ = w.Abort() // The first failure is the one to report.
	}
	return err
}

// Get reads a file from its start.
func (s *store) Get(ctx context.Context, at string) (io.ReadCloser, error) {
	body, _, err := s.GetFrom(ctx, at, 0, "")
	return body, err
}

// Delete removes files.
func (s *store) Delete(ctx context.Context, locations ...string) error {
	for _, at := range locations {
		r, err := s.parse(at)
		if err != nil {
			return err
		}
		err = r.do(ctx, "delete", func(c *sftp.Client) error { return c.Remove(r.path) })
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
