package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
)

// requireSilent runs commands that succeed or fail, and wants no secret in what they print.
func requireSilent(t *testing.T, secrets []string, flags []string, commands ...string) {
	t.Helper()
	for _, line := range commands {
		p := command(t, filepath.Join(testenv.Root(), "examples"), append(strings.Fields(line), flags...)...)
		_ = p.Run()
		printed := p.stdout.String() + p.stderr.String()
		require.NotEmpty(t, printed, line)
		for _, secret := range secrets {
			require.NotContains(t, printed, secret, line)
		}
	}
}

func TestWorkingSourcesShowNoSecret(t *testing.T) {
	t.Parallel()
	catalog, err := url.Parse(testenv.Env(t, "CATALOG_URL"))
	require.NoError(t, err)
	password, _ := catalog.User.Password()
	config, _ := testenv.S3(t)
	secrets, schema := []string{password, config.SecretAccessKey}, testenv.Name(t)
	for _, source := range []string{"lake", "trino", "hive", "postgres"} {
		load := "load stats-day1.csv --table " + source
		flags := []string{"--config", testenv.Config(t), "--source", source, "--schema", schema, "--json"}
		requireSilent(t, secrets, flags, load+" --dry-run", load, "describe "+source, "history "+source, "scan none", "doctor")
	}

	store, err := objstore.New(config)
	require.NoError(t, err)
	files := 0
	for info, err := range store.List(t.Context(), testenv.Env(t, "LAKE_LOCATION")) {
		require.NoError(t, err)
		if !strings.Contains(info.Location, schema) || !strings.HasSuffix(info.Location, ".json") {
			continue
		}
		body, err := store.Get(t.Context(), info.Location)
		require.NoError(t, err)
		metadata, err := io.ReadAll(body)
		require.NoError(t, err)
		require.NoError(t, body.Close())
		for _, secret := range secrets {
			require.NotContains(t, string(metadata), secret, info.Location)
		}
		if strings.HasSuffix(info.Location, ".metadata.json") {
			require.Contains(t, string(metadata), "format-version")
			files++
		}
	}
	require.Positive(t, files, "no table's metadata was read")
}

func TestFailingSourcesShowNoSecret(t *testing.T) {
	const secret = "hunter2-s3cret"
	// This server refuses every request, and quotes its credentials back.
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusForbidden)
		_, _ = fmt.Fprintf(w, `{"error": {"message": "refused %s %s %s", "code": 403}}`,
			r.Header.Get("Authorization"), r.Header.Get("X-Amz-Security-Token"), r.FormValue("client_secret"))
	}))
	t.Cleanup(echo.Close)
	fill := strings.NewReplacer("SECRET", secret, "ECHO", echo.URL, "PORT", strings.TrimPrefix(echo.URL, "http://127.0.0.1:"),
		"CLOSED", fmt.Sprint(testenv.FreePort(t)))
	for name, source := range map[string]string{
		"s3":             `{type: iceberg, location: "s3://bucket/p", catalog: "sqlite:c.db", storage: {endpoint: "ECHO", access_key_id: a, secret_access_key: SECRET, session_token: SECRET}}`,
		"rest token":     `{type: iceberg, location: lake, catalog: "ECHO", rest: {token: SECRET}}`,
		"rest oauth":     `{type: iceberg, location: lake, catalog: "ECHO", rest: {credential: "id:SECRET"}}`,
		"catalog":        `{type: iceberg, location: lake, catalog: "postgres://u:SECRET@127.0.0.1:CLOSED/db"}`,
		"catalog typo":   `{type: iceberg, location: lake, catalog: "postgress://u:SECRET@127.0.0.1:CLOSED/db?password=SECRET"}`,
		"postgres":       `{type: postgres, url: "postgres://u:SECRET@127.0.0.1:CLOSED/db"}`,
		"postgres pairs": `{type: postgres, url: "host=127.0.0.1 port=none password=SECRET"}`,
		"postgres typo":  `{type: postgres, url: "postgres://u:SECRET/%zz@127.0.0.1:CLOSED/db"}`,
		"trino token":    `{type: trino, host: 127.0.0.1, port: PORT, catalog: c, token: SECRET, retries: 0}`,
		"trino password": `{type: trino, host: 127.0.0.1, port: CLOSED, tls: true, catalog: c, password: SECRET, retries: 0}`,
		"fabric":         `{type: fabric, host: 127.0.0.1, port: CLOSED, catalog: c, token: SECRET}`,
		"misplaced":      `{type: trino, port: SECRET}`,
		"not YAML":       `{type: trino, password: *SECRET}`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			config := filepath.Join(t.TempDir(), "lakeql.yaml")
			require.NoError(t, os.WriteFile(config, []byte("sources:\n  default: "+fill.Replace(source)), 0o600))
			requireSilent(t, []string{secret}, []string{"--config", config, "--json"}, "load stats-day1.csv --table t", "doctor")
		})
	}
}

