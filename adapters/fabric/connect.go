package fabric

import (
	"context"
	"database/sql/driver"
	"net"
	"time"
)

// loginTimeout leaves time for a token, and for a paused warehouse to wake.
const loginTimeout = 3 * time.Minute

// boundedConnector ends a login when its context ends. go-mssqldb does not watch the context during
// the handshake, so a server that accepts and then says nothing would hold it for ever.
type boundedConnector struct{ driver.Connector }

// login is the context's key for the function that gets each socket of a login: a redirect makes two.
type login struct{}

func (c boundedConnector) Connect(ctx context.Context) (driver.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, loginTimeout)
	defer cancel()
	var stops []func() bool
	conn, err := c.Connector.Connect(context.WithValue(ctx, login{}, func(socket net.Conn) {
		stops = append(stops, context.AfterFunc(ctx, func() { _ = socket.Close() }))
	}))
	for _, stop := range stops {
		if !stop() {
			err = ctx.Err()
		}
	}
	if err != nil {
		return nil, err
	}
	return conn, nil
}

type dialer struct{}

func (dialer) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	socket, err := new(net.Dialer).DialContext(ctx, network, address)
	if watch, ok := ctx.Value(login{}).(func(net.Conn)); ok && err == nil {
		watch(socket)
	}
	return socket, err
}
