package testenv

import (
	"context"
	"database/sql"
	"os"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/sql/mysqlurl"
)

// MySQL returns the server's URL, a new database, and a connection to that, in which double quotes are
// for names. The database is dropped afterwards, with any whose name starts with its own.
// LAKEQL_MYSQL_URL names another server, such as a MariaDB.
func MySQL(t testing.TB) (url, database string, db *sql.DB) {
	t.Helper()
	url, database = os.Getenv("LAKEQL_MYSQL_URL"), Name(t)
	if url == "" {
		url = Env(t, "MYSQL_URL")
	}
	config, err := mysqlurl.Parse(url)
	require.NoError(t, err)
	config.Params["sql_mode"], config.Params["time_zone"] = "'ANSI_QUOTES'", "'+00:00'"
	open := func() *sql.DB {
		connector, err := mysql.NewConnector(config)
		require.NoError(t, err)
		db := sql.OpenDB(connector)
		t.Cleanup(func() { require.NoError(t, db.Close()) })
		return db
	}
	admin := open()
	_, err = admin.ExecContext(t.Context(), "CREATE DATABASE "+database)
	require.NoError(t, err)
	t.Cleanup(func() {
		ctx := context.Background()
		names, err := admin.QueryContext(ctx, "SHOW DATABASES LIKE '"+database+"%'")
		require.NoError(t, err)
		for names.Next() {
			var name string
			require.NoError(t, names.Scan(&name))
			_, err := admin.ExecContext(ctx, `DROP DATABASE "`+name+`"`)
			require.NoError(t, err)
		}
		require.NoError(t, names.Err())
	})
	config.DBName = database
	return url, database, open()
}
