package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	hms "github.com/beltran/gohive/hive_metastore"
	"github.com/cenkalti/backoff/v5"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// hiveConn is a Thrift connection. It serves one call at a time, and does not survive a failure.
type hiveConn struct {
	*hms.ThriftHiveMetastoreClient
}

// run makes some calls on a connection of their own, within a time limit, and types their error.
func (h hiveClient) run(ctx context.Context, call func(context.Context, hiveConn) error) error {
	address, err := url.Parse(h.config.URL)
	if err != nil || address.Hostname() == "" {
		return refused(errs.Config("the Hive Metastore's URL is not valid"))
	}
	ctx, cancel := context.WithTimeout(ctx, 2*h.config.timeout())
	defer cancel()
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), "9083")))
	if err != nil {
		return refused(h.config.failure(nil, err))
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	protocol := thrift.NewTBinaryProtocolConf(thrift.NewStreamTransportRW(conn), nil)
	err = call(ctx, hiveConn{hms.NewThriftHiveMetastoreClient(thrift.NewTStandardClient(protocol, protocol))})
	if err == nil || errors.Is(err, driver.ErrLost) {
		return err
	}
	return h.failure(ctx, err)
}

func (h hiveClient) failure(ctx context.Context, err error) error {
	certain := errors.Is(err, ErrRefused) || is[*hms.InvalidObjectException](err) || is[*hms.InvalidOperationException](err)
	answer, answered := errors.AsType[interface {
		error
		GetMessage() string
	}](err)
	switch {
	case answered && strings.Contains(answer.GetMessage(), "No FileSystem for scheme"):
		certain, err = true, errs.Hint(errs.Config("%s", answer.GetMessage()), "Spell the lake's location as the metastore reaches it: for S3, s3a://BUCKET/PREFIX.")
	case answered && strings.Contains(answer.GetMessage(), "types incompatible with the existing columns"):
		err = errs.Hint(errs.Unsupported("%s", strings.Join(strings.Fields(answer.GetMessage()), " ")),
			"Set hive.metastore.disallow.incompatible.col.type.changes=false in the metastore, as Iceberg tables need, or load into a new table.")
	case answered:
		err = errs.New(lakeql.ErrQuery, "%s", answer.GetMessage())
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		err = fmt.Errorf("it did not answer in time: %w", ctx.Err())
	case ctx.Err() != nil:
		err = ctx.Err()
	case is[thrift.TTransportException](err) && !is[thrift.TApplicationException](err):
		err = errs.New(lakeql.ErrNetwork, "%w", err)
	}
	if certain {
		return refused(h.config.failure(nil, err))
	}
	return h.config.failure(nil, err)
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

func isUnknownCall(err error) bool {
	answer, ok := errors.AsType[thrift.TApplicationException](err)
	return ok && answer.TypeId() == thrift.UNKNOWN_METHOD
}

func userName() string { return cmp.Or(os.Getenv("HADOOP_USER_NAME"), os.Getenv("USER"), "lakeql") }

// locked is run for calls that hold a table's lock.
func (h hiveClient) locked(ctx context.Context, name driver.Name, call func(context.Context, hiveConn) error) error {
	// The metastore puts a lock's names into its SQL as they are.
	if strings.ContainsAny(name.Schema+name.Table, `'\`) {
		return refused(errs.Hint(errs.Config("%s cannot name a table in a Hive Metastore", name), "Use only letters, digits and _."))
	}
	var lock *hms.LockResponse
	defer func() {
		if lock == nil {
			return
		}
		// A lock that stays is ended by the server, after hive.txn.timeout.
		_ = h.run(context.WithoutCancel(ctx), func(ctx context.Context, c hiveConn) error {
			return c.Unlock(ctx, &hms.UnlockRequest{Lockid: lock.Lockid})
		})
	}()
	return h.run(ctx, func(ctx context.Context, c hiveConn) (err error) {
		host, _ := os.Hostname()
		component := hms.NewLockComponent()
		component.Type, component.Level, component.Dbname, component.Tablename = hms.LockType_EXCLUSIVE, hms.LockLevel_TABLE, name.Schema, &name.Table
		lock, err = c.Lock(ctx, &hms.LockRequest{Component: []*hms.LockComponent{component}, User: userName(), Hostname: host, AgentInfo: "lakeql"})
		if err == nil {
			err = c.await(ctx, *lock, h.config.timeout())
		}
		if errors.Is(err, driver.ErrLost) {
			return err
		}
		if err != nil {
			return refused(fmt.Errorf("locking %s: %w", name, err))
		}
		return call(ctx, c)
	})
}

// await waits for a lock, and returns driver.ErrLost if others hold it for too long.
func (c hiveConn) await(ctx context.Context, lock hms.LockResponse, patience time.Duration) error {
	pause := backoff.NewExponentialBackOff()
	pause.InitialInterval, pause.MaxInterval = 10*time.Millisecond, 200*time.Millisecond
	for deadline := time.Now().Add(patience); lock.State == hms.LockState_WAITING && time.Now().Before(deadline); {
		time.Sleep(pause.NextBackOff())
		now, err := c.CheckLock(ctx, &hms.CheckLockRequest{Lockid: lock.Lockid})
		if err != nil {
			return err
		}
		lock.State = now.State
	}
	if lock.State != hms.LockState_ACQUIRED {
		return driver.ErrLost
	}
	return nil
}
