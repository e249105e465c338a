package client

import (
	"crypto/tls"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/trinodb/trino-go-client/trino"

	"github.com/lakeqlgo/lakeql-go/internal/errs"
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
	failure, ok := errors.AsType[*trino.ErrTrino](err)
	return ok && slices.Contains(names, failure.ErrorName)
}

// Missing reports whether a statement failed for lack of its table or schema.
func Missing(err error) bool { return Named(err, "TABLE_NOT_FOUND", "SCHEMA_NOT_FOUND") }

// passing reports whether the server failed a query for a reason that may soon be gone. Failures of
// the network are not among them, as the driver has repeated the request already.
func passing(err error) bool {
	return Named(err, "SERVER_STARTING_UP", "SERVER_SHUTTING_DOWN", "NO_NODES_AVAILABLE", "QUERY_QUEUE_FULL",
		"REMOTE_TASK_ERROR", "REMOTE_TASK_MISMATCH", "REMOTE_HOST_GONE", "TOO_MANY_REQUESTS_FAILED",
		"PAGE_TRANSPORT_ERROR", "PAGE_TRANSPORT_TIMEOUT", "CLUSTER_OUT_OF_MEMORY", "ICEBERG_COMMIT_ERROR")
}

func classify(err error, server string) error {
	if failure, ok := errors.AsType[*trino.ErrTrino](err); ok {
		kind, known := kinds[failure.ErrorName]
		if !known {
			kind = lakeql.ErrQuery
		}
		return &lakeql.Error{Kind: kind, Message: "Trino: " + short(failure.Message) + " (" + failure.ErrorName + ")", Cause: failure}
	}
	if errors.Is(err, trino.ErrQueryCancelled) {
		return errs.New(lakeql.ErrCancelled, "the query was cancelled on the server")
	}
	if failed, ok := errors.AsType[*trino.ErrQueryFailed](err); ok {
		if failed.StatusCode != 0 {
			return classifyStatus(failed, server)
		}
		err = failed.Reason
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return errs.Hint(errs.New(lakeql.ErrNetwork, "cannot trust Trino at %s: %w", server, err),
			"If its certificate comes from an authority of your own, name that as the source's CA file.")
	}
	kind := errs.Typed(err).Kind
	if kind == nil {
		kind = lakeql.ErrNetwork
	}
	return errs.Hint(errs.New(kind, "cannot reach Trino at %s: %w", server, err), "Check the source's host, port and TLS setting.")
}

func classifyStatus(failed *trino.ErrQueryFailed, server string) error {
	err := errs.New(lakeql.ErrQuery, "Trino at %s answered %d: %s", server, failed.StatusCode, short(failed.Reason.Error()))
	switch status := failed.StatusCode; {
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
