package errs_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
)

func FuzzSecretsIn(f *testing.F) {
	for _, seed := range []string{"", "^#{|", "a/b", "@", "?x=", " \n\"'\\", "%zz", "://", strings.Repeat("long", 30)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, middle string) {
		errs.SecretsIn(middle)
		password := "Qz1" + middle + "Qz2"
		if strings.Contains(middle, "@") && strings.Contains(middle, "/") && strings.Contains(middle, "?") {
			t.Skip("that is a whole URL with options")
		}
		for _, setting := range []string{
			"s3://KEY:" + password + "@bucket/key", "postgres://u@h/db?password=" + url.QueryEscape(password) + "&sslmode=require",
			"host=h password = '" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(password) + "' port=1",
		} {
			require.NotContains(t, errs.Redact(fmt.Sprintf("no %s or %q", setting, setting), errs.SecretsIn(setting)...), "Qz")
		}
		at := "s3://KEY:" + password + "@bucket/key"
		require.NotContains(t, errs.Config("%s or %s", at, errs.Quote(at)).Error(), "Qz")
	})
}

func TestWhatIsNoSecretStays(t *testing.T) {
	for _, text := range []string{"s3://bucket/a:b@c.csv", "postgres://me@db:5432/x?user=a@b", "s3://bucket/token=1/a.csv", "http://[::1]:80/a"} {
		require.Equal(t, text, errs.Redact(text, errs.SecretsIn(text)...))
		require.NoError(t, errs.NoLogin(text))
	}
}
