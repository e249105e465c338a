package storage_test

import (
	"encoding/base64"
	"io/fs"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/sas"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/storage"
	_ "github.com/lakeqlgo/lakeql-go/storage/azure"
)

func TestAzure(t *testing.T) {
	// The default credential would otherwise go on to the machine's own identity.
	t.Setenv("AZURE_TOKEN_CREDENTIALS", "EnvironmentCredential")
	for _, name := range []string{"TENANT_ID", "STORAGE_ACCOUNT", "STORAGE_KEY", "STORAGE_SAS_TOKEN", "STORAGE_CONNECTION_STRING"} {
		t.Setenv("AZURE_"+name, "")
	}
	config, root := testenv.Azurite(t)
	store, endpoint, key := open(t, config), config.Azure.Endpoint, config.Azure.AccountKey
	for name, check := range obligations {
		if name != "uploads" { // Azure discards unfinished ones itself.
			t.Run(name, func(t *testing.T) { check(t, store, root+"/"+name) })
		}
	}
	t.Run("conditions", func(t *testing.T) { conditions(t, store, root+"/conditions") })

	put := func(settings storage.Azure) error {
		settings.Endpoint = endpoint
		return open(t, storage.Config{Azure: settings}).Put(t.Context(), root+"/a", nil)
	}
	t.Run("credentials", func(t *testing.T) {
		require.ErrorIs(t, put(storage.Azure{AccountKey: base64.StdEncoding.EncodeToString([]byte("wrong"))}), lakeql.ErrAuth)
		shared, err := azblob.NewSharedKeyCredential("lakeql", key)
		require.NoError(t, err)
		token, err := sas.BlobSignatureValues{ContainerName: "data", Permissions: "w", ExpiryTime: time.Now().Add(time.Hour).UTC()}.SignWithSharedKey(shared)
		require.NoError(t, err)
		require.NoError(t, put(storage.Azure{SASToken: "?" + token.Encode()}))
		require.Error(t, put(storage.Azure{}))
		t.Setenv("AZURE_STORAGE_CONNECTION_STRING", "AccountName=lakeql;AccountKey="+key+";BlobEndpoint="+endpoint)
		require.NoError(t, put(storage.Azure{}))
		t.Setenv("AZURE_STORAGE_CONNECTION_STRING", "AccountName=other;AccountKey="+key+";BlobEndpoint="+endpoint+"2")
		t.Setenv("AZURE_STORAGE_KEY", key)
		require.NoError(t, put(storage.Azure{}))
	})
	t.Run("refusals", func(t *testing.T) {
		for _, at := range []string{"abfss://none@lakeql.dfs.core.windows.net/a", "abfss://data@127.0.0.1/a", "abfss://data/a"} {
			_, err := store.Get(t.Context(), at)
			require.ErrorIs(t, err, lakeql.ErrConfig, at)
			require.NotErrorIs(t, err, fs.ErrNotExist)
		}
	})
}
