package iceberg

import (
	"net/http"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/restserver"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
)

// Handler offers the lake as a read-only Iceberg REST catalog. It hands out no credentials: engines
// read the tables' files with their own.
//
// Clients must send the token as a bearer token. With none, anyone who can connect may read the tables'
// metadata, so listen on loopback only; requests for any other host name are refused.
func (l *Lake) Handler(token string) http.Handler {
	w := driver.Of(l).(*warehouse)
	return restserver.New(w.catalog, token, w.secrets)
}
