package lakeql

import (
	"time"

	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// TableInfo describes a table.
type TableInfo struct {
	Catalog string `json:"catalog,omitempty"`
	Schema  string `json:"schema"`
	Name    string `json:"name"`
	// Location is the table's folder, or the server that holds it.
	Location     string         `json:"location"`
	Columns      schema.Schema  `json:"columns"`
	Partitioning partition.Spec `json:"partitioning"`
	// SortOrder is the order of the rows in new files.
	SortOrder partition.Order `json:"sort_order,omitempty"`
	// Key is the key that the table remembers.
	Key []string `json:"key,omitempty"`
	// LoadedAtColumn is the column that holds each row's load time, if there is one.
	LoadedAtColumn string `json:"loaded_at_column,omitempty"`
	Rows           int64  `json:"rows"`
	// Files and Bytes are 0 where the source does not tell.
	Files    int64 `json:"files"`
	Bytes    int64 `json:"bytes"`
	Snapshot int64 `json:"snapshot_id,omitempty,string"`
}

// HistoryEntry is one change to a table, or a staged load.
type HistoryEntry struct {
	Snapshot int64     `json:"snapshot_id,omitempty,string"`
	Time     time.Time `json:"time"`
	// LoadID and Strategy are empty for a change that was no load. A publish of several loads has
	// an entry for each.
	LoadID   string   `json:"load_id,omitempty"`
	Strategy Strategy `json:"strategy,omitempty"`
	// Operation is "load", "delete", "erase", "rollback", "alter", "maintain", or another engine's word for its change.
	Operation   string `json:"operation"`
	RowsAdded   int64  `json:"rows_added"`
	RowsDeleted int64  `json:"rows_deleted"`
	BytesAdded  int64  `json:"bytes_added"`
	// Current marks the entry whose rows the table has now.
	Current    bool `json:"current"`
	RolledBack bool `json:"rolled_back,omitempty"`
	Staged     bool `json:"staged,omitempty"`
}

// Scan says which rows to read. The zero value reads all current rows.
type Scan struct {
	// Limit is the most rows to read; 0 means all.
	Limit int64
	// Where keeps the rows that meet this condition, which is as in [DeleteRows].
	Where string
	// Select names the columns to read, in this order.
	Select []string
	// Snapshot or AsOf reads the table as it was. For the pair of a full_load_append, a snapshot or
	// a time of T_all stands for T_latest after the same load.
	Snapshot int64
	AsOf     time.Time
	// Staged reads the rows of the staged load with this id.
	Staged string
	// LatestBy keeps, for each value of these columns, the row that was loaded last. Of a pair,
	// it reads T_all.
	LatestBy []string
	// Memory is as in [Load].
	Memory int64
}

// Rollback says which earlier rows a table gets back.
type Rollback struct {
	// Snapshot is the one to return to; 0 undoes the last change to the rows. For the pair of a
	// full_load_append it may be a snapshot of either table.
	Snapshot int64
	DryRun   bool
}

// Alter changes the types and names of columns. Both maps go by the present names, or by paths such
// as "owner.mail".
type Alter struct {
	Types   map[string]schema.Type
	Renames map[string]string
	// Drop names columns and nested fields to remove.
	Drop []string
	// PartitionBy is the table's new partitioning. An empty one means none, and nil no change.
	PartitionBy *partition.Spec
	// SortBy is an Iceberg table's new sort order. An empty one means none, and nil no change.
	SortBy *partition.Order
	// TableProperties are set on an Iceberg table.
	TableProperties map[string]string
	// Rewrite allows what cannot be done in place: the table is written anew from what SELECT shows of
	// it, and the old one is kept.
	Rewrite bool
	// Memory is as in [Load].
	Memory int64
	DryRun bool
}

// DeleteRows says which rows to remove from a table, or from both tables of a pair.
type DeleteRows struct {
	// Where is a condition in SQL: columns and nested fields, literals, comparisons, IN, IS NULL, AND,
	// OR and NOT. A row for which it is null stays.
	Where string
	// Erase also removes the rows from every file of an Iceberg table, its staged loads' too. All earlier
	// snapshots go, and loads that are running start again or fail.
	Erase bool
	// Memory is as in [Load].
	Memory int64
	DryRun bool
}

// DeleteResult is what a delete did, or in a dry run would do.
type DeleteResult struct {
	Tables []string `json:"tables"`
	// RowsDeleted is the sum of RowsByTable, which has an entry for each of Tables.
	RowsDeleted int64            `json:"rows_deleted"`
	RowsByTable map[string]int64 `json:"rows_by_table"`
	// StagedRowsDeleted and SnapshotsExpired are those of an erasure.
	StagedRowsDeleted int64    `json:"staged_rows_deleted"`
	SnapshotsExpired  int64    `json:"snapshots_expired"`
	SQL               []string `json:"sql,omitempty"`
	Notices           []string `json:"notices,omitempty"`
}

// Drop says how to remove a table.
type Drop struct {
	DryRun bool
}

// Publish names staged loads to commit together. Where their keys meet, the later one wins.
type Publish struct {
	IDs []string
	// Memory is as in [Load].
	Memory int64
	DryRun bool
}

// Discard names a staged load to remove.
type Discard struct {
	ID     string
	DryRun bool
}

// DedupeView describes a view with the newest row for each key of an append-only table.
type DedupeView struct {
	// Key defaults to the one that the table remembers.
	Key []string
	// View is [[CATALOG.]SCHEMA.]NAME. The default is TABLE_unique, beside the table.
	View   string
	DryRun bool
}

// Report is what a command other than a load did, or in a dry run would do.
type Report struct {
	// Tables are those that it changes: two for the pair of a full_load_append.
	Tables []string `json:"tables"`
	// Steps says it in words.
	Steps []string `json:"steps"`
	SQL   []string `json:"sql,omitempty"`
}

// Maintain describes a table's upkeep. The zero value compacts, expires snapshots as the table's
// own settings say, and removes what has been abandoned.
type Maintain struct {
	// KeepSnapshots and KeepFor replace the table's settings: a snapshot stays if it is among the
	// newest KeepSnapshots or younger than KeepFor. If only one is given, it alone decides.
	KeepSnapshots int
	KeepFor       *time.Duration
	// MinAge is how old an orphan file, a pending table or an upload must be to be removed. It must
	// be longer than any load runs. The default is 24 hours.
	MinAge *time.Duration
	// DeleteOlderThan removes the rows whose TimeColumn is older; 0 removes none. Under the name of a
	// pair it leaves T_latest alone.
	DeleteOlderThan time.Duration
	// TimeColumn defaults to the column that holds the load time.
	TimeColumn string
	// RewriteAll writes every data file anew, whatever its size.
	RewriteAll bool
	// ForgetDamaged lets a lake's table do without those of its records that are missing or damaged.
	// The loads that they recorded can then land again, and double their rows.
	ForgetDamaged bool
	Engine        Engine
	// Memory is as in [Load].
	Memory int64
	DryRun bool
}

// MaintainResult is what upkeep did, or in a dry run would do.
type MaintainResult struct {
	Tables []string `json:"tables"`
	// Cutoff is the time that [Maintain.DeleteOlderThan] stands for.
	Cutoff           time.Time `json:"cutoff,omitzero"`
	RowsDeleted      int64     `json:"rows_deleted"`
	FilesCompacted   int64     `json:"files_compacted"`
	FilesWritten     int64     `json:"files_written"`
	SnapshotsExpired int64     `json:"snapshots_expired"`
	FilesRemoved     int64     `json:"files_removed"`
	PendingDropped   int64     `json:"pending_tables_dropped"`
	UploadsAborted   int64     `json:"uploads_aborted"`
	SQL              []string  `json:"sql,omitempty"`
	Notices          []string  `json:"notices,omitempty"`
}
