package client

import (
	"database/sql"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	_ "github.com/trinodb/trino-go-client/trino" // what the benchmark compares with

	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
)

// BenchmarkRows reads 100,000 rows from a stand-in, so that only the client's work counts.
func BenchmarkRows(b *testing.B) {
	var columns []string
	for _, name := range []string{"bigint", "double", "varchar", "date"} {
		columns = append(columns, fmt.Sprintf(`{"name":%q,"type":%[1]q,"typeSignature":{"rawType":%[1]q,"arguments":[]}}`, name))
	}
	page := `"columns":[` + strings.Join(columns, ",") + `],"data":[` +
		strings.Repeat(`,[1234567,12.5,"some words of text","2025-01-16"]`, 10_000)[1:] + "]}"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		number, _ := strconv.Atoi(r.URL.Path[1:])
		next := fmt.Sprintf(`{"id":"q","nextUri":"http://%s/%d"`, r.Host, number+1)
		switch {
		case r.Method == http.MethodPost:
			_, _ = io.WriteString(w, next+"}")
		case number <= 10:
			_, _ = io.WriteString(w, next+","+page)
		default:
			_, _ = io.WriteString(w, `{"id":"q"}`)
		}
	}))
	defer server.Close()
	ours := New(Config{URL: server.URL, User: "ann", Timeout: time.Minute})
	theirs, err := sql.Open("trino", strings.Replace(server.URL, "//", "//ann@", 1))
	require.NoError(b, err)
	for name, open := range map[string]func() (sqlload.Rows, error){
		"ours":    func() (sqlload.Rows, error) { return ours.Open(b.Context(), "SELECT") },
		"library": func() (sqlload.Rows, error) { return theirs.QueryContext(b.Context(), "SELECT") }, //nolint:rowserrcheck // see below
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				rows, err := open()
				require.NoError(b, err)
				var values [4]any
				count := 0
				for rows.Next() && rows.Scan(&values[0], &values[1], &values[2], &values[3]) == nil {
					count++
				}
				require.NoError(b, rows.Err())
				require.NoError(b, rows.Close())
				require.Equal(b, 100_000, count)
			}
		})
	}
}
