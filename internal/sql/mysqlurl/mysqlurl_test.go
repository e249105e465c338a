package mysqlurl

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/lakeql"
)

func TestParse(t *testing.T) {
	for address, want := range map[string][3]string{
		"mysql://ann:p%40ss%2F@db/shop":                  {"ann", "p@ss/", "mysql://db:3306/shop"},
		"mariadb://ann@[::1]:3307?ssl-mode=required":     {"ann", "", "mysql://[::1]:3307/"},
		"mysql://ann@/my%20shop?socket=/run/mysqld.sock": {"ann", "", "mysql:///my shop?socket=/run/mysqld.sock"},
	} {
		config, err := Parse(address)
		require.NoError(t, err, address)
		require.Equal(t, want, [3]string{config.User, config.Passwd, Location(config)})
	}
}

func TestOnlyPreferredFallsBackToPlainText(t *testing.T) {
	for mode, want := range map[string]bool{"": true, "PREFERRED": true, "REQUIRED": false, "VERIFY_CA": false, "VERIFY_IDENTITY": false} {
		config, err := Parse("mysql://db/shop?ssl-mode=" + mode)
		require.NoError(t, err)
		require.NotNil(t, config.TLS)
		require.Equal(t, want, config.AllowFallbackToPlaintext, mode)
	}
}

func TestErrorsShowNoPassword(t *testing.T) {
	for _, address := range []string{
		"ann:hunter2@tcp(db)/shop", "mysql://ann:hunter2/x@db/shop", "mysql://ann:12/hunter2@db/shop", "mysql://ann:1?hunter2@db/shop",
		"mysql://ann:1#hunter2@db/shop", "mysql://ann@db/shop?password=hunter2", "mysql://db?ssl-mode=hunter2", "mysql://db?ssl-ca=hunter2",
		"postgres://ann:hunter2@db/shop", "mysql:///shop",
	} {
		_, err := Parse(address)
		require.ErrorIs(t, err, lakeql.ErrConfig, address)
		require.NotContains(t, err.Error(), "hunter2")
	}
}
