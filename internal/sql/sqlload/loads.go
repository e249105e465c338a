package sqlload

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/driver/lineage"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// LoadsTable is the table, one in each schema, that holds what lakeql knows of the others. Its
// columns, the kinds and the JSON of the bodies are a stored format.
const LoadsTable = driver.Reserved + "loads"

// LoadsName names the LoadsTable of a table's schema.
func LoadsName(beside driver.Name) driver.Name {
	beside.Table = LoadsTable
	return beside
}

// LoadsColumns returns the columns of the LoadsTable.
func LoadsColumns() schema.Schema {
	text := schema.Type{Kind: schema.String}
	return schema.Schema{
		{Name: "table_name", Type: text}, {Name: "table_id", Type: text}, {Name: "kind", Type: text},
		{Name: "entry_key", Type: text}, {Name: "entry_number", Type: schema.Type{Kind: schema.Long}}, {Name: "body", Type: text},
	}
}

// Kind is what an entry is about. An adapter may have further kinds.
type Kind string

// The kinds of entry.
const (
	LoadEntry Kind = "load" // a Record, under its load id
	// GeneratedEntry is a LoadEntry that may age out, where a destination lets any.
	GeneratedEntry Kind = "generated"
	BatchEntry     Kind = "batch" // a Record of a stream, under its load id
	FileEntry      Kind = "file"  // a rows.File, under its location
)

// Entry is a row of the LoadsTable.
type Entry struct {
	Kind Kind
	// Key is any text. Its hash is stored, which no collation or length limit can confuse with another.
	Key string
	// Number orders a table's entries.
	Number int64
	// Body is stored as JSON.
	Body any
}

// Record is a load's commit record, and what its commit added to it.
type Record struct {
	driver.CommitRecord
	// Attempt tells the commit that wrote the record from others with the same id.
	Attempt string `json:"attempt,omitempty"`
	// QueryID is the statement that adds the rows, where it does not commit together with the record.
	QueryID     string    `json:"query_id,omitempty"`
	RecordedAt  time.Time `json:"recorded_at"`
	RowsDeleted int64     `json:"rows_deleted,omitempty"`
}

// Entries returns the record's entry, and one for each of its files.
func (r Record) Entries(number int64) []Entry {
	files := r.Files
	r.Files = nil
	entries := []Entry{{Kind: LoadEntry, Key: r.ID, Number: number, Body: r}}
	if r.Writer != "" {
		entries[0].Kind = BatchEntry
	}
	for _, file := range files {
		entries = append(entries, Entry{Kind: FileEntry, Key: file.Location, Number: number, Body: file})
	}
	return entries
}

// Lineage lists records, which are oldest first, as the changes to a table that has no snapshots. One
// with no load id is an alter.
func Lineage(records []Record) (line lineage.Lineage) {
	for _, r := range records {
		change := lineage.Snapshot{Time: r.RecordedAt, Operation: "alter", RowsAdded: r.Rows, RowsDeleted: r.RowsDeleted}
		if r.ID != "" {
			change.Operation, change.Loads = "load", []lineage.Load{r.Load()}
		}
		line.Snapshots = append(line.Snapshots, change)
	}
	return line
}

// Log is the entries of one table in the LoadsTable, which must exist.
type Log struct {
	Server
	Table driver.Name
	// TableID tells the table from earlier ones of its name, whose entries do not count.
	TableID string
}

func hashKey(key string) string {
	sum := sha256.Sum256([]byte(key))
	return hex.EncodeToString(sum[:])
}

// From is the FROM clause of the entries of these kinds, or of all. Conditions can follow with AND.
func (l Log) From(kinds ...Kind) string {
	from := l.Name(LoadsName(l.Table)) + " WHERE table_name = " + l.Literal(l.Table.Table) + " AND table_id = " + l.Literal(l.TableID)
	if len(kinds) > 0 {
		from += " AND kind IN (" + List(kinds, func(k Kind) string { return l.Literal(string(k)) }) + ")"
	}
	return from
}

