package object

import (
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/google/uuid"
	"github.com/zeebo/xxh3"
)

// Mark is twelve hex digits in a file's name that show whose the file is. It is a stored format.
type Mark string

// MarkOf returns the mark of the owner that these words identify.
func MarkOf(words ...string) Mark {
	return Mark(fmt.Sprintf("%012x", xxh3.HashString(strings.Join(words, "\x00"))>>16))
}

// TableMark returns the mark of the table with this UUID.
func TableMark(table uuid.UUID) Mark { return MarkOf(table.String()) }

// NewName returns a random UUID that ends in the mark. Engines expect a UUID in some files' names.
func (m Mark) NewName() string {
	name := uuid.NewString()
	return name[:len(name)-len(m)] + string(m)
}

// endings are all that lakeql puts after a mark. With any other, a file is someone's copy or export.
// A local file ends in .partial until it is whole.
var endings = regexp.MustCompile(`^(\.parquet|(-m0)?\.avro|((\.gz)?\.metadata)?\.json|\.[0-9a-f]{16}\.jsonl)(\.partial)?$`)

// On reports whether the file at this location has the mark.
func (m Mark) On(location string) bool {
	_, ending, found := strings.Cut(path.Base(location), "-"+string(m))
	return found && endings.MatchString(ending)
}
