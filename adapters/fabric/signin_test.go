package fabric

import (
	"context"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/lakeql"
)

const secret = "s3cr3t~value"

// open is Open with the stand-in for Entra, whose certificate is the one that is trusted.
func (e *entra) open(t *testing.T, config Config) *Warehouse {
	config.Host, config.Catalog = "127.0.0.1", "wh"
	address, err := config.address()
	require.NoError(t, err)
	address.TLSConfig.RootCAs = x509.NewCertPool()
	address.TLSConfig.RootCAs.AddCert(e.Certificate())
	tokens, err := config.tokens(e.options())
	require.NoError(t, err)
	settings, err := config.settings(address, tokens)
	require.NoError(t, err)
	w := open(settings)
	t.Cleanup(func() { require.NoError(t, w.Close()) })
	return w
}

// connect makes a new connection, as each Query does.
func connect(ctx context.Context, w *Warehouse) error {
	reader, err := w.Query(ctx, "SELECT 1")
	if err == nil {
		reader.Release()
	}
	return err
}

func TestTokenIsKeptUntilItIsAboutToExpire(t *testing.T) {
	e := newEntra(t, secret)
	port := listen(t, warehouseTaking(e.TLS.Certificates, func() string { return fmt.Sprint("token-", e.issued.Load()) }))
	w := e.open(t, Config{Port: port, TenantID: "tenant", ClientID: "client", ClientSecret: secret})
	require.Zero(t, e.issued.Load())

	e.lifetime.Store(60)
	require.NoError(t, connect(t.Context(), w))
	require.EqualValues(t, 1, e.issued.Load())
	e.lifetime.Store(3600)
	for range 3 {
		require.NoError(t, connect(t.Context(), w))
		require.EqualValues(t, 2, e.issued.Load())
	}
}

func TestRefusedCredentials(t *testing.T) {
	e := newEntra(t, "another")
	port := listen(t, warehouseTaking(e.TLS.Certificates, func() string { return "right" }))
	require.NoError(t, connect(t.Context(), e.open(t, Config{Port: port, Token: "right"})))
	require.ErrorIs(t, connect(t.Context(), e.open(t, Config{Port: port, Token: "wrong"})), lakeql.ErrAuth)

	principal := Config{Port: port, TenantID: "tenant", ClientID: "client", ClientSecret: secret}
	w := e.open(t, principal)
	err := connect(t.Context(), w)
	require.ErrorIs(t, err, lakeql.ErrAuth)
	require.ErrorContains(t, err, "wrong secret ***")
	require.NotContains(t, fmt.Sprint(err, w.Doctor(t.Context())), secret)

	e.Close()
	require.ErrorIs(t, connect(t.Context(), e.open(t, principal)), lakeql.ErrNetwork)
}

func TestNoLoginWithoutTrustedTLS(t *testing.T) {
	e := newEntra(t, secret)
	afterPrelogin := make(chan []byte, 1)
	plain := listen(t, func(conn net.Conn) {
		prelogin(conn, encryptNever)
		afterPrelogin <- readMessage(conn)
	})
	require.ErrorContains(t, connect(t.Context(), e.open(t, Config{Port: plain, Token: secret})), "encryption")
	require.Empty(t, <-afterPrelogin)

	port := listen(t, warehouseTaking(e.TLS.Certificates, func() string { return secret }))
	w, err := Open(t.Context(), Config{Host: "127.0.0.1", Port: port, Catalog: "wh", Token: secret})
	require.NoError(t, err)
	require.ErrorContains(t, connect(t.Context(), w), "certificate")
	require.NoError(t, w.Close())
}

func TestSilentServer(t *testing.T) {
	e := newEntra(t, secret)
	port := listen(t, func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) })
	require.ErrorIs(t, connect(t.Context(), e.open(t, Config{Port: port, Token: secret, Timeout: 100 * time.Millisecond})), lakeql.ErrTimeout)

	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(100*time.Millisecond, cancel)
	require.ErrorIs(t, connect(ctx, e.open(t, Config{Port: port, Token: secret})), lakeql.ErrCancelled)
}

func TestWrongSettings(t *testing.T) {
	for _, config := range []Config{
		{Catalog: "wh", Token: secret},
		{Host: "tcp:127.0.0.1,1433", Catalog: "wh", Token: secret},
		{Host: "127.0.0.1", Token: secret},
		{Host: "127.0.0.1", Catalog: "wh", ClientSecret: secret},
		{Host: "127.0.0.1", Catalog: "wh", TenantID: "tenant", ClientID: "client", ClientSecret: secret, Token: secret},
	} {
		_, err := Open(t.Context(), config)
		require.ErrorIs(t, err, lakeql.ErrConfig)
	}
}
