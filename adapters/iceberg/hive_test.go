package iceberg

import (
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/apache/thrift/lib/go/thrift"
	hms "github.com/beltran/gohive/hive_metastore"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/testing/conformance"
	"github.com/lakeqlgo/lakeql-go/internal/testing/faults"
	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// suite runs racing processes and a random history on a catalog. The soak adds the rest of the conformance
// suite, and the fault sweep.
func suite(t *testing.T, config Config) {
	writers, loads := inSoak(16, 4), inSoak(3, 1)
	t.Run("race", func(t *testing.T) {
		config := config
		config.Schema, config.Retention = testenv.Name(t), Retention{MaxSnapshots: 5}
		job{Config: config}.race(t, writers, loads)
		r := openRig(t, config, "t")
		require.Equal(t, numbers(0, writers*loads-1), r.sorted())
		r.requireNoOrphans()
	})
	target := func(t *testing.T) conformance.Target {
		return conformance.Target{Source: openRig(t, config, "").lake, Schema: testenv.Name(t), PlainNames: strings.HasPrefix(config.Catalog, "thrift:")}
	}
	for seed := range inSoak(3, 1) {
		t.Run("random"+strconv.Itoa(seed), func(t *testing.T) { conformance.Random(t, target(t), uint64(seed+1), inSoak(15, 4)) })
	}
	if !testenv.Soak() {
		return
	}
	t.Run("histories", func(t *testing.T) { conformance.Run(t, target(t)) })
	t.Run("commands", func(t *testing.T) { conformance.Commands(t, target(t)) })
	t.Run("readers", func(t *testing.T) { conformance.Poll(t, target(t), 20) })
	t.Run("sweep", func(t *testing.T) {
		conformance.Sweep(t, target(t), conformance.SweepConfig{Sample: 6, Seed: 1,
			Open: func(t *testing.T, injector *faults.Injector) conformance.Source {
				return intercepted(t, config, injector.Call)
			}})
	})
}

func dialHive(t *testing.T, address string) thrift.TProtocol {
	conn, err := net.Dial("tcp", strings.TrimPrefix(address, "thrift://"))
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return thrift.NewTBinaryProtocolConf(thrift.NewStreamTransportRW(conn), nil)
}

// hiveProxy passes requests on to a metastore, and tells before of each call's name.
func hiveProxy(t *testing.T, address string, before func(call string)) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	// relay copies one message.
	relay := func(from, to net.Conn, before func(string)) bool {
		var message strings.Builder
		in := thrift.NewTBinaryProtocolConf(&thrift.StreamTransport{Reader: io.TeeReader(from, &message)}, nil)
		call, _, _, err := in.ReadMessageBegin(t.Context())
		if err != nil || in.Skip(t.Context(), thrift.STRUCT) != nil {
			return false
		}
		before(call)
		_, err = io.WriteString(to, message.String())
		return err == nil
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go func() {
				defer func() { _ = client.Close() }()
				server, err := net.Dial("tcp", strings.TrimPrefix(address, "thrift://"))
				if err != nil {
					return
				}
				for open := true; open; {
					open = relay(client, server, before) && relay(server, client, func(string) {})
				}
				_ = server.Close()
			}()
		}
	}()
	return "thrift://" + listener.Addr().String()
}

func TestHiveMetastore(t *testing.T) {
	t.Parallel()
	config := Config{Location: t.TempDir(), Catalog: testenv.HiveMetastore(t)}
	protocol := dialHive(t, config.Catalog)
	hive := hms.NewThriftHiveMetastoreClient(thrift.NewTStandardClient(protocol, protocol))
	entry := func(schema, table string) *hms.Table {
		found, err := hive.GetTable(t.Context(), schema, table)
		require.NoError(t, err)
		return found
	}

	t.Run("calls", func(t *testing.T) {
		config := config
		config.Schema = "calls"
		r := openRig(t, config, "t")
		r.exercise()
		r.requireLocationsAreCompared()
		require.NoError(t, r.of("unlogged").alter("id=string"))
		require.NoError(t, r.of("unlogged").alter("id=long"))
		table := entry("calls", "unlogged")
		require.Equal(t, "bigint", table.Sd.Cols[0].Type)
		for key := range table.Parameters {
			require.NotContains(t, key, "lakeql")
		}
		_, err := r.of("no-dash").tryLoad(lakeql.Load{}, "id 1")
		require.ErrorIs(t, err, lakeql.ErrQuery)
		require.ErrorContains(t, err, "not a valid object name")
		_, err = r.of("it's").tryLoad(lakeql.Load{}, "id 1")
		require.ErrorIs(t, err, lakeql.ErrConfig)
	})

	t.Run("s3a", func(t *testing.T) {
		onMinIO := sharedLake(t)
		onMinIO.Catalog = config.Catalog
		_, err := openRig(t, onMinIO, "t").tryLoad(lakeql.Load{}, "id 1")
		require.ErrorIs(t, err, lakeql.ErrConfig)
		require.ErrorContains(t, err, "s3a://")
		onMinIO.Location = strings.Replace(onMinIO.Location, "s3://", "s3a://", 1)
		r := openRig(t, onMinIO, "t")
		r.append("id 1")
		r.upsert("id 1 2")
		r.maintain(keepNothing)
		require.Equal(t, "id 1 2", r.rows())
		require.Equal(t, onMinIO.Location+"/"+onMinIO.Schema+"/t", entry(onMinIO.Schema, "t").Sd.Location)
	})

	// A writer that takes no lock commits between lakeql's look at the table and its swap.
	t.Run("lock-free", func(t *testing.T) {
		r := openRig(t, config, "free")
		r.append("id 1")
		r.append("id 2")
		theirs := entry("default", "free")
		r.rollback(0)
		require.NoError(t, os.Remove(shown(r.handle().witnessLocation())))
		var once sync.Once
		raced := config
		raced.Catalog = hiveProxy(t, config.Catalog, func(call string) {
			assert.NotEqual(t, "get_table", call, "Hive 4.0.1 does not have it")
			if strings.HasPrefix(call, "alter_table") {
				once.Do(func() { assert.NoError(t, hive.AlterTable(t.Context(), "default", "free", theirs)) })
			}
		})
		openRig(t, raced, "free").append("id 3")
		require.Equal(t, "id 1 2 3", r.rows())
	})

	suite(t, config)
}
