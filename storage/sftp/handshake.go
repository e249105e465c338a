package sftp

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// handshake is what one attempt to sign in needs.
type handshake struct {
	login
	config     *ssh.ClientConfig
	knownHosts []string
	agent      net.Conn
}

// expand puts the home folder in the place of a leading ~.
func expand(path string) string {
	home, err := os.UserHomeDir()
	if rest, ok := strings.CutPrefix(path, "~/"); ok && err == nil {
		return filepath.Join(home, rest)
	}
	return path
}

func newHandshake(to login, settings storage.SFTP) (*handshake, error) {
	h := &handshake{login: to, knownHosts: []string{expand("~/.ssh/known_hosts"), "/etc/ssh/ssh_known_hosts"}}
	if settings.KnownHosts != "" {
		h.knownHosts = []string{expand(settings.KnownHosts)}
	}
	check, err := knownhosts.New(slices.DeleteFunc(slices.Clone(h.knownHosts), missing)...)
	if err != nil {
		return nil, errs.Config("cannot read the known SSH hosts: %s", err.Error())
	}
	keys, err := h.keys(settings)
	if err != nil {
		h.close()
		return nil, err
	}
	h.config = &ssh.ClientConfig{
		User: to.user, Auth: []ssh.AuthMethod{ssh.PublicKeys(keys...)}, HostKeyAlgorithms: h.algorithms(check),
		HostKeyCallback: func(host string, remote net.Addr, key ssh.PublicKey) error {
			return h.distrust(check(host, remote, key), key)
		},
	}
	return h, nil
}

func missing(file string) bool {
	_, err := os.Stat(file)
	return err != nil
}

func (h *handshake) close() {
	if h.agent != nil {
		_ = h.agent.Close()
	}
}

// keys returns the key in the settings, or else those of the agent and of the usual files.
func (h *handshake) keys(settings storage.SFTP) (keys []ssh.Signer, err error) {
	if settings.KeyFile != "" {
		key, err := readKey(settings.KeyFile, settings.Passphrase)
		if err != nil {
			return nil, errs.Hint(errs.Config("cannot use the SSH key %s: %s", settings.KeyFile, err.Error()),
				"Give a private key as storage.sftp.key_file, and its passphrase as storage.sftp.passphrase.")
		}
		return []ssh.Signer{key}, nil
	}
	if h.agent, err = net.Dial("unix", os.Getenv("SSH_AUTH_SOCK")); err == nil {
		keys, _ = agent.NewClient(h.agent).Signers() // As with ssh, the files may do without it.
	}
	for _, name := range []string{"id_ed25519", "id_ecdsa", "id_rsa"} {
		if key, err := readKey("~/.ssh/"+name, settings.Passphrase); err == nil {
			keys = append(keys, key)
		}
	}
	if keys == nil {
		return nil, errs.Hint(errs.New(lakeql.ErrAuth, "there is no SSH key to sign in with"), keyAdvice)
	}
	return keys, nil
}

const keyAdvice = "Add the key to your agent with ssh-add, or name its file as storage.sftp.key_file in lakeql.yaml."

func readKey(file, passphrase string) (ssh.Signer, error) {
	text, err := os.ReadFile(expand(file))
	if err != nil {
		return nil, err
	}
	key, err := ssh.ParsePrivateKey(text)
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked && passphrase != "" {
		return ssh.ParsePrivateKeyWithPassphrase(text, []byte(passphrase))
	}
	return key, err
}

// noKey matches no line of known_hosts.
type noKey struct{ ssh.PublicKey }

func (noKey) Type() string    { return "" }
func (noKey) Marshal() []byte { return nil }

// algorithms returns the kinds of key that are known for the host, or nil for any. Otherwise a server
// with several keys may show one of another kind, and be taken for an impostor.
func (h *handshake) algorithms(check ssh.HostKeyCallback) (names []string) {
	mismatch, ok := errors.AsType[*knownhosts.KeyError](check(h.address, &net.TCPAddr{}, noKey{}))
	if !ok {
		return nil
	}
	for _, known := range mismatch.Want {
		switch kind := known.Key.Type(); {
		case isAuthority(known):
			names = append(names, ssh.CertAlgoED25519v01, ssh.CertAlgoECDSA256v01, ssh.CertAlgoRSASHA512v01)
		case kind == ssh.KeyAlgoRSA:
			names = append(names, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256, kind)
		default:
			names = append(names, kind)
		}
	}
	if names == nil {
		return nil
	}
	return append(names, ssh.SupportedAlgorithms().HostKeys...)
}

func isAuthority(known knownhosts.KnownKey) bool {
	text, _ := os.ReadFile(known.Filename)
	lines := strings.Split(string(text), "\n")
	return known.Line <= len(lines) && strings.HasPrefix(strings.TrimSpace(lines[known.Line-1]), "@cert-authority")
}

// distrust explains why a host's key is not accepted, if it is not.
func (h *handshake) distrust(err error, key ssh.PublicKey) error {
	if err == nil {
		return nil
	}
	host, port, _ := net.SplitHostPort(h.address)
	mismatch, ok := errors.AsType[*knownhosts.KeyError](err)
	switch {
	case !ok:
		return errs.New(lakeql.ErrAuth, "the host key of %s is not trusted: %s", h.address, err.Error())
	case len(mismatch.Want) > 0:
		return errs.Hint(errs.New(lakeql.ErrAuth, "the host key of %s is %s, and not the one in known_hosts (%s:%d)", h.address, ssh.FingerprintSHA256(key), mismatch.Want[0].Filename, mismatch.Want[0].Line),
			"Someone may be posing as the server. Replace that line only if its owner confirms the new key.")
	}
	return errs.Hint(errs.New(lakeql.ErrAuth, "the host key of %s is not in known_hosts (%s)", h.address, h.knownHosts[0]),
		"Have the server's owner confirm %s, then add the output of `ssh-keyscan -p %s %s` to that file.", ssh.FingerprintSHA256(key), port, host)
}

// explain types the error of a handshake.
func (h *handshake) explain(err error) error {
	if typed, ok := errors.AsType[*lakeql.Error](err); ok {
		return typed
	}
	if strings.Contains(err.Error(), "unable to authenticate") || strings.Contains(err.Error(), "authentication failures") {
		return errs.Hint(errs.New(lakeql.ErrAuth, "%s accepts none of the SSH keys for the user %s", h.address, errs.Quote(h.user)), keyAdvice)
	}
	return err
}
