package engine

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/lakeqlgo/lakeql-go/internal/driver"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// claim is a load as far as it decides whether the load has happened already. It changes nothing.
//
// A load with Load.Once gets an id from what it is. An append's id leaves out the reading, so that the
// same records are found, and refused, in another one. Any other strategy is due again once another load
// has changed the table, and its later runs are numbered: ID, ID-2, ID-3. Since a number depends only on
// the runs before it, twins and retries come to the same id, and the commit lets one of them in.
type claim struct {
	// id is the user's. With once it is a prefix, and may be empty.
	id       string
	once     bool
	strategy lakeql.Strategy
	staged   bool
	// timed means that the load has a time of its own, which names the run as an id does.
	timed bool
	// digest is the commit record's. The id comes from source, which may also tell files by their names.
	digest, source string
	variant        driver.Variant
	// unshaped is the variant's selection without what the load's own options add to the input's.
	unshaped string
	// anyKey means that the user named no key.
	anyKey bool
	// records counts the input's records, good and bad, or returns -1 if it cannot.
	records func() (int64, error)
}

// resolve returns the id that the load runs under, and its commit record if tables[0] has it already.
func (c claim) resolve(ctx context.Context, tables []driver.Table) (id string, done *driver.CommitRecord, err error) {
	base := c.derivedID()
	if !c.once || isRunOf(c.id, base) { // a retry may pass the printed id and keep Load.Once
		return c.resolveNamed(ctx, tables[0])
	}
	earlier, runs, err := newestRun(ctx, tables[0], base)
	if err != nil {
		return base, nil, err
	}
	id = runID(base, runs+1)
	if earlier == nil {
		earlier, err = c.withoutVariant(ctx, tables[0], base)
	}
	if earlier == nil && err == nil {
		err = c.checkUnshaped(ctx, tables[0])
	}
	if earlier == nil || err != nil {
		return id, nil, err
	}
	repeats, err := c.repeats(ctx, tables, *earlier)
	if !repeats || err != nil {
		return id, nil, err
	}
	return earlier.ID, earlier, nil
}

func (c claim) resolveNamed(ctx context.Context, table driver.Table) (id string, done *driver.CommitRecord, err error) {
	earlier, err := table.Find(ctx, c.id)
	if earlier == nil || err != nil {
		return c.id, nil, err
	}
	return c.id, earlier, c.check(*earlier)
}

// check refuses an id that comes back with other rows.
func (c claim) check(earlier driver.CommitRecord) error {
	same, err := c.matches(earlier)
	if same || err != nil {
		return err
	}
	return errs.Hint(errs.Validation("load id %q was used for another input, strategy or way of reading it (%s)", earlier.ID, summary(earlier)),
		"Give this load its own Load.ID, or use Load.Once to derive one from the input.")
}

// sameLoad is check for a load that has been read.
func sameLoad(earlier, commitRecord driver.CommitRecord) error {
	c := claim{strategy: commitRecord.Strategy, digest: commitRecord.Digest, anyKey: true, records: func() (int64, error) { return -1, nil }}
	if commitRecord.Variant == nil {
		earlier.Variant = nil
	} else {
		c.variant, c.anyKey = *commitRecord.Variant, false
	}
	return c.check(earlier)
}

// repeats reports whether a load with Load.Once is to be skipped for an earlier one of the same bytes.
func (c claim) repeats(ctx context.Context, tables []driver.Table, earlier driver.CommitRecord) (bool, error) {
	same, err := c.matches(earlier)
	if err != nil {
		return false, err
	}
	unknown := earlier.Variant == nil
	switch {
	case c.strategy == lakeql.Append && !same && (!unknown || c.variant.Selection == ""):
		return false, appendedAlready(earlier)
	case !same || c.strategy == lakeql.Append || c.id != "" || c.timed:
		return same, nil
	case unknown && c.strategy != lakeql.FullLoadAppend && (!plain(c.variant) || c.variant.Key != keyHash(earlier.Key)):
		return false, nil // it may have had other options, and running it twice doubles nothing
	}
	return c.isLast(ctx, tables, earlier)
}

// checkUnshaped refuses to append records with a condition or a constant that an earlier load has appended without.
func (c claim) checkUnshaped(ctx context.Context, table driver.Table) error {
	if c.strategy != lakeql.Append || c.timed || c.unshaped == c.variant.Selection {
		return nil
	}
	c.variant.Selection = c.unshaped
	earlier, err := table.Find(ctx, c.derivedID())
	if earlier == nil {
		return err
	}
	return appendedAlready(*earlier)
}

