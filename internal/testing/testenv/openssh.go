//go:build unix

package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/storage"
)

// SSHProgram returns the path of one of OpenSSH's programs. Root has them where any user can run them.
func SSHProgram(t testing.TB, name string) string {
	t.Helper()
	if os.Geteuid() != 0 {
		return Installed(t, "openssh/bin/"+name)
	}
	slow(t)
	path, err := exec.LookPath("/var/cache/lakeql/openssh/bin/" + name)
	if err != nil {
		absent(t, name)
	}
	return path
}

// SSHKey makes a key of a kind such as ed25519. The name of the public one ends in .pub.
func SSHKey(t testing.TB, file, kind string) string {
	t.Helper()
	out, err := exec.Command(SSHProgram(t, "ssh-keygen"), "-q", "-t", kind, "-N", "", "-f", file).CombinedOutput()
	require.NoError(t, err, string(out))
	return file
}

// OpenSSH starts an SFTP server, and returns its settings, the URL of its root, and an empty folder that
// it may write. It has two host keys, of which the known one is not a client's first choice.
func OpenSSH(t testing.TB) (config storage.Config, url, folder string) {
	t.Helper()
	sshd, port := SSHProgram(t, "sshd"), FreePort(t)
	home, err := os.MkdirTemp("/tmp", "lakeql-sshd-")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(home)) })
	folder = filepath.Join(home, "files")
	require.NoError(t, os.Mkdir(folder, 0o700))
	key, hostKey := SSHKey(t, home+"/user", "ed25519"), SSHKey(t, home+"/host", "ed25519")
	args := []string{"-D", "-e", "-f", os.DevNull, "-h", hostKey, "-h", SSHKey(t, home+"/other", "ecdsa")}
	for _, option := range []string{
		fmt.Sprint("ListenAddress=127.0.0.1:", port), "AuthorizedKeysFile=" + key + ".pub", "AuthenticationMethods=publickey",
		"StrictModes=no", "PidFile=none", "PerSourcePenalties=no", "DisableForwarding=yes",
		"Subsystem=sftp internal-sftp", "ForceCommand=internal-sftp -d " + folder,
	} {
		args = append(args, "-o", option)
	}
	server := exec.Command(sshd, args...)
	server.Dir = home
	name := unprivileged(t, server)
	runOn(t, port, server)

	public, err := os.ReadFile(hostKey + ".pub")
	require.NoError(t, err)
	known := filepath.Join(home, "known_hosts")
	require.NoError(t, os.WriteFile(known, fmt.Appendf(nil, "[127.0.0.1]:%d %s", port, public), 0o600))
	return storage.Config{SFTP: storage.SFTP{KeyFile: key, KnownHosts: known}}, fmt.Sprintf("sftp://%s@127.0.0.1:%d", name, port), folder
}

// unprivileged returns the user that a server runs as. In root's place that is one which `make up`
// has made, and which gets the server's folder.
func unprivileged(t testing.TB, server *exec.Cmd) string {
	if os.Geteuid() != 0 {
		me, err := user.Current()
		require.NoError(t, err)
		return me.Username
	}
	account, err := user.Lookup("lakeql-sftp")
	if err != nil {
		absent(t, "the user lakeql-sftp")
	}
	uid, _ := strconv.Atoi(account.Uid)
	gid, _ := strconv.Atoi(account.Gid)
	files, err := filepath.Glob(server.Dir + "/*")
	require.NoError(t, err)
	for _, file := range append(files, server.Dir) {
		require.NoError(t, os.Chown(file, uid, gid))
	}
	server.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}
	return account.Username
}
