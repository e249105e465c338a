package source

import (
	"context"

	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// Register adds an existing Iceberg table to a lake's catalog, with its history and its load ids. Its
// files stay where they are, and from then on are the lake's to change and to delete.
func (s *Source) Register(ctx context.Context, table string, register lakeql.Register) (lakeql.Report, error) {
	report, err := s.engine.Register(ctx, table, register)
	return report, s.public(err)
}
