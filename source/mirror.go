package source

import (
	"context"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// Origin is a [Source], or what an adapter's Open returns.
type Origin interface{ origin() *Source }

func (s *Source) origin() *Source { return s }

// Input returns a table's or a query's rows, with their types, for loads into any source. It only reads.
func (s *Source) Input(from lakeql.From) lakeql.Input { return s.engine.Input(from) }

// Replicate mirrors tables of a PostgreSQL database into this source: it copies each, and then applies
// the database's log. Each mirror always shows its table as it was at the end of some transaction.
func (s *Source) Replicate(ctx context.Context, from Origin, replicate lakeql.Replicate) (lakeql.Replicated, error) {
	result, err := s.engine.Replicate(ctx, from.origin().engine, replicate)
	return result, s.public(errs.Public(err, from.origin().secrets...))
}

// Verify compares every value of some tables with their mirrors in this source. A difference is no error.
func (s *Source) Verify(ctx context.Context, from Origin, verify lakeql.Verify) ([]lakeql.Comparison, error) {
	comparisons, err := s.engine.Verify(ctx, from.origin().engine, verify)
	return comparisons, s.public(errs.Public(err, from.origin().secrets...))
}
