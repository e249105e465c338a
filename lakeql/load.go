// Package lakeql is the contract that every source keeps: what a load asks for, what it answers,
// and how it fails. The sources are in the adapters packages, and the inputs in package input.
package lakeql

import (
	"io"
	"log/slog"
	"time"

	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Input is the rows of a load. Package input makes one from files, streams, Arrow readers and Go
// values.
type Input interface{ rows.Input }

// Strategy says how an input combines with the rows already in the table.
type Strategy string

// The load strategies.
const (
	// Append adds the rows. It is the default.
	Append Strategy = "append"
	// FullLoad replaces all rows.
	FullLoad Strategy = "full_load"
	// FullLoadAppend replaces the rows of TABLE_latest and appends to TABLE_all.
	FullLoadAppend Strategy = "full_load_append"
	// Upsert replaces the rows that have the same key, and adds the rest.
	Upsert Strategy = "upsert"
	// Delete removes the rows whose key is in the input.
	Delete Strategy = "delete"
	// ReplacePartitions replaces each partition that the input has a row for.
	ReplacePartitions Strategy = "replace_partitions"
	// SCD2 keeps every version of each key's row, with the columns _valid_from and _valid_to.
	SCD2 Strategy = "scd2"
)

// WriteStrategy says how rows travel to the table.
type WriteStrategy string

// The write strategies. The default is the source's own.
const (
	// WriteStorage writes Parquet files.
	WriteStorage WriteStrategy = "storage"
	// WriteInsert sends SQL.
	WriteInsert WriteStrategy = "insert"
	// WriteAuto sends SQL for a small input and writes files for a large one.
	WriteAuto WriteStrategy = "auto"
)

// Engine says who does the heavy part of a merge or a compaction. The default is lakeql itself.
type Engine string

// EngineTrino leaves the work to the source's Trino cluster.
const EngineTrino Engine = "trino"

// Policy says what a load does about something that it did not expect.
type Policy string

// The policies. Each field of [Load] names those that it takes.
const (
	Fail   Policy = "fail"
	Skip   Policy = "skip"
	Add    Policy = "add"
	Ignore Policy = "ignore"
	Null   Policy = "null"
	Reload Policy = "reload"
	Close  Policy = "close"
	Keep   Policy = "keep"
)

// Load describes one input written to one table, all or nothing. Only Table must be set.
type Load struct {
	// Table is [[CATALOG.]SCHEMA.]NAME, with double quotes around a part that holds a dot. A source
	// with no catalogs of its own ignores CATALOG.
	Table         string
	Strategy      Strategy
	WriteStrategy WriteStrategy
	Engine        Engine
	// Key names the key columns of Upsert, Delete and SCD2, or fields of structs such as user.id. The table
	// remembers that of an Upsert or an SCD2.
	Key []string
	// AllowEmpty lets an empty input empty the table, in FullLoad and FullLoadAppend.
	AllowEmpty bool

	// Where leaves out the rows that do not meet this condition, which is as in [DeleteRows].
	Where string
	// DeletedWhen makes the rows of an Upsert that meet this condition delete their key. They need
	// only the key.
	DeletedWhen string
	// NewestBy names a column by which a row replaces or deletes only one that is not newer.
	NewestBy string
	// Partial makes an Upsert keep the values of the columns and struct fields that a row lacks. A key of
	// a map or a JSON object that is there, and null, sets null.
	Partial bool
	// MissingKeys says what SCD2 does with a key that the input lacks: Close its version, as the input is
	// the whole state, or Keep it. The first load must say, and the table remembers.
	MissingKeys Policy

	// Select keeps only these columns and nested fields, and Exclude leaves those out.
	Select, Exclude []string
	// Renames gives the input's columns other names, and SnakeCase gives the rest names such as
	// campaign_id. All other options go by the new names. The table remembers both.
	Renames   map[string]string
	SnakeCase bool
	// Set adds columns with a constant, which is read as a cell of a CSV file is. FileColumn adds one
	// with the name of the row's file.
	Set        map[string]string
	FileColumn string
	// Units gives columns the symbol that their numbers have, such as "$" or "%". The table remembers them.
	Units map[string]string
	// Evolve lets the table follow the input: it gains new columns, and wider types in which every old
	// value stays the same.
	Evolve bool

	// ID makes the load happen once, however often it is repeated. One is generated if it is empty.
	ID string
	// Once derives the id from the input's bytes and the options that change its rows, with ID as a
	// prefix. With no ID, a strategy other than Append is skipped only if no other load has changed the
	// table since. Go values have no bytes, and are refused.
	Once bool
	// NewFilesOnly leaves out the files that an earlier such load put into the table.
	NewFilesOnly bool
	// ChangedFiles says what NewFilesOnly does with a loaded file that has since changed, other than by
	// growing: Skip it, or Reload it whole. By default an upsert reloads it, and an append is refused.
	ChangedFiles Policy
	// Writer and Position commit a place in a stream with the rows. The table keeps each writer's
	// last position, and the id of only its last load. A position alone does not make a repeat be
	// skipped: after a restart, ask the source's Position method where to go on.
	Writer, Position string

	// LoadedAt adds a column with the time of the load.
	LoadedAt bool
	// LoadedAtColumn names that column, and implies LoadedAt. The default is "_loaded_at".
	LoadedAtColumn string
	// LoadedAtTime is the time of the load, for a backfill. Once takes it as the name of the run. In
	// FullLoadAppend the rows replace those of TABLE_latest only if it is the newest.
	LoadedAtTime time.Time

	// PartitionBy is the partitioning of a new table. An existing one must have the same.
	PartitionBy partition.Spec
	// SortBy gives an Iceberg table this sort order, which this load and all later ones follow.
	SortBy partition.Order
	// Folders is partitioning as endpoint.json states it, in place of PartitionBy. Its columns may
	// not be null, and FullLoad ignores it.
	Folders partition.Folders
	// BasePath is where the folders of a plain Parquet table go.
	BasePath string
	// TableProperties are set on a new Iceberg table.
	TableProperties map[string]string

	// Columns declares every column of a new table, in place of inference.
	Columns schema.Schema
	// Types gives the types of single columns of a new table, or of new columns.
	Types map[string]schema.Type
	// Validations are the rules that values must keep.
	Validations []Validation
	// ReadOnlyFields names fields, as [Validation.Field] does, for which the input may hold no value.
	ReadOnlyFields []string
	// AutoFill names columns that Append and FullLoadAppend fill with the time of the load, as they
	// do NAME_year and NAME_month where the table has them.
	AutoFill []string
	// NewColumns is Fail (the default), Add or Ignore.
	NewColumns Policy
	// MissingColumns is Null (the default) or Fail.
	MissingColumns Policy
	// ResetSchema makes FullLoad take the input's schema.
	ResetSchema bool
	// TruncateTimestamps cuts digits below a microsecond, which otherwise make a bad row.
	TruncateTimestamps bool

	// OnBadRow is Fail (the default) or Skip.
	OnBadRow Policy
	// Rejects gets a JSON line for each skipped row, in the input's order, before the commit. If it
	// has a method Flush() error, the commit also waits for that to succeed.
	Rejects io.Writer
	// MaxBadRows fails the load when more rows than this are skipped. Nil means no limit.
	MaxBadRows *int64
	// MinRows and MaxRows refuse an input with fewer or more good rows. Nil means no limit.
	MinRows, MaxRows *int64
	// MaxShrinkPercent refuses a load that would shrink the table by more than this: new(20.0), say.
	// Nil means no limit.
	MaxShrinkPercent *float64

	// Stage writes and checks the files, and leaves the commit to a later publish.
	Stage bool
	// DryRun reads and checks the input, fills [Result.Plan] and changes nothing.
	DryRun bool

	// MaxPartitions is how many partitions the load may touch. The default is 10,000.
	MaxPartitions int
	// Memory is how many bytes the load may hold. The default is 256 MiB a core and 512 at least, within a
	// container's limit.
	Memory int64
	// TargetFileSize is the size in bytes at which a data file is closed. The default is the table's
	// own setting, or else 256 MiB.
	TargetFileSize int64

	// Progress is called as the input is read, by one goroutine at a time.
	Progress func(Progress)
	// Logger gets the steps of the load, and its notices as warnings. Nil logs nothing.
	Logger *slog.Logger
}

// Progress is how far a load has read. It starts again from zero if the input is read again.
type Progress struct {
	Rows  int64
	Bytes int64
	// TotalBytes is 0 when the input's size is not known.
	TotalBytes int64
}

// Rule is a kind of [Validation].
type Rule string

// The rules. Min and Max bound a number's size, or the length of a string or a list.
const (
	RuleEmail Rule = "email"
	RuleURL   Rule = "url"
	RuleUUID  Rule = "uuid"
	RuleMin   Rule = "min"
	RuleMax   Rule = "max"
	RuleRegex Rule = "regex"
)

// Validation is a rule for the values of one field. A row that breaks it is a bad row; null keeps
// every rule.
type Validation struct {
	// Field is a column's name, or a path through structs and lists of structs: "owner.mail".
	Field string
	Rule  Rule
	// Value is the bound of RuleMin and RuleMax, as a decimal number.
	Value string
	// Pattern is the regular expression of RuleRegex, in Go's syntax.
	Pattern string
}
