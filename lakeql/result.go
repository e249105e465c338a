package lakeql

import (
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Status is how a load ended.
type Status string

// The statuses.
const (
	Committed     Status = "committed"
	AlreadyLoaded Status = "already_loaded"
	NothingToDo   Status = "nothing_to_do"
	Staged        Status = "staged"
	// Planned is the status of a dry run that would have changed something.
	Planned Status = "planned"
)

// Result is what a load did. Beside an error it still has the load's id and notices.
type Result struct {
	// LoadID is empty for a publish of several loads. LoadIDs has those of any publish.
	LoadID        string        `json:"load_id"`
	LoadIDs       []string      `json:"load_ids,omitempty"`
	Status        Status        `json:"status"`
	Strategy      Strategy      `json:"strategy"`
	WriteStrategy WriteStrategy `json:"write_strategy"`
	// RowsWritten counts each row once, even if it went to two tables.
	RowsWritten int64 `json:"rows_written"`
	// RowsDeleted counts the rows that were removed or replaced, or in a dry run would be. In SCD2 it
	// counts the versions that were closed, and RowsWritten the new ones.
	RowsDeleted  int64 `json:"rows_deleted"`
	RowsRejected int64 `json:"rows_rejected"`
	// Tables says where the rows went.
	Tables []TableResult `json:"tables"`
	// Notices are things that the load decided and a person may want to know.
	Notices []string `json:"notices,omitempty"`
	// ChangedFiles are those that [Load.NewFilesOnly] skipped or loaded again, as they changed other than by growing.
	ChangedFiles []string `json:"changed_files,omitempty"`
	// Plan is set by a dry run.
	Plan *Plan `json:"plan,omitempty"`
}

// TableResult is a load's effect on one table.
type TableResult struct {
	Table string `json:"table"`
	// Location is the table's folder, or the server that holds it.
	Location string `json:"location"`
	// Snapshot is the Iceberg snapshot that the load made, or 0.
	Snapshot     int64 `json:"snapshot_id,omitempty,string"`
	FilesWritten int64 `json:"files_written,omitempty"`
	BytesWritten int64 `json:"bytes_written,omitempty"`
}

// Plan is what a load would do.
type Plan struct {
	Columns      schema.Schema  `json:"columns"`
	Partitioning partition.Spec `json:"partitioning,omitempty"`
	// Steps says it in words.
	Steps []string `json:"steps"`
	// SQL is the statements that would run, without their rows.
	SQL []string `json:"sql,omitempty"`
}
