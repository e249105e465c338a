package fabric

import (
	"bytes"
	"crypto/tls"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"unicode/utf16"

	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/stretchr/testify/require"
)

// entra stands in for Microsoft Entra. It gives "token-1", "token-2"... to one service principal.
type entra struct {
	*httptest.Server
	lifetime, issued atomic.Int64
}

func newEntra(t *testing.T, secret string) *entra {
	e := &entra{}
	e.lifetime.Store(3600)
	e.Server = httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reply := map[string]any{}
		switch tenant := e.URL + "/tenant"; {
		case strings.HasSuffix(r.URL.Path, "openid-configuration"):
			reply = map[string]any{"issuer": tenant + "/v2.0", "authorization_endpoint": tenant + "/authorize", "token_endpoint": tenant + "/token"}
		case r.PostFormValue("client_secret") == secret && r.PostFormValue("grant_type") == "client_credentials" && strings.Contains(r.PostFormValue("scope"), scope):
			reply = map[string]any{"access_token": fmt.Sprint("token-", e.issued.Add(1)), "expires_in": e.lifetime.Load()}
		default:
			w.WriteHeader(http.StatusUnauthorized)
			reply["error"], reply["error_description"] = "invalid_client", "wrong secret "+r.PostFormValue("client_secret")
		}
		_ = json.NewEncoder(w).Encode(reply)
	}))
	t.Cleanup(e.Close)
	return e
}

// Do keeps azidentity from reaching any other server.
func (e *entra) Do(request *http.Request) (*http.Response, error) {
	if "https://"+request.URL.Host != e.URL {
		return nil, fmt.Errorf("%s is not the stand-in", request.URL.Host)
	}
	return e.Client().Do(request)
}

func (e *entra) options() *azidentity.ClientSecretCredentialOptions {
	options := &azidentity.ClientSecretCredentialOptions{DisableInstanceDiscovery: true}
	options.Cloud.ActiveDirectoryAuthorityHost, options.Transport, options.Retry.MaxRetries = e.URL, e, -1
	return options
}

// listen serves each connection on a loopback port, and returns the port.
func listen(t *testing.T, serve func(net.Conn)) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				serve(conn)
				_ = conn.Close()
			}()
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port
}

// The kinds of TDS packet, the answers to a request for encryption, and the token that ends a reply.
const (
	replyPacket, preloginPacket = 4, 18
	encryptOn, encryptNever     = 1, 2
	done                        = "\xfd\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00"
)

// readMessage returns nil if the connection ends first.
func readMessage(r io.Reader) (message []byte) {
	for header := make([]byte, 8); header[1]&1 == 0; {
		if _, err := io.ReadFull(r, header); err != nil {
			return nil
		}
		body := make([]byte, binary.BigEndian.Uint16(header[2:])-8)
		if _, err := io.ReadFull(r, body); err != nil {
			return nil
		}
		message = append(message, body...)
	}
	return message
}

func writeMessage(w io.Writer, kind byte, body string) {
	header := binary.BigEndian.AppendUint16([]byte{kind, 1}, uint16(len(body)+8))
	_, _ = w.Write(append(append(header, 0, 0, 1, 0), body...)) // the client's error is what a test looks at
}

func prelogin(conn net.Conn, encryption byte) {
	readMessage(conn)
	// Two options, of one byte each: encryption, and that tokens are taken.
	writeMessage(conn, replyPacket, "\x01\x00\x0b\x00\x01"+"\x06\x00\x0c\x00\x01"+"\xff"+string([]byte{encryption, 1}))
}

// handshake carries TLS inside TDS packets, until it is over.
type handshake struct {
	net.Conn
	unread bytes.Buffer
	over   bool
}

func (h *handshake) Read(p []byte) (int, error) {
	if h.over {
		return h.Conn.Read(p)
	}
	if h.unread.Len() == 0 {
		h.unread.Write(readMessage(h.Conn))
	}
	return h.unread.Read(p)
}

func (h *handshake) Write(p []byte) (int, error) {
	if h.over {
		return h.Conn.Write(p)
	}
	writeMessage(h.Conn, preloginPacket, string(p))
	return len(p), nil
}

func wide(text string) string {
	encoded, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune(text)))
	return string(encoded)
}

// warehouseTaking starts a TDS session for a login that holds the token, and answers each statement
// with no rows.
func warehouseTaking(certificates []tls.Certificate, token func() string) func(net.Conn) {
	return func(conn net.Conn) {
		prelogin(conn, encryptOn)
		carrier := &handshake{Conn: conn}
		secure := tls.Server(carrier, &tls.Config{Certificates: certificates, MinVersion: tls.VersionTLS12, MaxVersion: tls.VersionTLS12})
		if secure.Handshake() != nil {
			return
		}
		carrier.over = true
		if login := readMessage(secure); !bytes.Contains(login, []byte(wide(token()))) {
			const error18456 = "\xaa\x12\x00" + "\x18\x48\x00\x00" + "\x01\x0e" + "\x02\x00n\x00o\x00" + "\x00\x00" + "\x00\x00\x00\x00"
			writeMessage(secure, replyPacket, error18456+"\xfd\x02"+done[2:])
			return
		}
		const loginAck = "\xad\x0a\x00" + "\x01" + "\x74\x00\x00\x04" + "\x00" + "\x0c\x00\x00\x00"
		writeMessage(secure, replyPacket, loginAck+done)
		for readMessage(secure) != nil {
			writeMessage(secure, replyPacket, done)
		}
	}
}
