package bucket

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"time"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/objstore/retry"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/storage"
)

const (
	defaultTimeout = 30 * time.Second
	// throttleTimeouts is how many times the time-out a store may go on asking to slow down.
	throttleTimeouts = 10
)

// call retries one request of a call that has many, and so cannot be repeated as a whole.
func (s *Store) call(ctx context.Context, op string, key Key, request func() error) error {
	return retry.Run(ctx, func() error { return s.failure(ctx, op, key, request()) })
}

// failure gives a request's error, if any, its kind and its hint.
func (s *Store) failure(ctx context.Context, op string, key Key, err error) error {
	if err == nil {
		return nil
	}
	if refusal, ok := errors.AsType[*Refusal](err); ok && refusal.expired() {
		s.client.Renew()
	}
	return errs.Public(s.describe(op, key, cmp.Or(ctx.Err(), err)), s.secrets...)
}

// transient reports whether the same request may succeed later.
func (r *Refusal) transient() bool {
	switch r.Code {
	case "RequestTimeout", "InternalError", "BadDigest", "Md5Mismatch", "IncompleteBody", "OperationAborted", "ConditionalRequestConflict":
		return true
	}
	return r.Status == http.StatusRequestTimeout ||
		r.Status >= 500 && r.Status != http.StatusNotImplemented && r.Status != http.StatusInsufficientStorage
}

func (r *Refusal) throttles() bool {
	return r.Code == "SlowDown" || r.Code == "ServerBusy" || r.Status == http.StatusTooManyRequests
}

func (r *Refusal) expired() bool { return r.Code == "ExpiredToken" || r.Code == "TokenRefreshRequired" }

func (s *Store) describe(op string, key Key, err error) *lakeql.Error {
	typed := errs.Typed(fmt.Errorf("cannot %s %s: %w", op, s.locate(key), err))
	refusal, refused := errors.AsType[*Refusal](err)
	switch {
	case !refused:
		if errors.Is(typed, lakeql.ErrNetwork) || errors.Is(typed, lakeql.ErrTimeout) {
			typed.Hint = s.service.NetworkHint
		}
	case refusal.Code == "NoSuchBucket":
		typed.Kind, typed.Hint = lakeql.ErrConfig, "Create the bucket, or correct its name."
	case refusal.Code == "ContainerNotFound":
		typed.Kind, typed.Hint = lakeql.ErrConfig, "Create the container, or correct its name."
	case refusal.Status == http.StatusNotFound:
		typed.Cause = errors.Join(refusal, fs.ErrNotExist)
	case refusal.Status == http.StatusPreconditionFailed && op == writeIf, refusal.Code == "BlobAlreadyExists":
		typed.Cause = errors.Join(refusal, fs.ErrExist)
	case refusal.Status == http.StatusMovedPermanently, refusal.Code == "AuthorizationHeaderMalformed":
		typed.Kind, typed.Hint = lakeql.ErrConfig, "Set AWS_REGION to the bucket's region."
	case refusal.expired():
		typed.Kind, typed.Cause = lakeql.ErrAuth, errors.Join(refusal, retry.ErrRenewed)
		typed.Hint = "Get new credentials. Those of a profile, a role or the credentials file are renewed while lakeql runs."
	case refusal.Status == http.StatusUnauthorized, refusal.Status == http.StatusForbidden, refusal.Code == "InvalidToken":
		typed.Kind, typed.Hint = lakeql.ErrAuth, s.service.AuthHint
	case refusal.throttles():
		typed.Kind, typed.Cause = lakeql.ErrNetwork, errors.Join(refusal, retry.Throttled{Patience: throttleTimeouts * s.timeout})
	case refusal.transient():
		typed.Kind = lakeql.ErrNetwork
	}
	return typed
}

// NoCredentials returns the error for a credential chain that found nothing.
func NoCredentials(cause error) error {
	return errs.Hint(errs.New(lakeql.ErrAuth, "no S3 credentials: %w", cause),
		"Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE.")
}

// Tune makes a transport give up on a connection that moves no byte for the configured time. A
// limit on the whole request would instead cut off large objects on slow links.
func Tune(transport *http.Transport, config storage.Config) {
	timeout := cmp.Or(config.Timeout, defaultTimeout)
	dialer := net.Dialer{Timeout: timeout}
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dialer.DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return &watchedConn{conn, timeout}, nil
	}
	// With HTTP/2, one busy request would hide another's stall.
	transport.Protocols = new(http.Protocols)
	transport.Protocols.SetHTTP1(true)
	transport.IdleConnTimeout = timeout / 2
	// Small files are read and written 64 at a time each, and a new connection costs several round trips.
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = 256, 256
	transport.DisableCompression = true
}

// watchedConn moves both deadlines at each call: a response is awaited while its request is sent.
type watchedConn struct {
	net.Conn
	timeout time.Duration
}

func (c *watchedConn) Read(p []byte) (int, error) {
	if err := c.SetDeadline(time.Now().Add(c.timeout)); err != nil {
		return 0, err
	}
	return c.Conn.Read(p)
}

func (c *watchedConn) Write(p []byte) (int, error) {
	if err := c.SetDeadline(time.Now().Add(c.timeout)); err != nil {
		return 0, err
	}
	return c.Conn.Write(p)
}
