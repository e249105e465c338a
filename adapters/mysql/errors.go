package mysql

import (
	"cmp"
	"errors"

	"github.com/go-sql-driver/mysql"

	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// kinds goes by the error's number, and classes by the start of its SQLSTATE.
var (
	kinds = map[uint16]error{
		1044: lakeql.ErrAuth, 1130: lakeql.ErrAuth, 1142: lakeql.ErrAuth, 1143: lakeql.ErrAuth, 1227: lakeql.ErrAuth,
		1049: lakeql.ErrConfig,                                 // no such database
		1118: lakeql.ErrValidation, 1153: lakeql.ErrValidation, // a row or a packet that is too large
		1265: lakeql.ErrValidation, 1364: lakeql.ErrValidation, 1366: lakeql.ErrValidation, // a value that does not fit, or is missing
		3819: lakeql.ErrValidation,                         // CHECK
		1213: lakeql.ErrConflict, 3058: lakeql.ErrConflict, // deadlocks
		1205: lakeql.ErrTimeout, 1969: lakeql.ErrTimeout, 3024: lakeql.ErrTimeout,
		1290: lakeql.ErrUnsupported, 1792: lakeql.ErrUnsupported, 1836: lakeql.ErrUnsupported, // read-only
		1180: lakeql.ErrNetwork, 1927: lakeql.ErrNetwork, 4031: lakeql.ErrNetwork, // a failed commit, or an ended session
	}
	classes = map[string]error{
		"08": lakeql.ErrNetwork, "22": lakeql.ErrValidation, "23": lakeql.ErrValidation, "28": lakeql.ErrAuth, "40": lakeql.ErrConflict,
		"70": lakeql.ErrNetwork, // killed
	}
)

func classify(err error) error {
	if errors.Is(err, mysql.ErrPktTooLarge) {
		return &lakeql.Error{
			Kind: lakeql.ErrValidation, Message: "a row is larger than the server's max_allowed_packet", Cause: err,
			Hint: "Raise that setting, or turn local_infile on.",
		}
	}
	server, ok := errors.AsType[*mysql.MySQLError](err)
	if !ok {
		return nil
	}
	kind := cmp.Or(kinds[server.Number], classes[string(server.SQLState[:2])], lakeql.ErrQuery)
	return &lakeql.Error{Kind: kind, Message: "MySQL: " + server.Message, Cause: err}
}
