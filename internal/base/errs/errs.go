// Package errs builds lakeql's typed errors.
package errs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"

	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// New returns an error of one of lakeql's kinds. A %w in format sets its cause. If that is typed
// itself, the new error takes over its hint and its cause, and so has just one kind. An argument
// that is a URL loses its password.
func New(kind error, format string, args ...any) *lakeql.Error {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = withoutPassword(text)
		}
	}
	err := fmt.Errorf(format, args...)
	typed := &lakeql.Error{Message: err.Error(), Cause: errors.Unwrap(err)}
	if _, wrapsTyped := errors.AsType[*lakeql.Error](err); wrapsTyped {
		typed = Typed(err)
	}
	typed.Kind = kind
	return typed
}

// Validation returns an error for refused input.
func Validation(format string, args ...any) error { return New(lakeql.ErrValidation, format, args...) }

// Config returns an error for a wrong option or setting.
func Config(format string, args ...any) error { return New(lakeql.ErrConfig, format, args...) }

// Unsupported returns an error for a capability that the source lacks.
func Unsupported(format string, args ...any) error {
	return New(lakeql.ErrUnsupported, format, args...)
}

// Hint returns err with a sentence that says what to do.
func Hint(err error, format string, args ...any) error {
	typed := Typed(err)
	typed.Hint = fmt.Sprintf(format, args...)
	return typed
}

// Typed returns a non-nil err as a new *lakeql.Error. It keeps the kind, hint and row of one that
// err wraps, and otherwise tells cancellation, time-outs and network failures from the rest.
func Typed(err error) *lakeql.Error {
	if inner, ok := errors.AsType[*lakeql.Error](err); ok {
		typed := *inner
		typed.Message = strings.Replace(err.Error(), inner.Error(), inner.Message, 1)
		return &typed
	}
	return &lakeql.Error{Kind: kindOf(err), Message: err.Error(), Cause: err}
}

func kindOf(err error) error {
	_, isOp := errors.AsType[*net.OpError](err)
	_, isDNS := errors.AsType[*net.DNSError](err)
	request, isRequest := errors.AsType[*url.Error](err)
	switch {
	case errors.Is(err, context.Canceled):
		return lakeql.ErrCancelled
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, os.ErrDeadlineExceeded), isRequest && request.Timeout():
		return lakeql.ErrTimeout
	case isOp, isDNS, isRequest, errors.Is(err, io.ErrUnexpectedEOF):
		return lakeql.ErrNetwork
	}
	return nil
}

// Quote returns a user's value as a message shows it: quoted, escaped and not too long.
func Quote(value string) string {
	const most = 80
	value = withoutPassword(value) // once it is cut or escaped, a password is hard to find
	count := 0
	for i := range value {
		if count++; count > most {
			return strconv.Quote(value[:i]) + "..."
		}
	}
	return strconv.Quote(value)
}

// NoTable returns the error for a table that is not there.
func NoTable(name fmt.Stringer, where string) error {
	return Hint(New(lakeql.ErrNotFound, "no table %s in %s", name, cmp.Or(where, "this source")),
		"`lakeql list-tables` shows those that exist.")
}
