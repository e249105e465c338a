package postgres

import (
	"cmp"
	"errors"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// kinds goes by SQLSTATE, or else by its class.
var kinds = map[string]error{
	"08":    lakeql.ErrNetwork,     // connection exception
	"22":    lakeql.ErrValidation,  // data exception
	"23":    lakeql.ErrValidation,  // a constraint of the table
	"25006": lakeql.ErrUnsupported, // read-only
	"27000": lakeql.ErrUnsupported, // raised by watch
	"28":    lakeql.ErrAuth,
	"3D000": lakeql.ErrConfig,     // no such database
	"40001": lakeql.ErrConflict,   // serialization failure
	"40P01": lakeql.ErrConflict,   // deadlock
	"42501": lakeql.ErrAuth,       // insufficient privilege
	"54000": lakeql.ErrValidation, // a row or an index entry that is too large
	"55P03": lakeql.ErrTimeout,    // lock_timeout
	"57":    lakeql.ErrNetwork,    // the server is starting or stopping
	"57014": lakeql.ErrTimeout,    // statement_timeout
}

func classify(err error) error {
	server, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return nil
	}
	message := "PostgreSQL: " + server.Message
	if server.Detail != "" {
		message += " (" + server.Detail + ")"
	}
	kind := cmp.Or(kinds[server.Code], kinds[server.Code[:min(2, len(server.Code))]], lakeql.ErrQuery)
	typed := &lakeql.Error{Kind: kind, Message: message, Cause: err}
	// 2BP01 is a drop, and 0A000 a change of type, that a view is in the way of.
	if (server.Code == "2BP01" || server.Code == "0A000") && strings.Contains(server.Detail, "view") {
		typed.Hint = "Drop the view with `lakeql drop`, and make it again afterwards."
	}
	if server.Code == "27000" && strings.Contains(server.Message, "out of a partition") {
		typed.Hint = "Keep each row in its partition, or let the foreign keys refer to the whole table."
	}
	if server.Code == "55000" && strings.Contains(server.Hint, "REPLICA IDENTITY") {
		typed.Hint = "Give the table a primary key, or run ALTER TABLE with REPLICA IDENTITY."
	}
	return typed
}
