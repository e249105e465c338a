package source

import (
	"context"

	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// DeleteRows removes the rows that meet a condition. The tables of a pair lose them in one step on a
// database, and else one after the other. If that ends in [lakeql.ErrOutcomeUnknown], the same call finishes it.
func (s *Source) DeleteRows(ctx context.Context, table string, options lakeql.DeleteRows) (lakeql.DeleteResult, error) {
	result, err := s.engine.DeleteRows(ctx, table, options)
	return result, s.public(err)
}
