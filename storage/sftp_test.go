//go:build unix

package storage_test

import (
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/storage"
	_ "github.com/lakeqlgo/lakeql-go/storage/sftp"
)

func TestSFTPConformance(t *testing.T) {
	config, url, folder := testenv.OpenSSH(t)
	store := open(t, config)
	for name, check := range obligations {
		t.Run(name, func(t *testing.T) { check(t, store, url+folder+"/"+name) })
	}
	requireHolds(t, store, url+"/~/random access/digits", []byte("0123456789"))
	require.Equal(t, []string{url + "/~/random access/digits"}, listed(t, store, url+"/~/random access"))
}

func TestSFTPTellsWhichNamesAreOneFile(t *testing.T) {
	config, url, folder := testenv.OpenSSH(t)
	store, in := open(t, config), url+folder+"/in"
	for _, name := range []string{"/in/z/a.csv", "/out/b.csv"} {
		require.NoError(t, store.Put(t.Context(), url+folder+name, nil))
	}
	for name, target := range map[string]string{"latest": "z", "a.csv": "z/a.csv", "more": "../out", "z/loop": "..", "broken": "none"} {
		require.NoError(t, os.Symlink(target, folder+"/in/"+name))
	}
	sameAs := map[string]string{}
	for file, err := range store.List(t.Context(), in) {
		require.NoError(t, err)
		sameAs[strings.TrimPrefix(file.Location, in)] = strings.TrimPrefix(file.SameAs, in)
	}
	require.Equal(t, map[string]string{"/more/b.csv": "", "/z/a.csv": "", "/a.csv": "/z/a.csv", "/latest/a.csv": "/z/a.csv"}, sameAs)

	require.NoError(t, os.Mkdir(folder+"/in/closed", 0))
	var last error
	for _, last = range store.List(t.Context(), in) {
	}
	require.ErrorIs(t, last, lakeql.ErrAuth)
	require.ErrorContains(t, last, "in/closed")
}

func TestSFTPAlwaysChecksTheHost(t *testing.T) {
	config, url, folder := testenv.OpenSSH(t)
	known, err := os.ReadFile(config.SFTP.KnownHosts)
	require.NoError(t, err)
	other, err := os.ReadFile(config.SFTP.KeyFile + ".pub")
	require.NoError(t, err)
	for want, text := range map[string]string{
		"is not in known_hosts":      "",
		"not the one in known_hosts": strings.Fields(string(known))[0] + " " + string(other),
		"revoked":                    "@revoked " + string(known) + string(known),
	} {
		require.NoError(t, os.WriteFile(config.SFTP.KnownHosts, []byte(text), 0o600))
		err := open(t, config).Put(t.Context(), url+folder+"/a", nil)
		require.ErrorIs(t, err, lakeql.ErrAuth)
		require.ErrorContains(t, err, want)
	}
	require.NoError(t, os.Remove(config.SFTP.KnownHosts))
	require.ErrorContains(t, open(t, config).Put(t.Context(), url+folder+"/a", nil), "is not in known_hosts")
	require.NoFileExists(t, folder+"/a")
}

func TestSFTPFindsItsKeys(t *testing.T) {
	config, url, folder := testenv.OpenSSH(t)
	put := func(settings storage.SFTP) error {
		return open(t, storage.Config{SFTP: settings}).Put(t.Context(), url+folder+"/a", nil)
	}
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("SSH_AUTH_SOCK", filepath.Join(filepath.Dir(folder), "agent"))
	require.NoError(t, os.Mkdir(home+"/.ssh", 0o700))
	require.NoError(t, os.Symlink(config.SFTP.KnownHosts, home+"/.ssh/known_hosts"))
	require.ErrorContains(t, put(storage.SFTP{}), "no SSH key")
	testenv.SSHKey(t, home+"/.ssh/id_ecdsa", "ecdsa")
	require.ErrorContains(t, put(storage.SFTP{}), "accepts none of the SSH keys")

	text, err := os.ReadFile(config.SFTP.KeyFile)
	require.NoError(t, err)
	usual := home + "/.ssh/id_ed25519"
	require.NoError(t, os.WriteFile(usual, text, 0o600))
	require.NoError(t, put(storage.SFTP{}))
	require.NoError(t, exec.Command(testenv.SSHProgram(t, "ssh-keygen"), "-p", "-a", "1", "-N", "hunter2", "-f", usual).Run())
	require.ErrorContains(t, put(storage.SFTP{KeyFile: usual}), "passphrase")
	require.NoError(t, put(storage.SFTP{KeyFile: "~/.ssh/id_ed25519", Passphrase: "hunter2"}))

	key, err := ssh.ParseRawPrivateKey(text)
	require.NoError(t, err)
	keyring := agent.NewKeyring()
	require.NoError(t, keyring.Add(agent.AddedKey{PrivateKey: key}))
	listener, err := net.Listen("unix", os.Getenv("SSH_AUTH_SOCK"))
	require.NoError(t, err)
	accept(t, listener, func(conn net.Conn) { _ = agent.ServeAgent(keyring, conn) })
	require.NoError(t, put(storage.SFTP{}))
}