// Inserts returns the statements that add entries, in batches that every server takes.
func (l Log) Inserts(entries ...Entry) ([]string, error) {
	const maxRows, maxBytes = 1000, 500_000
	start := "INSERT INTO " + l.Name(LoadsName(l.Table)) + " (" + strings.Join(LoadsColumns().Names(), ", ") + ") VALUES "
	var statements, values []string
	size := 0
	for i, entry := range entries {
		body, err := json.Marshal(entry.Body)
		if err != nil {
			return nil, err
		}
		value := "(" + List([]string{l.Table.Table, l.TableID, string(entry.Kind), hashKey(entry.Key)}, l.Literal) +
			", " + itoa(entry.Number) + ", " + l.Literal(string(body)) + ")"
		values, size = append(values, value), size+len(value)
		if len(values) == maxRows || size > maxBytes || i == len(entries)-1 {
			statements, values, size = append(statements, start+strings.Join(values, ", ")), nil, 0
		}
	}
	return statements, nil
}

// Add adds entries.
func (l Log) Add(ctx context.Context, entries ...Entry) error {
	statements, err := l.Inserts(entries...)
	if err != nil {
		return err
	}
	return Run(ctx, l.Conn, statements...)
}

// Bodies reads the bodies of the entries in a FROM clause, oldest first.
func Bodies[T any](ctx context.Context, l Log, from string) ([]T, error) {
	var bodies []T
	var text string
	err := Each(ctx, l.Conn, "SELECT body FROM "+from+" ORDER BY entry_number", func() error {
		var body T
		if err := json.Unmarshal([]byte(text), &body); err != nil {
			return fmt.Errorf("%s has an entry for %s that lakeql cannot read: %w", LoadsName(l.Table), l.Table, err)
		}
		bodies = append(bodies, body)
		return nil
	}, &text)
	return bodies, err
}

// Records returns the records of all loads, oldest first.
func (l Log) Records(ctx context.Context) ([]Record, error) {
	return Bodies[Record](ctx, l, l.From(LoadEntry, GeneratedEntry, BatchEntry))
}

// Keyed is the FROM clause of the records with this load id.
func (l Log) Keyed(id string) string {
	return l.From(LoadEntry, GeneratedEntry, BatchEntry) + " AND entry_key = " + l.Literal(hashKey(id))
}

// Find returns the records with this load id, oldest first.
func (l Log) Find(ctx context.Context, id string) ([]Record, error) {
	return Bodies[Record](ctx, l, l.Keyed(id))
}

// Ledger returns the newest entry of each file.
func (l Log) Ledger(ctx context.Context) (map[string]rows.File, error) {
	files, err := Bodies[rows.File](ctx, l, l.From(FileEntry))
	ledger := make(map[string]rows.File, len(files))
	for _, file := range files {
		ledger[file.Location] = file
	}
	return ledger, err
}

// Trim removes the entries of a kind, but for the newest so many.
func (l Log) Trim(kind Kind, keep int64) string {
	newest := l.Limit("entry_number FROM "+l.From(kind)+" ORDER BY entry_number DESC", keep)
	return "DELETE FROM " + l.From(kind) + " AND entry_number < (SELECT MIN(entry_number) FROM (" + newest + ") AS kept)"
}

// Move hands the entries to a table that has taken this one's place.
func (l Log) Move(tableID string) string {
	name := l.Name(LoadsName(l.Table))
	return "UPDATE " + name + " SET table_id = " + l.Literal(tableID) + strings.TrimPrefix(l.From(), name)
}

// Forget removes the entries of the table, and of every earlier one of its name.
func (l Log) Forget() string {
	return "DELETE FROM " + l.Name(LoadsName(l.Table)) + " WHERE table_name = " + l.Literal(l.Table.Table)
}

// ForgetOthers removes the entries of every other table that had this one's name, or was to get it.
func (l Log) ForgetOthers() string { return l.Forget() + " AND table_id <> " + l.Literal(l.TableID) }

// Copy gives a table that is to take this one's place the same entries.
func (l Log) Copy(tableID string) string {
	const rest = "table_name, kind, entry_key, entry_number, body"
	return "INSERT INTO " + l.Name(LoadsName(l.Table)) + " (table_id, " + rest + ") SELECT " + l.Literal(tableID) + ", " + rest + " FROM " + l.From()
}
