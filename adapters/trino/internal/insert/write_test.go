package insert

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/client"
)

func TestALimitOfTheServerNamesTheOtherPath(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"id": "q", "error": {"errorName": "ICEBERG_TOO_MANY_OPEN_PARTITIONS", "message": "too many"}}`)
	}))
	defer server.Close()
	_, err := client.New(client.Config{URL: server.URL, Timeout: time.Minute}).Track(t.Context(), "INSERT")
	require.ErrorContains(t, explainLimit(err), "Load.WriteStrategy storage")
}
