// Package rows is the meeting point of inputs and destinations: an input hands out numbered chunks
// of Arrow batches, on several goroutines, to a sink.
package rows

import (
	"context"
	"errors"

	"github.com/lakeqlgo/lakeql-go/internal/rows/mapping"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// The limits of any input.
const (
	MaxRowBytes = 64 << 20
	MaxColumns  = 10_000
	MaxDepth    = 64
)

// Source is an input that has not been opened yet.
type Source interface {
	// Stat describes the input without consuming any of it.
	Stat(ctx context.Context) (Stat, error)
	// Open reads as much as it needs to name the columns and guess their types.
	Open(ctx context.Context, options Options) (Reader, error)
}

// Stat describes an input.
type Stat struct {
	// Bytes is the input's size as stored, or an estimate for values in memory; -1 for a stream. It
	// is the same each time for the same input.
	Bytes int64
	// Repeatable means that the input can be opened and read any number of times.
	Repeatable bool
	// Values means Go values or an Arrow reader, whose digest is only a row count.
	Values bool
	// Pipe means bytes from a pipe, whose writer may have died without our knowing.
	Pipe bool
	// Listed means that a folder or a pattern chose files.
	Listed bool
	// Selection spells what, beside the bytes, decides which records the input has: a workbook's sheet,
	// or the values of key=value folders. Reading spells the settings that decide how those records are
	// read, such as a date format. Both are stored, and are empty for an input with the default settings.
	Selection, Reading string
	// Key is the input's own primary key, and Cursor the column by which its new rows are known.
	Key    []string
	Cursor string
}

// Options is what a load tells its input.
type Options struct {
	// Mapping names the input's columns, and leaves some out. A Reader applies it: all else here, and all
	// that the Reader returns or is given, goes by the new names. It may be nil.
	Mapping *mapping.Map
	// Known holds the columns whose types are settled, by the table or by the user. A value that
	// does not fit one makes a bad row. The types of all other columns and struct fields are the
	// input's own, or inferred, as are those whose Type here has no Kind.
	Known schema.Schema
	// Declared names the columns of Known whose types the user stated in this load. In those, a time
	// without a zone is UTC in a timestamptz; elsewhere it is a bad row.
	Declared []string
	// Key names the columns that identify a row. None is inferred as a number with a fraction.
	Key []string
	// Order names a column whose values are compared. Numbers or times in it are never inferred as strings.
	Order string
	// LastWins names the key, if of its rows the last one counts. A table that has lost their order is refused.
	LastWins []string
	// Table names the table, for hints that name `lakeql alter`. It is empty if there is none yet.
	Table string
	// Conventions are those of the table's earlier loads. They settle text that reads both ways.
	Conventions Conventions
	// Position is where the table says that a PositionReader left off, or "".
	Position           string
	TruncateTimestamps bool
	// Spool asks a byte stream to copy itself to a temporary file first, which makes the Reader
	// repeatable.
	Spool bool
	// Strict means that the table's types can widen, so a value whose input says that it is of another kind
	// does not fit: a double that a float would round, or JSON's 0 among booleans and its "N/A" among numbers.
	Strict bool
	// Partial asks for Batch.Lacks.
	Partial bool

	// Workers is how many goroutines decode at once, and Memory how many bytes they hold together.
	Workers int
	Memory  int64
	// Notice reports a decision, such as a skipped title row. Repeats are dropped. Progress reports
	// that so many more of Stat.Bytes have been read. Both are safe for concurrent use, and never nil.
	Notice   func(text string)
	Progress func(bytes int64)
}

// Positional returns the names of the columns of a file without a header, or nil for column_1 and so on.
func (o Options) Positional() (names []string) {
	if o.Table == "" || o.Mapping.Numbered() || o.Known.Index("column_1") >= 0 {
		return nil
	}
	for _, column := range o.Known {
		names = append(names, o.Mapping.Source(column.Name))
	}
	return names
}

// Conventions is how an input spells what can be read in two ways. Empty means that it did not show.
type Conventions struct {
	// DateOrder is "dmy" or "mdy".
	DateOrder string `json:"date_order,omitempty"`
	// Decimal is "." or ",".
	Decimal string `json:"decimal,omitempty"`
	// Durations has the unit of each column that counts a duration, as in "wait=ms&nap=s".
	Durations string `json:"durations,omitempty"`
	// Twins names the fields that got a suffix because another differed from them only in case, as in "T_2=&B_2=".
	Twins string `json:"twins,omitempty"`
}

// ErrWidened ends a Read that met a value or a field which Columns did not foresee. The reader has
// by then looked at the whole input and corrected Columns, and the load starts again with those.
// A reader that cannot read again returns a validation error that names Load.Types instead.
var ErrWidened = errors.New("the input's columns changed")

// Reader is an open input. Its methods are called by one goroutine at a time.
type Reader interface {
	// Columns returns the columns that the input is known to have, in its order and spelling, with
	// unique names. A column of Options.Known has that type, with any further struct fields that
	// the input has for it appended. An input with no header and no rows has none.
	Columns() schema.Schema
	// Read sends every row to sink, in batches of target.Arrow(). Target's columns and struct fields
	// are matched by name: those that the input lacks are null, and those that target lacks are
	// passed over. Required is not enforced here. A repeatable reader may be read again.
	Read(ctx context.Context, target schema.Schema, sink Sink) error
	// Absent returns the columns of target that some file of the input does not have at all. Before
	// Read it returns those that are certain already.
	Absent(target schema.Schema) []Absence
	// Digest identifies the input's bytes, whatever the file names, chunks and cores; for Values, the
	// number of rows. After Read it costs nothing. Before, it reads the input through without
	// parsing, which uses up one that is not repeatable.
	Digest(ctx context.Context) (string, error)
	// Conventions returns those that Read relied on.
	Conventions() Conventions
	Close() error
}

// TypedReader is a Reader whose columns have types of their own.
type TypedReader interface {
	// Own returns Columns as they would be without Options.Known.
	Own() schema.Schema
}

// SpooledReader is the Reader of a stream that Options.Spool has copied.
type SpooledReader interface {
	// Selection replaces Stat.Selection, which could not look into the stream.
	Selection(ctx context.Context) (string, error)
}

// Absence is a column that a file lacks.
type Absence struct{ File, Column string }

// File is one file of an input, and an entry in a table's ledger of loaded files.
type File struct {
	// Location is a URL, or an absolute path. Its links are resolved, though not in older ledgers.
	Location string `json:"location"`
	Size     int64  `json:"size"`
	// Version is storage.Info's: while it and Size stay the same, the file is not read again.
	Version string `json:"version"`
	Digest  string `json:"digest,omitempty"`
	// Length is the size of the content that Digest covers, if the file is compressed.
	Length int64 `json:"length,omitempty"`
	// Sheet is the sheet that was asked for, in lower case. It is nil for files that are no workbooks, and in older ledgers.
	Sheet *string `json:"sheet,omitempty"`
	// Reading is Stat.Reading of the load that took the file, with the conventions that it relied on. It is nil in older ledgers.
	Reading *string `json:"reading,omitempty"`
	// Selection identifies the conditions and constants of a load with Load.Once, if it had any.
	Selection string `json:"selection,omitempty"`
	// Replaces is the Digest of the ledger's entry for Location that a load builds on. It is not stored.
	Replaces string `json:"-"`
}

// FileSource is a Source made of files, from which a load can choose.
type FileSource interface {
	Source
	// Outside returns the same input without the files in these folders, which are the destination's own.
	Outside(folders ...string) FileSource
	// Since compares the files with a ledger.
	Since(ctx context.Context, ledger map[string]File, rules Since) (Backlog, error)
}

// Since says what goes into a Backlog.
type Since struct {
	// Reload reads the files that have changed again whole.
	Reload bool
	// InOrder makes a file wait while one before it is being written.
	InOrder bool
}

// OtherSheet reports whether two entries are known to be of different sheets.
func (f File) OtherSheet(other File) bool {
	return f.Sheet != nil && other.Sheet != nil && *f.Sheet != *other.Sheet
}

// Backlog is what an input has beyond a ledger.
type Backlog struct {
	// Source has the new files, and the new records of those that grew. It is nil if there are none.
	// Its Reader is a FileReader.
	Source Source
	// Changed holds the locations of the files that changed in another way than by growing.
	Changed []string
	// Reread holds those of Changed whose bytes are the same, and that were loaded with other settings.
	Reread []string
	// Touched holds the ledger's entries for the files whose bytes are the same under a new version, with that version.
	Touched []File
	// Waiting names the files that may still be being written, and Vacant the prefixes with no object.
	Waiting, Vacant []string
}

// Heading is the columns that a file itself has.
type Heading struct {
	File    string
	Columns []string
}

// FileReader is the Reader of a FileSource.
type FileReader interface {
	Reader
	// Files returns the files with their digests, after Read or Digest.
	Files() []File
	// DigestAlone returns the digest of an input that had only the ith of those.
	DigestAlone(i int) string
	// StartsWith reports whether the ith has the records of a loaded file, and perhaps more.
	StartsWith(ctx context.Context, i int, loaded File) (bool, error)
	// Headings returns each list of columns that files have, with the first such file. Of JSON it has
	// only those that were read. It is complete after Read.
	Headings() (headings []Heading, complete bool)
}
