package lakeql

// Capabilities is what a source can do, and what it cannot promise.
type Capabilities struct {
	// Type is "iceberg", "trino", "postgres", "mysql" or "fabric".
	Type string `json:"type"`
	// ReadOnly sources have no Paths.
	ReadOnly bool `json:"read_only"`
	// Paths has an entry for each write strategy, the default first.
	Paths []Path `json:"paths"`

	Query      bool `json:"query"`
	Views      bool `json:"views"`
	TimeTravel bool `json:"time_travel"`
	Rollback   bool `json:"rollback"`
}

// Path is what one write strategy of a source can do.
type Path struct {
	WriteStrategy WriteStrategy `json:"write_strategy"`
	Strategies    []Strategy    `json:"strategies"`
	// Atomic means that a reader sees a table's old rows or its new ones, and never a mix or a gap.
	Atomic bool `json:"atomic"`
	// AtomicPair means that both tables of a full_load_append change in one commit.
	AtomicPair bool `json:"atomic_pair"`
	// AtomicSchemaChange means that new columns appear together with their rows.
	AtomicSchemaChange bool `json:"atomic_schema_change"`
	// ConcurrentWriters means that the promises hold for writers that race, not just for one at a time.
	ConcurrentWriters bool `json:"concurrent_writers"`
	// Stage means that a load can be written now and published later.
	Stage bool `json:"stage"`
	// Limits names, in words, each window in which a promise does not hold.
	Limits []string `json:"limits"`
}

// Check is one finding of a source's Doctor.
type Check struct {
	Name string `json:"name"`
	OK   bool   `json:"ok"`
	// Detail says what was found, and Hint what to do if that is not OK.
	Detail string `json:"detail"`
	Hint   string `json:"hint,omitempty"`
}
