package files

import (
	"path"
	"regexp"
	"slices"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/base/fold"
)

// describing matches the names of files that exports put beside their data.
var describing = regexp.MustCompile(`(?i)manifest|metadata|schema|summary|checksum|readme|datapackage`)

// relative is a file's columns, or the table's.
type relative struct {
	name    string
	columns map[string]bool
	// lines means JSON Lines, whose records may have any keys. Unproven means a header that may be a row.
	lines, unproven, describes bool
}

func relativeOf(name string, columns []string) relative {
	r := relative{name: name, columns: map[string]bool{}}
	for _, column := range columns {
		r.columns[fold.Name(column)] = true
	}
	return r
}

func (a relative) shared(b relative) (count int) {
	for name := range a.columns {
		if b.columns[name] {
			count++
		}
	}
	return count
}

// akin reports whether two have enough in common to be parts of one table.
func (a relative) akin(b relative) bool {
	shared, least, most := a.shared(b), min(len(a.columns), len(b.columns)), max(len(a.columns), len(b.columns))
	switch {
	case a.describes != b.describes:
		return 2*shared > most
	case a.unproven && b.unproven && least == most: // as the first rows of two parts are
		return shared == most
	case a.lines && b.lines:
		return shared > 0
	}
	return 2*shared > least
}

// checkKin refuses a file that came with others, or from a folder, and has a few names in common with
// them by chance: a manifest, or a part with no header. One that has none is the engine's to refuse.
func (r *reader) checkKin() error {
	if len(r.entries) == 0 || len(r.entries) == 1 && !r.entries[0].listed() {
		return nil
	}
	all := r.relatives()
	if len(all) < 2 {
		return nil
	}
	reached, rest := []relative{all[0]}, all[1:]
	for i := 0; i < len(reached) && len(rest) > 0; i++ {
		rest = slices.DeleteFunc(rest, func(other relative) bool {
			akin := reached[i].akin(other)
			if akin {
				reached = append(reached, other)
			}
			return akin
		})
	}
	for _, stranger := range rest {
		if shared := stranger.shared(all[0]); shared > 0 {
			return errs.Hint(errs.Validation("%s shares only %d of its %d columns with %s", stranger.name, shared, len(stranger.columns), all[0].name),
				"If it is not data, leave it out, as with a pattern such as 'FOLDER/*.csv'. If its first line is a row, use Options.NoHeader. "+
					"If it belongs in the table, load it alone first, by its name.")
		}
	}
	return nil
}

// relatives returns each list of columns that there is, with the likeliest to be the data's first.
func (r *reader) relatives() (all []relative) {
	for _, w := range r.absent.inOrder() {
		file := relativeOf(w.File, w.Columns)
		_, file.unproven = r.absent.unproven.Load(w.File)
		file.lines = isLines(w.File)
		file.describes = describing.MatchString(path.Base(w.File))
		all = append(all, file)
	}
	slices.SortStableFunc(all, func(a, b relative) int { return b.weight() - a.weight() })
	if r.options.Table == "" || len(all) == 0 {
		return all
	}
	table := relativeOf("table "+r.options.Table, r.options.Known.Names())
	table.lines, table.unproven = true, true
	isKnown := func(file relative) bool {
		return file.shared(table) == len(file.columns) && (!file.describes || 2*len(file.columns) > len(table.columns))
	}
	if !slices.ContainsFunc(all, func(file relative) bool { return file.shared(table) > 0 }) {
		return all
	}
	return append([]relative{table}, slices.DeleteFunc(all, isKnown)...)
}

func isLines(name string) bool {
	return slices.Contains([]string{"jsonl", "ndjson", "log"}, extension(name))
}

func (a relative) weight() int {
	if a.describes {
		return 0
	}
	return len(a.columns)
}
