package fabric

import (
	"context"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/testing/conformance"
	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

func TestLiveWarehouse(t *testing.T) {
	setting := func(name string) string { return os.Getenv("LAKEQL_TEST_FABRIC_" + name) }
	config := Config{
		Host: setting("HOST"), Catalog: setting("CATALOG"), Schema: testenv.Name(t),
		TenantID: setting("TENANT_ID"), ClientID: setting("CLIENT_ID"), ClientSecret: setting("CLIENT_SECRET"), Token: setting("TOKEN"),
	}
	if config.Host == "" {
		t.Skip("no warehouse is configured: see docs/fabric.md")
	}
	require.NotEmpty(t, config.Token+config.ClientSecret, "the test signs in only with credentials that it is given")
	warehouse, err := Open(t.Context(), config)
	require.NoError(t, err)
	t.Cleanup(func() {
		ctx := context.Background()
		tables, err := warehouse.Tables(ctx, config.Schema)
		require.NoError(t, err)
		for _, table := range tables {
			_, err := warehouse.Drop(ctx, table, lakeql.Drop{})
			require.NoError(t, err)
		}
		require.NoError(t, warehouse.Close())
	})
	conformance.Run(t, conformance.Target{Source: warehouse, Schema: config.Schema})
}
