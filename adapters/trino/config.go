package trino

import (
	"context"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// Config says how to reach a Trino cluster, and how to write to it. Host and Catalog must be set.
type Config struct {
	Host string
	// Port is 8080 by default, and 443 with TLS.
	Port int
	// TLS connects over HTTPS. A Password needs it.
	TLS bool
	// CAFile names a PEM file of certificates to trust in place of the system's. It implies TLS.
	CAFile string

	// Catalog and Schema complete the names that lack them. The default schema is "default".
	Catalog, Schema string
	// Source is what Trino's logs and resource groups call this client. The default is "lakeql".
	Source string

	// User is by default the one whom Token names, or else "lakeql". With Password it logs in by
	// basic authentication.
	User, Password string
	// Token is a bearer token, in place of Password.
	Token string
	// Impersonate is the user that statements run as, if not the one who logs in.
	Impersonate string

	// Timeout is how long one statement may take. The default is an hour.
	Timeout time.Duration
	// Retries is how often a read, or a statement that is safe to repeat, is sent again after a
	// transient fault. The default is 3; a negative number means never.
	Retries int

	// WriteStrategy is for the loads that name none. The default is storage, or insert for a source
	// that has neither Lake nor Location.
	WriteStrategy lakeql.WriteStrategy
	// AutoThreshold is the largest input, in bytes, that [lakeql.WriteAuto] sends as SQL. The
	// default is 256 KiB.
	AutoThreshold int64
	// BatchSize is the most rows in one INSERT. By default only the statement's length limits them.
	BatchSize int
	// MaxStatementLength is the server's query.max-length. The default is Trino's, 1,000,000.
	MaxStatementLength int
	// NoCreateTables refuses a load into a table that does not exist.
	NoCreateTables bool
	// TableProperties go into the WITH clause of the tables that loads create through SQL. Each
	// value is a SQL expression, such as 'ORC' with its quotes, or ARRAY['id'].
	TableProperties map[string]string
	// KeepPending leaves the pending table of a failed load in place, to be looked at.
	KeepPending bool

	// Lake gives an Iceberg catalog its storage path: it is the same tables, reached with no engine.
	// The caller closes it.
	Lake Lake
	// Location gives a Hive catalog its storage path: it is the prefix of the tables' folders, such
	// as s3://bucket/warehouse, and Storage says how to reach it.
	Location string
	Storage  storage.Config
}

// Lake is the storage path to the tables of an Iceberg catalog: the Lake of package adapters/iceberg,
// which this package does not link, or a type that embeds it.
type Lake interface {
	driver.Holder
	Load(ctx context.Context, load lakeql.Load, in lakeql.Input) (lakeql.Result, error)
	Position(ctx context.Context, table, writer string) (string, error)
	Capabilities(ctx context.Context) (lakeql.Capabilities, error)
	Doctor(ctx context.Context) []lakeql.Check
	Schemas(ctx context.Context) ([]string, error)
	Describe(ctx context.Context, table string) (lakeql.TableInfo, error)
	Scan(ctx context.Context, table string, scan lakeql.Scan) (array.RecordReader, error)
	History(ctx context.Context, table string) ([]lakeql.HistoryEntry, error)
	Alter(ctx context.Context, table string, alter lakeql.Alter) (lakeql.Report, error)
	Maintain(ctx context.Context, table string, maintain lakeql.Maintain) (lakeql.MaintainResult, error)
	Rollback(ctx context.Context, table string, rollback lakeql.Rollback) (lakeql.Report, error)
	Publish(ctx context.Context, table string, publish lakeql.Publish) (lakeql.Result, error)
	Discard(ctx context.Context, table string, discard lakeql.Discard) (lakeql.Report, error)
}
