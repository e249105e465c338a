package config_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/cmd/lakeql/internal/config"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

const sources = `
sources:
  default:
    type: iceberg
    location: s3://b/lake
    catalog: postgres://db/catalog
    schema: ads
    storage: &store {endpoint: "http://store", timeout: 2m}
  near:
    type: iceberg
    location: data
    catalog: sqlite:meta/c.db
  engine:
    type: trino
    port: ${TEST_PORT:-8443}
    password: ${TEST_PASSWORD}
    token: $${TEST_PASSWORD}$x
    catalog: iceberg
    lake: default
    retries: 0
    create_tables: false
    auto_threshold: 1MiB
    table_properties: {format: "'ORC'"}
  pg:
    type: postgres
    storage: {<<: *store, region: eu}
`

func inFolderWith(t *testing.T, text string) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("lakeql.yaml", []byte(text), 0o600))
}

func resolve(t *testing.T, flags config.Flags) *config.Settings {
	t.Helper()
	source, err := config.Resolve(flags, "")
	require.NoError(t, err)
	return source
}

func TestAVariableIsOnlyEverAValue(t *testing.T) {
	inFolderWith(t, sources)
	const password = "a\"b\n    host: evil # ${HOME}"
	t.Setenv("TEST_PASSWORD", password)
	trino := resolve(t, config.Flags{Source: "engine"}).Trino
	require.Equal(t, password, trino.Password)
	require.Equal(t, "${TEST_PASSWORD}$x", trino.Token)
	require.Empty(t, trino.Host)
}

func TestValues(t *testing.T) {
	inFolderWith(t, sources)
	t.Setenv("TEST_PASSWORD", "")
	engine := resolve(t, config.Flags{Source: "engine", S3Endpoint: "http://other"})
	require.Equal(t, 8443, engine.Trino.Port)
	require.Negative(t, engine.Trino.Retries)
	require.True(t, engine.Trino.NoCreateTables)
	require.EqualValues(t, 1<<20, engine.Trino.AutoThreshold)
	require.Equal(t, map[string]string{"format": "'ORC'"}, engine.Trino.TableProperties)
	require.Equal(t, "ads", engine.Trino.Schema)
	require.Equal(t, "http://other", engine.Lake.Iceberg.Storage.Endpoint)
	require.Equal(t, 2*time.Minute, resolve(t, config.Flags{Source: "pg"}).Storage.Timeout)
}

func TestPathsStartAtTheFile(t *testing.T) {
	inFolderWith(t, sources)
	dir, err := os.Getwd()
	require.NoError(t, err)
	t.Chdir(t.TempDir())
	lake := resolve(t, config.Flags{Config: filepath.Join(dir, "lakeql.yaml"), Source: "near"}).Iceberg
	require.Equal(t, filepath.Join(dir, "data"), lake.Location)
	require.Equal(t, "sqlite:"+filepath.Join(dir, "meta/c.db"), lake.Catalog)
}

func TestAFolderNeverTakesTheFilesCatalog(t *testing.T) {
	inFolderWith(t, sources)
	require.Empty(t, resolve(t, config.Flags{Lake: "scratch"}).Iceberg.Catalog)
	require.Empty(t, resolve(t, config.Flags{Lake: "scratch", Source: "default"}).Iceberg.Catalog)
	require.Equal(t, "postgres://db/catalog", resolve(t, config.Flags{Lake: "s3://b/other"}).Iceberg.Catalog)
}

func TestTheFallBackToTheLocalLake(t *testing.T) {
	t.Chdir(t.TempDir())
	require.Equal(t, "lake", resolve(t, config.Flags{}).Iceberg.Location)
	for _, flags := range []config.Flags{{}, {Source: "default"}} {
		_, err := config.Resolve(flags, "default")
		require.ErrorIs(t, err, lakeql.ErrConfig, "an endpoint never falls back")
	}
	for _, flags := range []config.Flags{{Source: "prod"}, {Config: "none.yaml"}} {
		_, err := config.Resolve(flags, "")
		require.ErrorIs(t, err, lakeql.ErrConfig)
	}
}

func TestMistakesNameTheirPlace(t *testing.T) {
	for text, want := range map[string]string{
		"source: {}": `lakeql.yaml:1: top level: unknown key "source"`,
		"sources:\n  other:\n    type: iceberg\n    host: a":             `lakeql.yaml:4: sources.other: unknown key "host"`,
		"sources: {default: {type: iceberg, storage: {key: a}}}":         `sources.default.storage: unknown key "key"`,
		"sources: {default: {location: a}}":                              "needs a type",
		"sources: {default: {type: trino, port: [1]}}":                   "sources.default.port: expected a single value",
		"sources: {default: {type: trino, timeout: 30}}":                 "sources.default.timeout: expected a duration",
		"sources: {default: {type: trino, host: '${TEST_NOT_SET}'}}":     "the variable TEST_NOT_SET is not set",
		"sources: {default: {type: trino, lake: default}}":               "must name a source of type iceberg",
		"sources: {default: {type: trino, host: a, host: b}}":            "each key once",
		"sources: {a: {type: trino}, b: {type: fabric}}":                 "--source (a, b)",
		"sources: {default: {type: iceberg, retention: {keep_for: 0s}}}": "retention.keep_for: expected more than 0",
		"sources: [": "lakeql.yaml: line 1",
		"":           `lakeql.yaml has no source "default"`,
	} {
		inFolderWith(t, text)
		_, err := config.Resolve(config.Flags{}, "")
		require.ErrorIs(t, err, lakeql.ErrConfig, text)
		require.ErrorContains(t, err, want)
	}
}

func TestTheExampleFileIsValid(t *testing.T) {
	require.Equal(t, config.Trino, resolve(t, config.Flags{Config: "../../../../examples/lakeql.yaml", Source: "hive"}).Type)
}

func TestALakesCatalogNeverGoesToTrinoAsAName(t *testing.T) {
	inFolderWith(t, "sources: {default: {type: trino, host: a, catalog: iceberg}}")
	s, err := config.Resolve(config.Flags{Catalog: "hive"}, "")
	require.NoError(t, err)
	require.Equal(t, "hive", s.Trino.Catalog)
	_, err = config.Resolve(config.Flags{Catalog: "postgres://user:secret@db/catalog"}, "")
	require.ErrorIs(t, err, lakeql.ErrConfig)
}