func accept(t *testing.T, listener net.Listener, serve func(net.Conn)) {
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				serve(conn)
			}()
		}
	}()
}

// relay returns the URL of a server whose replies on each connection end after so many bytes: they
// break off, or with hang just stop.
func relay(t *testing.T, config storage.Config, url string, limit int64, hang bool) (string, *atomic.Int32) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	login, address, _ := strings.Cut(url, "@")
	var connections atomic.Int32
	accept(t, listener, func(client net.Conn) {
		connections.Add(1)
		server, err := net.Dial("tcp", address)
		if err != nil {
			return
		}
		defer server.Close()
		go func() { _, _ = io.Copy(server, client) }()
		_, _ = io.CopyN(client, server, limit)
		if hang {
			<-t.Context().Done()
		}
	})
	known, err := os.ReadFile(config.SFTP.KnownHosts)
	require.NoError(t, err)
	_, key, _ := strings.Cut(string(known), " ")
	host := strings.Replace(listener.Addr().String(), "127.0.0.1", "[127.0.0.1]", 1)
	require.NoError(t, os.WriteFile(config.SFTP.KnownHosts, []byte(host+" "+key), 0o600))
	return login + "@" + listener.Addr().String(), &connections
}

func TestSFTPOnABadConnection(t *testing.T) {
	config, direct, folder := testenv.OpenSSH(t)
	data := noise(9 << 20)
	require.NoError(t, open(t, config).Put(t.Context(), direct+folder+"/a", data))

	url, connections := relay(t, config, direct, 5<<20, false)
	requireHolds(t, open(t, config), url+folder+"/a", data)
	require.Greater(t, connections.Load(), int32(1))

	url, _ = relay(t, config, direct, 8<<10, false)
	w, err := open(t, config).Create(t.Context(), url+folder+"/a")
	require.NoError(t, err)
	_, _ = w.Write(make([]byte, 20<<20))
	require.ErrorIs(t, w.Close(), lakeql.ErrNetwork)
	require.NoError(t, w.Abort())
	files, err := os.ReadDir(folder)
	require.NoError(t, err)
	require.Len(t, files, 1)
	kept, err := os.ReadFile(folder + "/a")
	require.NoError(t, err)
	require.Len(t, kept, len(data))

	url, _ = relay(t, config, direct, 0, true)
	config.Timeout = 100 * time.Millisecond
	_, err = open(t, config).Get(t.Context(), url+folder+"/a")
	require.ErrorIs(t, err, lakeql.ErrTimeout)
}

func TestSFTPRefusesAFileThatChanges(t *testing.T) {
	config, url, folder := testenv.OpenSSH(t)
	store := open(t, config)
	require.NoError(t, store.Put(t.Context(), url+folder+"/a", []byte("id\n1")))
	body, err := store.Get(t.Context(), url+folder+"/a")
	require.NoError(t, err)
	defer body.Close()
	require.NoError(t, os.WriteFile(folder+"/a", []byte("id\n12\n"), 0o600))
	_, err = io.ReadAll(body)
	require.ErrorContains(t, err, "changed while it was being read")
}
