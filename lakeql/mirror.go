package lakeql

import (
	"time"

	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// From says which rows of a source are the input of a load. It has either Table or Query.
type From struct {
	// Table is named as in [Load]. Its primary key is the load's default key.
	Table string
	// Query is one SELECT, for a source that has SQL.
	Query string
	// Cursor names a number, date or timestamp column that grows as rows are added or changed. The load
	// then takes only the rows that its table does not have yet, and commits its place with them.
	Cursor string
	// LookBack, for a cursor of times, and LookBackBy, for one of numbers, say how far behind the highest
	// value a row may still arrive. PostgreSQL needs neither, as its open transactions are known. For other
	// sources the defaults are one hour and 10,000.
	LookBack   *time.Duration
	LookBackBy *int64
}

// Replicate says which tables of a database to mirror, and where.
type Replicate struct {
	// Tables holds names as [SCHEMA.]NAME, in which * stands for any text.
	Tables []string
	// Schema gets the mirrors, under their tables' own names. The default is the destination's own.
	Schema string
	// Shapes shapes the tables that its keys name, which are as in Tables. A table's own name beats a
	// pattern. A mirror remembers its shape, and is copied again if that changes.
	Shapes map[string]Shape
	// Slot names the replication slot and the publication. The default is derived from the database's
	// name, the destination's location and Schema.
	Slot string
	// Follow goes on until the context ends or Stop is closed, and commits at intervals of CommitEvery,
	// by default 30 seconds. Stop first commits what has been read.
	Follow      bool
	CommitEvery time.Duration
	Stop        <-chan struct{}
	// Remove drops the slot and the publication instead. The mirrors stay.
	Remove bool
	// Memory is as in [Load].
	Memory int64
	// DryRun checks the tables, reads those that would be copied, and changes nothing.
	DryRun bool
	// Progress is called after each copy and each batch of changes, with what that did.
	Progress func(Replicated)
}

// Shape is how a mirror differs from its table. The fields are as in [Load].
type Shape struct {
	Select          []string               `json:"select,omitempty"`
	Exclude         []string               `json:"exclude,omitempty"`
	Renames         map[string]string      `json:"renames,omitempty"`
	SnakeCase       bool                   `json:"snake_case,omitempty"`
	Set             map[string]string      `json:"set,omitempty"`
	Units           map[string]string      `json:"units,omitempty"`
	Types           map[string]schema.Type `json:"types,omitempty"`
	PartitionBy     partition.Spec         `json:"partition_by,omitempty"`
	SortBy          partition.Order        `json:"sort_by,omitempty"`
	TableProperties map[string]string      `json:"table_properties,omitempty"`
}

// Replicated is what a replication, or one step of it, did.
type Replicated struct {
	Slot string `json:"slot"`
	// Position is the place in the source's log that all mirrors have reached. It is empty during the copies.
	Position string `json:"position,omitempty"`
	// LagBytes is how much log the source has beyond that. LagSeconds is the age of the last change that
	// was applied, or 0 if no more were waiting.
	LagBytes   int64   `json:"lag_bytes"`
	LagSeconds float64 `json:"lag_seconds"`
	// Tables has those that changed.
	Tables []Mirrored `json:"tables"`
	// Steps says what Replicate.Remove did.
	Steps   []string `json:"steps,omitempty"`
	Notices []string `json:"notices,omitempty"`
}

// Mirrored is a replication's effect on one table.
type Mirrored struct {
	From  string `json:"from"`
	Table string `json:"table"`
	// Copied means that the table was read whole.
	Copied      bool  `json:"copied"`
	RowsWritten int64 `json:"rows_written"`
	RowsDeleted int64 `json:"rows_deleted"`
}

// Verify says which tables to compare with their mirrors. The fields are as in [Replicate].
type Verify struct {
	Tables []string
	Schema string
	Shapes map[string]Shape
	Memory int64
}

// Comparison is how a mirror differs from its table.
type Comparison struct {
	From  string `json:"from"`
	Table string `json:"table"`
	Equal bool   `json:"equal"`
	// Rows counts those of the source.
	Rows int64 `json:"rows"`
	// Missing, Extra and Changed count the keys that the mirror lacks, that only it has, and whose rows
	// differ. Without a key, whole rows are compared.
	Missing int64 `json:"missing"`
	Extra   int64 `json:"extra"`
	Changed int64 `json:"changed"`
	// Differences names up to a hundred of them, and any column or table that the mirror lacks.
	Differences []Difference `json:"differences"`
}

// Difference is one thing in which a mirror is not like its table.
type Difference struct {
	// Kind is "missing", "extra", "changed", "missing_column" or "missing_table".
	Kind string `json:"kind"`
	// Key is the key, as in id=7, or else the start of the row, or the name of what is missing.
	Key string `json:"key"`
}
