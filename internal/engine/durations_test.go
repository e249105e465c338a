package engine_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/input"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

func TestARenamedDurationKeepsItsUnit(t *testing.T) {
	waits := func(unit arrow.DataType) lakeql.Input {
		layout := arrow.NewSchema([]arrow.Field{{Name: "wait", Type: arrow.ListOf(unit), Nullable: true}}, nil)
		record, _, err := array.RecordFromJSON(memory.DefaultAllocator, layout, strings.NewReader(`[{"wait":[5]}]`))
		require.NoError(t, err)
		var stored bytes.Buffer
		w := ipc.NewWriter(&stored, ipc.WithSchema(layout))
		require.NoError(t, w.Write(record))
		require.NoError(t, w.Close())
		return input.Stream(&stored)
	}
	l := newLake(t)
	l.loadFrom(lakeql.Load{}, waits(arrow.FixedWidthTypes.Duration_s))
	l.mustAlter(lakeql.Alter{Renames: map[string]string{"wait": "pause"}})
	_, err := l.try(lakeql.Load{}, waits(arrow.FixedWidthTypes.Duration_ms))
	require.ErrorContains(t, err, `column "pause" counts its durations in ms`)
	l.loadFrom(lakeql.Load{}, waits(arrow.FixedWidthTypes.Duration_s))
	require.Len(t, l.rows("t"), 2)
}

func TestArrowReadersAgreeOnTheUnitOfADuration(t *testing.T) {
	waits := func(unit arrow.DataType) lakeql.Input {
		layout := arrow.NewSchema([]arrow.Field{{Name: "wait", Type: unit, Nullable: true}}, nil)
		record, _, err := array.RecordFromJSON(memory.DefaultAllocator, layout, strings.NewReader(`[{"wait":5}]`))
		require.NoError(t, err)
		reader, err := array.NewRecordReader(layout, []arrow.RecordBatch{record})
		require.NoError(t, err)
		return input.Arrow(reader)
	}
	l := newLake(t)
	l.loadFrom(lakeql.Load{}, waits(arrow.FixedWidthTypes.Duration_s))
	_, err := l.try(lakeql.Load{}, waits(arrow.FixedWidthTypes.Duration_ms))
	require.ErrorContains(t, err, `column "wait" counts its durations in ms`)
	require.Len(t, l.rows("t"), 1)
}
