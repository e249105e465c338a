package load

import (
	"cmp"
	"time"

	"github.com/lakeqlgo/lakeql-go/internal/errs"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Maintain checks the options, runs a source's upkeep, and settles what its failure means. The result
// that upkeep gets has its Cutoff.
func Maintain(options lakeql.Maintain, upkeep func(*lakeql.MaintainResult) error) (result lakeql.MaintainResult, err error) {
	negative := func(age *time.Duration) bool { return age != nil && *age < 0 }
	if options.KeepSnapshots < 0 || negative(options.KeepFor) || negative(options.MinAge) || options.DeleteOlderThan < 0 {
		return result, errs.Config("a count or an age for upkeep cannot be negative")
	}
	if options.DeleteOlderThan > 0 {
		result.Cutoff = time.Now().UTC().Add(-options.DeleteOlderThan).Truncate(time.Microsecond)
	}
	err = upkeep(&result)
	if err != nil && result.RowsDeleted > 0 && !options.DryRun {
		err = HalfDone("upkeep deleted "+rowCount(result.RowsDeleted)+", but did not finish", err)
	}
	return result, err
}

// Ages reports whether DeleteOlderThan applies to a table that was found under the given name. A
// pair's T_latest is the present state, however long ago it was loaded.
func Ages(given, found Name) bool { return found != given.As(Latest) }

// HalfDone returns the error of a command that has changed some rows, and that a repeat finishes.
func HalfDone(what string, cause error) error {
	return errs.Hint(errs.New(lakeql.ErrOutcomeUnknown, "%s: %w", what, cause), "Run the same command again to finish.")
}

// MinAge returns how old a thing must be for upkeep to take it as abandoned.
func MinAge(options lakeql.Maintain) time.Duration {
	if options.MinAge == nil {
		return 24 * time.Hour
	}
	return *options.MinAge
}

// NoteNoSnapshots tells of the options that mean nothing for a table without snapshots.
func NoteNoSnapshots(options lakeql.Maintain, result *lakeql.MaintainResult) {
	if options.KeepSnapshots > 0 || options.KeepFor != nil {
		result.Notices = append(result.Notices, "--keep-snapshots and --keep-for do nothing here, as only Iceberg tables have snapshots")
	}
}

// TimeColumn returns the column that tells a row's age: the named one, or else the time of the load.
func (s State) TimeColumn(name string) (schema.Field, error) {
	if name = cmp.Or(name, s.LoadedAtColumn()); name == "" {
		return schema.Field{}, errs.Hint(errs.Config("%s has no column with the time of the load", s.Name),
			"Name the column that says how old a row is with --time-column.")
	}
	i := s.Schema.Index(name)
	if i < 0 {
		return schema.Field{}, errs.Config("%s has no column %s", s.Name, errs.Quote(name))
	}
	column := s.Schema[i]
	if column.Type.Kind != schema.Date && !isInstant(column.Type) {
		return schema.Field{}, errs.Config("column %s of %s is a %s, and not a date or a timestamp", errs.Quote(column.Name), s.Name, column.Type)
	}
	return column, nil
}

// NoEngine refuses an engine on a source that has none.
func NoEngine(engine lakeql.Engine) error {
	if engine == "" {
		return nil
	}
	return errs.Hint(errs.Unsupported("--engine %s needs a Trino source", engine), "Pick one with --source, or leave --engine out.")
}
