package engine

import (
	"github.com/lakeqlgo/lakeql-go/internal/engine/check"
	"github.com/lakeqlgo/lakeql-go/internal/engine/merge"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// intake is the way from an input through the checks.
type intake struct {
	// target is what the input is asked for, and columns the part of that which is the table's.
	target, columns schema.Schema
	// checked is what leaves the checks.
	checked schema.Schema
	// marker is nil unless the load merges.
	marker  *merge.Marker
	checker *check.Checker
}

func (l *loader) newIntake(a *attempt, s *writeStage) (in *intake, err error) {
	l.tellFuture()
	s.merge, err = l.newMerge(a.reader, s.layout)
	if err != nil {
		return nil, err
	}
	in = &intake{checked: s.plan.Columns}
	if s.merge != nil {
		in.checked = s.merge.Spooled()
	}
	in.checker, err = check.New(check.Config{
		Columns: in.checked, Generated: s.layout.generated, Time: s.plan.LoadedAt,
		NotNull: l.notNull(s.layout), Declared: l.Columns, Validations: l.Validations, ReadOnly: l.ReadOnlyFields, Refuse: s.refuse,
		Skip: l.OnBadRow == lakeql.Skip, MaxBadRows: l.MaxBadRows, Rejects: s.rejects, Progress: l.meter.addRows,
		Amend: func(batch rows.Batch, bad []rows.Bad) []rows.Bad {
			if in.marker != nil {
				bad = in.marker.Excuse(batch, bad)
			}
			return append(bad, l.nestedNulls(s.layout, in.checker.Input(), batch.Record)...)
		},
	})
	if err != nil {
		return nil, err
	}
	in.target, in.columns = in.checker.Input(), in.checker.Input()
	if s.merge != nil {
		in.marker = s.merge.Marker(in.checker.Input())
		in.target, in.columns = in.marker.Target, in.marker.Columns
	}
	return in, nil
}

// into returns the sink for batches of target, which passes the good rows on to next.
func (in *intake) into(next rows.Sink) rows.Sink {
	sink := in.checker.Into(next)
	if in.marker == nil {
		return sink
	}
	return in.marker.Into(sink)
}
