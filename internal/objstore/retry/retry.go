// Package retry repeats the calls of any store after a transient fault: an error of the kind
// ErrNetwork or ErrTimeout, which is also what the errors of package net are.
package retry

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"iter"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// A call is given up after maxTries, which take about five seconds if each fails at once, or when it
// has stalled MaxStalls times.
const (
	maxTries  = 9
	MaxStalls = 3
)

// errSpent marks an error that has had its tries, so that nested retries do not multiply.
var errSpent = errors.New("no tries are left")

// ErrRenewed marks an error of any kind after which something has changed, so that another try may succeed.
var ErrRenewed = errors.New("it may succeed now")

// Throttled marks a transient error by which a server asks for fewer requests. Such tries are not
// counted: they go on, ever more slowly, for as long as Patience.
type Throttled struct{ Patience time.Duration }

func (Throttled) Error() string { return "the server asks to slow down" }

// Do runs a call until it succeeds, fails for good or runs out of tries. A back end uses it for each
// request of a call that has many, such as the parts of an upload.
func Do[T any](ctx context.Context, call func() (T, error)) (T, error) {
	policy := backoff.NewExponentialBackOff()
	policy.InitialInterval, policy.Multiplier, policy.MaxInterval = 40*time.Millisecond, 2, 1500*time.Millisecond
	var tries, stalls int
	for started := time.Now(); ; {
		result, err := call()
		if err == nil || !transient(err) {
			return result, err
		}
		failure := errs.Typed(err)
		throttled, slow := errors.AsType[Throttled](err)
		if slow {
			policy.MaxInterval = throttled.Patience / 30
		} else {
			tries++
		}
		if errors.Is(failure.Kind, lakeql.ErrTimeout) {
			stalls++
		}
		if tries == maxTries || stalls == MaxStalls || slow && time.Since(started) > throttled.Patience {
			failure.Cause = errors.Join(failure.Cause, errSpent)
			return result, failure
		}
		select {
		case <-time.After(policy.NextBackOff()):
		case <-ctx.Done():
			return result, errs.Typed(fmt.Errorf("%w, after: %s", ctx.Err(), failure.Message))
		}
	}
}

// Run is Do for a call with no result.
func Run(ctx context.Context, call func() error) error {
	_, err := Do(ctx, func() (any, error) { return nil, call() })
	return err
}

func transient(err error) bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	kind := errs.Typed(err).Kind
	if untrusted || errors.Is(err, errSpent) {
		return false
	}
	return errors.Is(kind, lakeql.ErrNetwork) || errors.Is(kind, lakeql.ErrTimeout) || errors.Is(err, ErrRenewed)
}

// New wraps a store. What a Writer was given cannot be sent again from here, so a back end that
// uploads in parts retries them itself, with Do.
func New(inner storage.Store) storage.Store {
	if own, ok := inner.(storage.Conditional); ok {
		return &conditional{store{inner}, own}
	}
	return &store{inner}
}

type store struct{ storage.Store }

func (s store) Put(ctx context.Context, at string, data []byte) error {
	return Run(ctx, func() error { return s.Store.Put(ctx, at, data) })
}

func (s store) Create(ctx context.Context, at string) (storage.Writer, error) {
	return Do(ctx, func() (storage.Writer, error) { return s.Store.Create(ctx, at) })
}

func (s store) Delete(ctx context.Context, locations ...string) error {
	return Run(ctx, func() error { return s.Store.Delete(ctx, locations...) })
}

// List starts again after a fault, and skips what it has yielded.
func (s store) List(ctx context.Context, folder string) iter.Seq2[storage.Info, error] {
	return func(yield func(storage.Info, error) bool) {
		var last string
		err := Run(ctx, func() error {
			skip := last
			for info, err := range s.Store.List(ctx, folder) {
				if err != nil {
					return err
				}
				if info.Location <= skip {
					continue
				}
				last = info.Location
				if !yield(info, nil) {
					break
				}
			}
			return nil
		})
		if err != nil {
			yield(storage.Info{}, err)
		}
	}
}

func (s store) Open(ctx context.Context, at string) (storage.Object, error) {
	opened, err := Do(ctx, func() (storage.Object, error) { return s.Store.Open(ctx, at) })
	if err != nil {
		return nil, err
	}
	return &object{opened, ctx}, nil
}

type object struct {
	storage.Object
	ctx context.Context
}

func (o *object) ReadAt(p []byte, offset int64) (int, error) {
	return Do(o.ctx, func() (int, error) { return o.Object.ReadAt(p, offset) })
}

// Resumer is a store whose reads can go on from the same byte when a connection breaks.
type Resumer interface {
	// GetFrom reads an object from an offset, and returns its version. Given a version, it fails if
	// the object has another.
	GetFrom(ctx context.Context, location string, offset int64, version string) (io.ReadCloser, string, error)
}

func (s store) Get(ctx context.Context, at string) (io.ReadCloser, error) {
	resumer, ok := s.Store.(Resumer)
	if !ok {
		return Do(ctx, func() (io.ReadCloser, error) { return s.Store.Get(ctx, at) })
	}
	r := &reader{ctx: ctx, store: resumer, at: at}
	if err := Run(ctx, r.open); err != nil {
		return nil, err
	}
	return r, nil
}

type reader struct {
	ctx         context.Context
	store       Resumer
	at, version string
	body        io.ReadCloser // nil once it has broken
	offset      int64
}

func (r *reader) open() error {
	body, version, err := r.store.GetFrom(r.ctx, r.at, r.offset, r.version)
	if err == nil {
		r.body, r.version = body, version
	}
	return err
}

func (r *reader) Read(p []byte) (int, error) {
	return Do(r.ctx, func() (int, error) {
		if r.body == nil {
			if err := r.open(); err != nil {
				return 0, err
			}
		}
		n, err := r.body.Read(p)
		r.offset += int64(n)
		if err == nil || errors.Is(err, io.EOF) {
			return n, err
		}
		_ = r.Close()
		if n > 0 {
			return n, nil
		}
		return 0, errs.Typed(fmt.Errorf("cannot read %s: %w", r.at, err))
	})
}

func (r *reader) Close() error {
	body := r.body
	if body == nil {
		return nil
	}
	r.body = nil
	return body.Close()
}