// Each secret is marked at both ends and in the middle, so that a piece of it is found too.
func TestNoSpellingOfASecretIsShown(t *testing.T) {
	const mark, characters = "qz7", `^#{}|/?@:%&=+ "'\*[],;$<é1`
	rounds := 2
	if testenv.Soak() {
		rounds = 20
	}
	closed := fmt.Sprint("127.0.0.1:", testenv.FreePort(t))
	for i, place := range []struct{ args, variable, yaml string }{
		{args: "doctor --catalog postgres://u:SECRET@CLOSED/db"},
		{args: "doctor --json --catalog postgres://u@CLOSED/db?password=ESCAPED"},
		{args: "doctor --catalog postgress://u:SECRET@CLOSED/db"},
		{args: "doctor --catalog sqlite:postgres://u:SECRET@CLOSED/db"},
		{args: "doctor --lake s3://KEY:SECRET@bucket/p --catalog sqlite:c.db"},
		{args: "doctor --s3-endpoint http://KEY:SECRET@CLOSED"},
		{args: "load s3://KEY:SECRET@bucket/*.csv --table t --dry-run"},
		{args: "load - --table t --on-bad-row skip --rejects s3://KEY:SECRET@bucket/bad --json"},
		{args: "postgres://u:SECRET@CLOSED/db"},
		{args: "scan t --limit postgres://u:SECRET@CLOSED/db"},
		{args: "doctor --config password=ESCAPED"},
		{args: "doctor -pSECRET"},
		{args: "doctor --json", variable: "LAKEQL_CATALOG=postgres://u:SECRET@CLOSED/db"},
		{args: "doctor", variable: "LAKEQL_MEMORY=s3://KEY:SECRET@bucket"},
		{args: "doctor", yaml: "type: iceberg\n    storage:\n      secret_access_key:SECRET"},
		{args: "doctor", yaml: "{type: trino, password:SECRET}"},
		{args: "doctor", variable: "P=SECRET", yaml: "type: postgres\n    url: postgres://u:${P}@CLOSED/db"},
		{args: "doctor", variable: "P=ESCAPED", yaml: "type: postgres\n    url: host=127.0.0.1 port=none password=${P}"},
		{args: "doctor", variable: "P=SECRET", yaml: "type: iceberg\n    location: s3://KEY:${P}@bucket"},
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			random, letters := rand.New(rand.NewPCG(13, uint64(i))), []rune(characters)
			for range rounds {
				secret := mark
				for range 3 {
					secret += string(letters[random.IntN(len(letters))]) + mark
				}
				fill := strings.NewReplacer("SECRET", secret, "ESCAPED", url.QueryEscape(secret), "CLOSED", closed).Replace
				dir, args := t.TempDir(), strings.Fields(place.args)
				for i := range args {
					args[i] = fill(args[i])
				}
				if place.yaml != "" {
					require.NoError(t, os.WriteFile(filepath.Join(dir, "lakeql.yaml"), []byte("sources:\n  default:\n    "+fill(place.yaml)), 0o600))
				}
				p := command(t, dir, args...)
				p.Env = append(p.Env, "AWS_ENDPOINT_URL=http://"+closed, fill(place.variable))
				require.Error(t, p.Run())
				require.NotContains(t, p.stdout.String()+p.stderr.String(), mark, "%v with %s", place, secret)
			}
		})
	}
}

func TestRowsAreNotRedacted(t *testing.T) {
	const text = "url\npostgres://u:pw@h/db?password=pw\n"
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "a.csv"), []byte(text), 0o600))
	output(t, dir, "load", "a.csv", "--table", "t")
	require.Equal(t, text, output(t, dir, "scan", "t", "--output", "csv"))
}
