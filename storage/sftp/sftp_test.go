package sftp

import (
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestLocations(t *testing.T) {
	for at, want := range map[string][3]string{
		"sftp://me@host/a b/%20?#":         {"me", "host:22", "/a b/%20?#"},
		"sftp://me@corp.test@host:2/~/a@b": {"me@corp.test", "host:2", "./a@b"},
		"sftp://[::1]":                     {localUser(), "[::1]:22", "/"},
	} {
		r, err := new(store).parse(at)
		require.NoError(t, err)
		require.Equal(t, want, [3]string{r.server.user, r.server.address, r.path})
	}
	for _, at := range []string{"sftp:///a", "sftp://me:hunter2@host/a", "sftp://host:path/a"} {
		_, err := new(store).parse(at)
		require.Error(t, err, at)
		require.NotContains(t, err.Error(), "hunter2")
	}
}

func FuzzLocation(f *testing.F) {
	f.Add("me@host:22/~/a")
	f.Fuzz(func(t *testing.T, rest string) {
		r, err := new(store).parse("sftp://" + rest)
		if err != nil {
			return
		}
		require.True(t, strings.HasSuffix(rest, r.path[1:]))
		if host, _, err := net.SplitHostPort(r.server.address); err == nil {
			require.Contains(t, rest, host)
		}
	})
}
