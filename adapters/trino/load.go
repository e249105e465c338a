package trino

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/insert"
	"github.com/lakeqlgo/lakeql-go/internal/errs"
	"github.com/lakeqlgo/lakeql-go/internal/load"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// Load writes an input to a table, all or nothing, by the write strategy that the load or the source
// names. [Source.Capabilities] says what each can promise.
func (s *Source) Load(ctx context.Context, request lakeql.Load, in lakeql.Input) (lakeql.Result, error) {
	result, err := s.load(ctx, request, in)
	return result, s.public(err)
}

func (s *Source) load(ctx context.Context, request lakeql.Load, in lakeql.Input) (lakeql.Result, error) {
	refused := lakeql.Result{LoadID: request.ID, Strategy: cmp.Or(request.Strategy, lakeql.Append)}
	r, err := s.route(ctx, request.Table, !request.DryRun)
	if err == nil {
		request.WriteStrategy, err = s.choose(ctx, r, request, in)
	}
	if err != nil {
		return refused, err
	}
	r.LoadID = request.ID
	if keyed := request.Strategy == lakeql.Upsert || request.Strategy == lakeql.Delete; keyed && len(request.Key) == 0 && r.lake != nil {
		if request.Key, err = s.rememberedKey(ctx, r, request); err != nil {
			return refused, err
		}
	}
	merges := slices.Contains([]lakeql.Strategy{lakeql.Upsert, lakeql.Delete, lakeql.ReplacePartitions}, request.Strategy)
	switch {
	case request.WriteStrategy != lakeql.WriteStorage:
		return load.Run(ctx, r.Destination, request, in)
	case r.files != nil:
		r.files.Folders = request.Folders
		return load.Run(ctx, r.files, request, in)
	case request.Engine == lakeql.EngineTrino && merges:
		r.ParquetPending = true
		return load.Run(ctx, r.Destination, request, in)
	}
	request.Table, request.Engine = insert.LakeName(r.name), ""
	if s.config.NoCreateTables && request.Strategy != lakeql.Delete {
		if err := r.mustExist(ctx, request.Strategy); err != nil {
			return refused, err
		}
	}
	return r.lake.Load(ctx, request, in)
}

// choose returns a load's write strategy. Auto goes by the input's size alone, so that a retry takes
// the same path.
func (s *Source) choose(ctx context.Context, r *route, request lakeql.Load, in lakeql.Input) (lakeql.WriteStrategy, error) {
	hasStorage := r.lake != nil || r.files != nil
	switch asked := cmp.Or(request.WriteStrategy, s.config.WriteStrategy); {
	case asked == lakeql.WriteStorage && !hasStorage:
		return "", errs.Hint(errs.Unsupported("this source has no write strategy storage for catalog %s", r.Name),
			"Give it a lake for an Iceberg catalog, or a location for a Hive catalog; or use --write-strategy insert.")
	case asked != "" && asked != lakeql.WriteAuto:
		return asked, nil
	case !hasStorage:
		return lakeql.WriteInsert, nil
	case asked == "" || request.Stage || in == nil || r.files != nil: // SQL cannot write to the Hive tables that files make
		return lakeql.WriteStorage, nil
	case request.NewFilesOnly || request.Writer != "": // a ledger or a position must stay on one path, whatever each load's size
		return lakeql.WriteStorage, nil
	}
	stat, err := rows.SourceOf(in).Stat(ctx)
	if stat.Bytes < 0 || stat.Bytes > s.config.AutoThreshold {
		return lakeql.WriteStorage, nil
	}
	return lakeql.WriteInsert, err
}

// rememberedKey returns the key that the other write strategy remembers, if this load's own has none,
// since auto moves between them.
func (s *Source) rememberedKey(ctx context.Context, r *route, request lakeql.Load) ([]string, error) {
	if request.WriteStrategy != lakeql.WriteStorage || request.Engine != "" {
		return nil, nil // the INSERT path asks the lake itself
	}
	stored, err := r.lake.Describe(ctx, insert.LakeName(r.name))
	if errors.Is(err, lakeql.ErrNotFound) {
		return nil, nil
	}
	if err != nil || len(stored.Key) > 0 {
		return nil, err
	}
	_, tables, err := s.lookup(ctx, request.Table, false)
	if err != nil {
		return nil, err
	}
	setter, err := tables[0].KeySetter(ctx)
	if setter == nil || setter.Strategy != lakeql.Upsert {
		return nil, err
	}
	return tables[0].State().Memory.Key, nil
}

// mustExist keeps a lake, which does not know the source's settings, from creating a table.
func (r *route) mustExist(ctx context.Context, strategy lakeql.Strategy) error {
	roles := []load.Role{load.Single}
	if strategy == lakeql.FullLoadAppend {
		roles = []load.Role{load.All, load.Latest}
	}
	for _, role := range roles {
		relation, err := r.Show(ctx, r.name.As(role))
		if err == nil && !relation.Exists {
			err = r.Uncreatable(r.name.As(role))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Position returns what the stream writer of this name committed to a table last, or "".
func (s *Source) Position(ctx context.Context, table, writer string) (string, error) {
	r, tables, err := s.lookup(ctx, table, false)
	if errors.Is(err, lakeql.ErrNotFound) {
		return "", nil
	}
	if err != nil {
		return "", s.public(err)
	}
	logged := tables[0].State().Memory.Positions[writer]
	if r.lake == nil {
		return logged, nil
	}
	stored, err := r.lake.Position(ctx, insert.LakeName(r.name), writer)
	if s.config.WriteStrategy == lakeql.WriteInsert {
		return cmp.Or(logged, stored), s.public(err)
	}
	return cmp.Or(stored, logged), s.public(err)
}

// Publish commits staged loads. It needs [Config.Lake].
func (s *Source) Publish(ctx context.Context, table string, publish lakeql.Publish) (result lakeql.Result, err error) {
	lake, name, err := s.lakeOf(ctx, table, "publish")
	if err == nil {
		result, err = lake.Publish(ctx, name, publish)
	}
	return result, s.public(err)
}

// Discard removes a staged load. It needs [Config.Lake].
func (s *Source) Discard(ctx context.Context, table string, discard lakeql.Discard) (report lakeql.Report, err error) {
	lake, name, err := s.lakeOf(ctx, table, "discard")
	if err == nil {
		report, err = lake.Discard(ctx, name, discard)
	}
	return report, s.public(err)
}
