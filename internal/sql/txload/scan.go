package txload

import (
	"context"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
)

// scan looks first for irregular values, if the read can take them, and reads their columns as text.
func (t *table) scan(ctx context.Context, read driver.Read) (array.RecordReader, error) {
	relation := t.relation()
	found := make([]bool, len(relation.Columns))
	var probes []string
	var dest []any
	for i, c := range relation.Columns {
		wanted := len(read.Columns) == 0 || len(relation.Columns[i:i+1].Pick(read.Columns...)) > 0
		if read.Loose && wanted && c.Irregular != nil {
			probes = append(probes, "count(CASE WHEN "+c.Irregular.Of(t.log.Quote(c.Name))+" THEN 1 END) > 0")
			dest = append(dest, &found[i])
		}
	}
	if len(probes) == 0 {
		return t.log.Scan(ctx, relation, read)
	}
	from := t.log.Name(t.name)
	if read.Limit > 0 && read.Where == nil && len(read.LatestBy) == 0 {
		from = "(" + t.log.Limit(t.log.Names(relation.Columns)+" FROM "+from, read.Limit) + ") AS sample"
	}
	if err := sqlload.One(ctx, t.log.Conn, "SELECT "+strings.Join(probes, ", ")+" FROM "+from, dest...); err != nil {
		return nil, err
	}
	for i := range found {
		relation.Columns[i].Loose = found[i]
	}
	return t.log.Scan(ctx, relation, read)
}
