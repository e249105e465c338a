package fabric

import (
	"cmp"
	"errors"

	mssql "github.com/microsoft/go-mssqldb"

	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// kinds goes by the server's error number.
var kinds = map[int32]error{
	24556: lakeql.ErrConflict, 24706: lakeql.ErrConflict, // another transaction changed the table
	3960: lakeql.ErrConflict, 3961: lakeql.ErrConflict, // or its definition
	1205: lakeql.ErrConflict, // deadlock
	2714: lakeql.ErrConflict, // another writer has just created the object

	18456: lakeql.ErrAuth, 4060: lakeql.ErrAuth, 916: lakeql.ErrAuth, // the login, or the database
	229: lakeql.ErrAuth, 230: lakeql.ErrAuth, 262: lakeql.ErrAuth, 368: lakeql.ErrAuth, // a permission

	241: lakeql.ErrValidation, 245: lakeql.ErrValidation, 8114: lakeql.ErrValidation, 8169: lakeql.ErrValidation, // a conversion
	220: lakeql.ErrValidation, 8115: lakeql.ErrValidation, // overflow
	2628: lakeql.ErrValidation, 8152: lakeql.ErrValidation, // text that is too long
	515: lakeql.ErrValidation, // null where it may not be

	1222:  lakeql.ErrTimeout,                           // waiting for a lock
	40197: lakeql.ErrNetwork, 40613: lakeql.ErrNetwork, // the service is not available
}

func classify(err error) error {
	server, ok := errors.AsType[mssql.Error](err)
	if !ok {
		return nil
	}
	// The first error is the cause, and the last often only says that the statement has ended.
	kind, message := kinds[server.Number], server.Message
	for i := len(server.All) - 1; i >= 0; i-- {
		kind, message = cmp.Or(kinds[server.All[i].Number], kind), server.All[i].Message
	}
	return &lakeql.Error{Kind: cmp.Or(kind, lakeql.ErrQuery), Message: "Fabric: " + message, Cause: err}
}
