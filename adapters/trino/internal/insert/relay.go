package insert

import (
	"cmp"
	"context"
	"errors"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/internal/load"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// relay is the carrier that has a lake write the pending table. It is the input of a second load,
// whose workers get the first one's batches as they are.
type relay struct {
	pending load.Name
	// columns have names that mean nothing to a load, as _loaded_at would.
	columns schema.Schema
	cancel  context.CancelFunc

	// ready is closed once sink is set, ended after the last chunk, and loaded once result and err are set.
	ready, ended, loaded chan struct{}
	sink                 rows.Sink
	result               lakeql.Result
	err                  error
}

func startRelay(ctx context.Context, lake Lake, pending load.Name, plan load.Plan) *relay {
	r := &relay{pending: pending, columns: plan.Columns.Clone(), ready: make(chan struct{}), ended: make(chan struct{}), loaded: make(chan struct{})}
	for i, f := range r.columns {
		r.columns[i] = schema.Field{Name: "c" + strconv.Itoa(i), Type: f.Type}
	}
	ctx, r.cancel = context.WithCancel(ctx)
	go func() {
		defer close(r.loaded)
		r.result, r.err = lake.Load(ctx, lakeql.Load{
			Table: LakeName(pending), Strategy: lakeql.FullLoad, AllowEmpty: true, Columns: r.columns,
			Memory: plan.Memory, TargetFileSize: plan.TargetFileSize,
		}, rows.InputOf(relayInput{r}))
	}()
	return r
}

func (r *relay) Worker() rows.Worker {
	select {
	case <-r.ready:
		return relayWorker{Worker: r.sink.Worker(), schema: r.columns.Arrow()}
	case <-r.loaded:
		return failedWorker{cmp.Or(r.err, errors.New("the lake took no rows for the pending table"))}
	}
}

func (r *relay) finish(context.Context) (source, error) {
	close(r.ended)
	<-r.loaded
	return source{query: readPending(r.pending), rows: r.result.RowsWritten}, pendingError(r.err)
}

// pendingError keeps a doubt about the pending table from passing for one about the user's.
func pendingError(err error) error {
	if typed, ok := errors.AsType[*lakeql.Error](err); ok && errors.Is(err, lakeql.ErrOutcomeUnknown) {
		return errors.New("cannot write the pending table: " + typed.Message)
	}
	return err
}

func (r *relay) stop() bool {
	r.cancel()
	<-r.loaded
	return r.err == nil || errors.Is(r.err, lakeql.ErrOutcomeUnknown)
}

type relayWorker struct {
	rows.Worker
	schema *arrow.Schema
}

func (w relayWorker) Write(ctx context.Context, batch rows.Batch) error {
	batch.Record = array.NewRecordBatch(w.schema, batch.Record.Columns(), batch.Record.NumRows())
	return w.Worker.Write(ctx, batch)
}

type failedWorker struct{ err error }

func (w failedWorker) Write(context.Context, rows.Batch) error { return w.err }
func (w failedWorker) EndChunk(context.Context, int) error     { return w.err }

// relayInput is a rows.Source and its one rows.Reader.
type relayInput struct{ *relay }

func (in relayInput) Stat(context.Context) (rows.Stat, error) {
	return rows.Stat{Bytes: -1, Values: true}, nil
}
func (in relayInput) Open(context.Context, rows.Options) (rows.Reader, error) { return in, nil }
func (in relayInput) Columns() schema.Schema                                  { return in.columns }
func (in relayInput) Absent(schema.Schema) []rows.Absence                     { return nil }
func (in relayInput) Digest(context.Context) (string, error)                  { return in.pending.Table, nil }
func (in relayInput) Conventions() rows.Conventions                           { return rows.Conventions{} }
func (in relayInput) Close() error                                            { return nil }

func (in relayInput) Read(ctx context.Context, _ schema.Schema, sink rows.Sink) error {
	in.sink = sink
	close(in.ready)
	select {
	case <-in.ended:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
