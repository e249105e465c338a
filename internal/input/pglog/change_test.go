package pglog

import (
	"testing"

	"github.com/jackc/pglogrepl"
	"github.com/stretchr/testify/require"
)

// What the parser takes for an update, pglogrepl reads alike.
func FuzzChange(f *testing.F) {
	const row = "\x00\x04nut\x00\x00\x00\x02abt\x00\x00\x00\x00"
	for _, seed := range []string{"\x00\x00\x40\x01N" + row, "\x00\x00\x40\x01K" + row + "N" + row, "\x00\x00\x40\x01N\x00\x01t\xff\xff\xff\xff", ""} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var ours change
		_ = ours.parse(pglogrepl.MessageTypeInsert, data)
		_ = ours.parse(pglogrepl.MessageTypeDelete, data)
		var theirs pglogrepl.UpdateMessage
		if ours.parse(pglogrepl.MessageTypeUpdate, data) != nil || theirs.Decode(data) != nil {
			return
		}
		same := func(cells []cell, row *pglogrepl.TupleData) {
			require.Len(t, cells, len(row.Columns))
			for i, column := range row.Columns {
				require.Equal(t, column.DataType, cells[i].kind)
				require.Equal(t, string(column.Data), string(cells[i].text))
			}
		}
		require.Equal(t, theirs.RelationID, ours.relation)
		same(ours.after, theirs.NewTuple)
		if theirs.OldTuple != nil && theirs.OldTuple.ColumnNum > 0 {
			same(ours.before, theirs.OldTuple)
		}
	})
}
