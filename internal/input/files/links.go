package files

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
)

// links resolves symbolic links, and remembers the real path of each folder.
type links map[string]string

// resolve returns a canonical location without links, as far as it exists.
func (l links) resolve(at string) string {
	folder := path.Dir(at)
	if !objstore.IsLocal(at) || folder == at || folder == "." {
		return at
	}
	if l[folder] == "" {
		l[folder] = l.resolve(folder)
	}
	at = path.Join(l[folder], path.Base(at))
	if !isLink(at) {
		return at
	}
	real, err := filepath.EvalSymlinks(at)
	if err != nil {
		return at
	}
	return filepath.ToSlash(real)
}

func isLink(at string) bool {
	stat, err := os.Lstat(at)
	return err == nil && stat.Mode()&fs.ModeSymlink != 0
}

// inode is what the hard links of a file have in common. It is zero for a file that has none.
type inode struct{ device, number uint64 }

// distinct returns each real file once, where it first comes, under the most telling of its names.
func distinct(entries []entry) (kept []entry, err error) {
	byLocation, byInode := map[string]int{}, map[inode]int{}
	for _, e := range entries {
		i, seen := byLocation[e.Location]
		if !seen && e.inode != (inode{}) {
			// Tools that save space make hard links of equal files, whose folders still give them different rows.
			i, seen = byInode[e.inode]
			seen = seen && slices.Equal(kept[i].constants, e.constants)
		}
		if !seen {
			byLocation[e.Location], byInode[e.inode] = len(kept), len(kept)
			kept = append(kept, e)
			continue
		}
		kept[i], err = merge(kept[i], e)
		if err != nil {
			return nil, err
		}
	}
	return kept, nil
}

// merge makes one entry of two for the same file.
func merge(first, second entry) (entry, error) {
	best, other := first, second
	if more := len(second.constants) - len(first.constants); more > 0 || more == 0 && first.linked && !second.linked {
		best, other = second, first
	}
	if slices.ContainsFunc(other.constants, func(c constant) bool { return !slices.Contains(best.constants, c) }) {
		return entry{}, errs.Hint(errs.Validation("%s and %s are one file, and their folders give it different values", first.name, second.name),
			"If both are meant, replace the link with a copy. If not, leave one out with a pattern.")
	}
	best.from, best.doubtful, best.inFolder = first.from, first.doubtful && second.doubtful, first.inFolder && second.inFolder
	best.aliases = first.aliases
	if other.Location != best.Location {
		best.aliases = append(best.aliases, other.Location)
	}
	return best, nil
}