func appendedAlready(earlier driver.CommitRecord) error {
	return errs.Hint(errs.Validation("load %q has appended these records already, read with other options (%s)", earlier.ID, summary(earlier)),
		"To keep its rows, use the options that it had. To replace them, undo it with `lakeql rollback` and load again; "+
			"where there is no rollback, delete them and give this load a Load.ID of its own.")
}

// matches reports whether earlier gave the rows that this load would. Of one that was stored without
// its variant, it says so unless the key or the number of rows shows otherwise.
func (c claim) matches(earlier driver.CommitRecord) (bool, error) {
	if earlier.Digest != c.digest {
		return false, nil
	}
	if v := earlier.Variant; v != nil {
		return v.Selection == c.variant.Selection && readsAs(c.variant, *v) && (c.anyKey || v.Key == c.variant.Key), nil
	}
	if !c.anyKey && c.variant.Key != "" && len(earlier.Key) > 0 && keyHash(earlier.Key) != c.variant.Key {
		return false, nil
	}
	records, err := c.records()
	if records < 0 || err != nil {
		return true, err
	}
	if strategies[c.strategy].keyed() || skips(c.variant) {
		return earlier.Rows <= records, nil
	}
	return earlier.Rows == records, nil
}

// isLast reports whether no other load has changed the table, or the pair, since earlier.
func (c claim) isLast(ctx context.Context, tables []driver.Table, earlier driver.CommitRecord) (bool, error) {
	last, err := tables[0].Last(ctx)
	if err != nil {
		return false, err
	}
	// Upkeep may delete old rows of T_all, which is no reason to add the load to it again.
	if len(tables) == 2 && (len(last) == 0 || c.alone(earlier.ID, last)) {
		if unfinished(tables, earlier) {
			return true, nil
		}
		last, err = tables[1].Last(ctx)
	}
	return c.alone(earlier.ID, last), err
}

// alone reports whether a commit of these loads holds id, and no other unless it is one part of several.
func (c claim) alone(id string, commit []string) bool {
	return slices.Contains(commit, id) && (len(commit) == 1 || c.staged)
}

// unfinished reports whether T_all has a load that T_latest is still to get.
func unfinished(tables []driver.Table, inAll driver.CommitRecord) bool {
	return len(tables) == 2 && tables[1].State().Checkpoint.Sequence < inAll.Sequence
}

// derivedID returns the id of the first run. With the default options it depends on the source alone.
func (c claim) derivedID() string {
	v := c.variant
	parts := []string{v.Selection}
	if c.strategy != lakeql.Append {
		parts = append(parts, v.Reading, v.Key, hashOf(v.Lenient...))
	}
	if hashOf(parts...) == "" {
		return onceID(c.id, c.source)
	}
	return onceID(c.id, digestOf(append(parts, c.source)...))
}

// withoutVariant finds the load under the id that it had before commit records held a variant.
func (c claim) withoutVariant(ctx context.Context, table driver.Table, tried string) (*driver.CommitRecord, error) {
	id := onceID(c.id, c.source)
	if id == tried {
		return nil, nil
	}
	earlier, err := table.Find(ctx, id)
	if earlier == nil || earlier.Variant != nil {
		return nil, err
	}
	return earlier, nil
}

// onceID derives an id from a digest. Of a prefix that was derived so already, it returns the first run.
func onceID(prefix, digest string) string {
	suffix := "-" + strings.TrimPrefix(digest, digestVersion)
	if before, _, ok := strings.Cut(prefix, suffix); ok && isRunOf(prefix, before+suffix) {
		return before + suffix
	}
	return cmp.Or(prefix, "once") + suffix
}

func runID(base string, run int) string {
	if run == 1 {
		return base
	}
	return base + "-" + strconv.Itoa(run)
}

func isRunOf(id, base string) bool {
	run, err := strconv.Atoi(strings.TrimPrefix(id, base+"-"))
	return id == base || err == nil && id == runID(base, run)
}

// newestRun returns the last run of base that the table has, and its number. The runs have no gaps, as
// a rollback takes the newest first, so it doubles its step until one is missing and then halves it.
func newestRun(ctx context.Context, table driver.Table, base string) (newest *driver.CommitRecord, run int, err error) {
	for missing := 0; missing != run+1; {
		probe := max(2*run, 1)
		if missing > 0 {
			probe = (run + missing) / 2
		}
		found, err := table.Find(ctx, runID(base, probe))
		if err != nil {
			return nil, 0, err
		}
		if found == nil {
			missing = probe
			continue
		}
		newest, run = found, probe
	}
	return newest, run, nil
}

func summary(r driver.CommitRecord) string {
	return string(r.Strategy) + " of " + errs.Rows(r.Rows) + ", at " + r.LoadedAt.UTC().Format("2006-01-02 15:04:05 UTC")
}
