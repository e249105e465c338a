package client

import (
	"cmp"
	"crypto/tls"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/cenkalti/backoff/v5"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// kinds holds the names of Trino's errors that are more than a failed query.
var kinds = map[string]error{
	"PERMISSION_DENIED":    lakeql.ErrAuth,
	"USER_CANCELED":        lakeql.ErrCancelled,
	"EXCEEDED_TIME_LIMIT":  lakeql.ErrTimeout,
	"ABANDONED_QUERY":      lakeql.ErrTimeout,
	"TRANSACTION_CONFLICT": lakeql.ErrConflict,
	"ICEBERG_COMMIT_ERROR": lakeql.ErrConflict,
}

// Named reports whether err is a failure that Trino calls by one of these names.
func Named(err error, names ...string) bool {
	failed, ok := errors.AsType[*failure](err)
	return ok && slices.Contains(names, failed.ErrorName)
}

// Missing reports whether a statement failed for lack of its table or schema.
func Missing(err error) bool { return Named(err, "TABLE_NOT_FOUND", "SCHEMA_NOT_FOUND") }

// transient reports whether the server failed a query for a reason that may soon be gone. Failures of
// the network are not among them, as their request has been repeated already.
func transient(err error) bool {
	return Named(err, "SERVER_STARTING_UP", "SERVER_SHUTTING_DOWN", "NO_NODES_AVAILABLE", "QUERY_QUEUE_FULL",
		"REMOTE_TASK_ERROR", "REMOTE_TASK_MISMATCH", "REMOTE_HOST_GONE", "TOO_MANY_REQUESTS_FAILED",
		"PAGE_TRANSPORT_ERROR", "PAGE_TRANSPORT_TIMEOUT", "CLUSTER_OUT_OF_MEMORY", "ICEBERG_COMMIT_ERROR")
}

// unreachable reports whether a single request may succeed if it is sent again.
func unreachable(err error) bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return !untrusted && (errors.Is(err, lakeql.ErrNetwork) || errors.Is(err, lakeql.ErrTimeout))
}

// failure is the server's account of a failed query.
type failure struct{ ErrorName, Message string }

func (f *failure) Error() string { return f.Message }

func (f *failure) typed() error {
	kind := cmp.Or(kinds[f.ErrorName], lakeql.ErrQuery)
	return &lakeql.Error{Kind: kind, Message: "Trino: " + short(f.Message) + " (" + f.ErrorName + ")", Cause: f}
}

func networkError(err error, server string) error {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return errs.Hint(errs.New(lakeql.ErrNetwork, "cannot trust Trino at %s: %w", server, err),
			"If its certificate comes from an authority of your own, name that as the source's CA file.")
	}
	kind := cmp.Or(errs.Typed(err).Kind, lakeql.ErrNetwork)
	return errs.Hint(errs.New(kind, "cannot reach Trino at %s: %w", server, err), "Check the source's host, port and TLS setting.")
}

// httpStatus is the cause of an error for a reply whose status is not OK.
type httpStatus int

func (s httpStatus) Error() string { return http.StatusText(int(s)) }

func statusError(response *http.Response, body, server string) error {
	err := errs.New(lakeql.ErrQuery, "Trino at %s answered %d: %s", server, response.StatusCode, short(body))
	err.Cause = httpStatus(response.StatusCode)
	if seconds, _ := strconv.Atoi(response.Header.Get("Retry-After")); seconds > 0 {
		err.Cause = backoff.RetryAfter(min(seconds, 30))
	}
	switch status := response.StatusCode; {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		err.Kind, err.Hint = lakeql.ErrAuth, "Check the source's user, and its password or token."
	case status == http.StatusGatewayTimeout, status == http.StatusRequestTimeout:
		err.Kind = lakeql.ErrTimeout
	case status >= http.StatusInternalServerError, status == http.StatusTooManyRequests:
		err.Kind = lakeql.ErrNetwork
	}
	return err
}

// short cuts a server's message, which may quote a whole batch of rows.
func short(message string) string {
	const most = 600
	if message = strings.TrimSpace(message); len(message) > most {
		return strings.ToValidUTF8(message[:most], "") + "..."
	}
	return message
}
