package conformance

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// Source is any adapter's type, each of which embeds a source.Source.
type Source interface {
	Load(ctx context.Context, load lakeql.Load, in lakeql.Input) (lakeql.Result, error)
	Position(ctx context.Context, table, writer string) (string, error)
	Publish(ctx context.Context, table string, publish lakeql.Publish) (lakeql.Result, error)
	Discard(ctx context.Context, table string, discard lakeql.Discard) (lakeql.Report, error)
	Scan(ctx context.Context, table string, scan lakeql.Scan) (array.RecordReader, error)
	Query(ctx context.Context, sql string) (array.RecordReader, error)
	Describe(ctx context.Context, table string) (lakeql.TableInfo, error)
	History(ctx context.Context, table string) ([]lakeql.HistoryEntry, error)
	Rollback(ctx context.Context, table string, rollback lakeql.Rollback) (lakeql.Report, error)
	Alter(ctx context.Context, table string, alter lakeql.Alter) (lakeql.Report, error)
	DeleteRows(ctx context.Context, table string, options lakeql.DeleteRows) (lakeql.DeleteResult, error)
	Maintain(ctx context.Context, table string, maintain lakeql.Maintain) (lakeql.MaintainResult, error)
	DedupeView(ctx context.Context, table string, view lakeql.DedupeView) (lakeql.Report, error)
	Drop(ctx context.Context, table string, drop lakeql.Drop) (lakeql.Report, error)
	Schemas(ctx context.Context) ([]string, error)
	Tables(ctx context.Context, schema string) ([]string, error)
	Views(ctx context.Context, schema string) ([]string, error)
	Capabilities(ctx context.Context) (lakeql.Capabilities, error)
	Doctor(ctx context.Context) []lakeql.Check
	Close() error
}
