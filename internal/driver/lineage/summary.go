package lineage

import (
	"cmp"
	"encoding/json"
	"strconv"
	"time"
)

// The keys that lakeql adds to the summary of an Iceberg snapshot.
const (
	OperationKey   = "lakeql.operation"
	LoadsKey       = "lakeql.loads"
	RowsDeletedKey = "lakeql.rows-deleted"
)

// Summary is that of an Iceberg snapshot.
type Summary map[string]string

// Count returns one of its numbers. A summary leaves out what is zero.
func (s Summary) Count(key string) int64 {
	n, _ := strconv.ParseInt(s[key], 10, 64)
	return n
}

// Snapshot describes the Iceberg snapshot that has this summary and this operation.
func (s Summary) Snapshot(id, parent, millis int64, operation string) Snapshot {
	snapshot := Snapshot{
		ID: id, Parent: parent, Time: time.UnixMilli(millis).UTC(),
		Operation: cmp.Or(s[OperationKey], operation), SameRows: operation == "replace",
		RowsDeleted: s.Count(RowsDeletedKey), BytesAdded: s.Count("added-files-size"),
	}
	if s[OperationKey] == "" && !snapshot.SameRows {
		snapshot.RowsAdded = s.Count("added-records")
		snapshot.RowsDeleted = max(s.Count("deleted-records")+s.Count("added-position-deletes")-s.Count("removed-position-deletes"), 0)
	}
	if json.Unmarshal([]byte(s[LoadsKey]), &snapshot.Loads) != nil {
		snapshot.Loads = nil // another engine made it
	}
	return snapshot
}
