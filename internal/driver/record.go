package driver

import (
	"cmp"
	"maps"
	"time"

	"github.com/lakeqlgo/lakeql-go/internal/driver/lineage"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// CommitRecord is what commits with a load's rows. Its JSON is a stored format: fields may be added, and
// none may change its meaning.
type CommitRecord struct {
	ID string `json:"id"`
	// Generated means that lakeql made the id up, so that it may age out. Any other is kept for good.
	Generated bool `json:"generated,omitempty"`
	// Digest is "v1:" and a hash of the strategy and the input's bytes.
	Digest string `json:"digest"`
	// Variant is nil in the commit records of the first release.
	Variant *Variant `json:"variant,omitempty"`
	// Strategy is kept for the history.
	Strategy lakeql.Strategy `json:"strategy"`
	// Rows counts the rows added.
	Rows     int64     `json:"rows"`
	LoadedAt time.Time `json:"loaded_at"`
	// Sequence is the load's number among the loads of its pair, or 0.
	Sequence int64 `json:"sequence,omitempty"`

	Key            []string         `json:"key,omitempty"`
	LoadedAtColumn string           `json:"loaded_at_column,omitempty"`
	Conventions    rows.Conventions `json:"conventions,omitzero"`
	Shaping        *Shaping         `json:"shaping,omitempty"`
	// MissingKeys is set by the load that starts a table's type 2 history.
	MissingKeys lakeql.Policy `json:"missing_keys,omitempty"`
	// Writer and Position are set for a batch of a stream. Find need know such a commit record only while
	// it is the writer's last, and it evicts no other id.
	Writer   string `json:"writer,omitempty"`
	Position string `json:"position,omitempty"`
	// Files go into the table's ledger. Find need not return them.
	Files []rows.File `json:"files,omitempty"`
}

// Variant is what, beside its strategy and its input's bytes, decides the rows that a load gives. Its
// JSON is a stored format, and so is the text that goes into its hashes. Each part is empty by default.
type Variant struct {
	Version int `json:"version"`
	// Selection is a hash of which records the input has, and Reading one of how they become rows.
	Selection string `json:"selection,omitempty"`
	Reading   string `json:"reading,omitempty"`
	// Key is a hash of the columns that an upsert or a delete matched.
	Key string `json:"key,omitempty"`
	// Lenient names the options that let the load drop or cut what it would otherwise refuse. A load
	// that got by without one gives the same rows with it, so a rerun may add them.
	Lenient []string `json:"lenient,omitempty"`
	// Alike are other values of Reading that give the same rows. They are not stored.
	Alike []string `json:"-"`
}

// Load returns what a table's history shows of the commit record.
func (r CommitRecord) Load() lineage.Load {
	return lineage.Load{ID: r.ID, Strategy: r.Strategy, Rows: r.Rows, Sequence: r.Sequence}
}

// Checkpoint is what a table remembers of all its loads. Its JSON is a stored format, like CommitRecord's.
type Checkpoint struct {
	// Sequence and LoadedAt are the highest so far. A rollback does not lower them.
	Sequence int64     `json:"sequence,omitempty"`
	LoadedAt time.Time `json:"loaded_at,omitzero"`

	Key            []string         `json:"key,omitempty"`
	LoadedAtColumn string           `json:"loaded_at_column,omitempty"`
	Conventions    rows.Conventions `json:"conventions,omitzero"`
	Shaping        *Shaping         `json:"shaping,omitempty"`
	// MissingKeys is what scd2 does with the keys that an input lacks.
	MissingKeys lakeql.Policy `json:"missing_keys,omitempty"`
	// UniqueKey means that Key is known to tell rows apart, as an upsert's does.
	UniqueKey bool `json:"upsert_key,omitempty"`
	// Positions holds each stream writer's last position. A rollback takes them back with the rows.
	Positions map[string]string `json:"positions,omitempty"`
}

// After returns the memory of a table once it has committed these commit records.
func (m Checkpoint) After(commitRecords ...CommitRecord) Checkpoint {
	for _, r := range commitRecords {
		m.Sequence = max(m.Sequence, r.Sequence)
		if r.LoadedAt.After(m.LoadedAt) {
			m.LoadedAt = r.LoadedAt
		}
		if len(r.Key) > 0 {
			m.Key = r.Key
			m.UniqueKey = r.Strategy == lakeql.Upsert || r.Strategy == lakeql.SCD2
		}
		m.MissingKeys = cmp.Or(r.MissingKeys, m.MissingKeys)
		m.Shaping = cmp.Or(r.Shaping, m.Shaping)
		m.LoadedAtColumn = cmp.Or(r.LoadedAtColumn, m.LoadedAtColumn)
		m.Conventions.DateOrder = cmp.Or(r.Conventions.DateOrder, m.Conventions.DateOrder)
		m.Conventions.Decimal = cmp.Or(r.Conventions.Decimal, m.Conventions.Decimal)
		m.Conventions.Twins = cmp.Or(r.Conventions.Twins, m.Conventions.Twins)
		m.Conventions.Durations = cmp.Or(r.Conventions.Durations, m.Conventions.Durations)
		if r.Writer != "" && r.Position != "" {
			positions := map[string]string{}
			maps.Copy(positions, m.Positions)
			positions[r.Writer] = r.Position
			m.Positions = positions
		}
	}
	return m
}

// DefaultLoadedAtColumn holds the time of the load unless the user names another column.
const DefaultLoadedAtColumn = "_loaded_at"

// LoadedAtColumn returns the name of the table's column for the time of the load, or "".
func (s State) LoadedAtColumn() string {
	if i := s.Schema.Index(cmp.Or(s.Checkpoint.LoadedAtColumn, DefaultLoadedAtColumn)); i >= 0 && IsInstant(s.Schema[i].Type) {
		return s.Schema[i].Name
	}
	return ""
}

// IsInstant reports whether a type can hold the time of a load.
func IsInstant(t schema.Type) bool { return t.Kind == schema.Timestamptz || t.Kind == schema.Timestamp }
