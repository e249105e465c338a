import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Paths;

import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.metastore.HiveMetaStore;
import org.apache.hadoop.hive.metastore.RetryingHMSHandler;
import org.apache.hadoop.hive.metastore.api.ThriftHiveMetastore;
import org.apache.hadoop.hive.metastore.txn.TxnDbUtil;
import org.apache.thrift.server.TThreadPoolServer;
import org.apache.thrift.transport.TServerSocket;

/** A Hive Metastore on loopback, with its database in memory: PORT. Hive's own launcher listens everywhere. */
public class Metastore {
    /** Stands in for S3A, which is not among the jars. The metastore only looks whether folders are there. */
    public static class AnyFolder extends RawLocalFileSystem {
        private URI uri = URI.create("s3a://bucket");

        @Override public void initialize(URI uri, org.apache.hadoop.conf.Configuration conf) { this.uri = uri; setConf(conf); }
        @Override public URI getUri() { return uri == null ? URI.create("s3a://bucket") : uri; }
        @Override public String getScheme() { return "s3a"; }
        @Override public FileStatus getFileStatus(Path path) { return new FileStatus(0, true, 1, 1, 0, path); }
        @Override public FileStatus[] listStatus(Path path) { return new FileStatus[0]; }
        @Override public boolean exists(Path path) { return true; }
        @Override public boolean mkdirs(Path path) { return true; }
    }

    public static void main(String[] args) throws Exception {
        HiveConf conf = new HiveConf();
        conf.set("javax.jdo.option.ConnectionURL", "jdbc:derby:memory:metastore;create=true");
        conf.set("javax.jdo.option.ConnectionDriverName", "org.apache.derby.iapi.jdbc.AutoloadedDriver");
        conf.set("datanucleus.schema.autoCreateAll", "true");
        conf.set("datanucleus.connectionPoolingType", "DBCP");
        // On Derby, Hive deadlocks once more writers ask for a lock than its pool has connections.
        conf.set("datanucleus.connectionPool.maxPoolSize", "40");
        conf.set("hive.metastore.schema.verification", "false");
        conf.set("hive.metastore.disallow.incompatible.col.type.changes", "false");
        conf.set("hive.metastore.warehouse.dir", Paths.get("warehouse").toUri().toString());
        conf.setClass("fs.s3a.impl", AnyFolder.class, org.apache.hadoop.fs.FileSystem.class);
        conf.setClassLoader(Metastore.class.getClassLoader());
        TxnDbUtil.prepDb(conf);
        var handler = RetryingHMSHandler.getProxy(conf, new HiveMetaStore.HMSHandler("metastore", conf, false), false);
        var socket = new TServerSocket(new InetSocketAddress("127.0.0.1", Integer.parseInt(args[0])));
        new TThreadPoolServer(new TThreadPoolServer.Args(socket).processor(new ThriftHiveMetastore.Processor<>(handler))).serve();
    }
}
