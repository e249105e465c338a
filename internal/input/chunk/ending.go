package chunk

import (
	"bytes"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
)

const (
	// tailSize is how many of a text's last bytes are kept.
	tailSize = 2 * len(rows.BrokenOff)
	// leastPiped is the smallest buffer that programs flush. A shorter text was written in one go.
	leastPiped = 4 << 10
)

// ending follows a text, to tell whether its writer got to the end.
type ending struct {
	size        int64
	tail        []byte
	needLineEnd bool
}

func (e *ending) add(data []byte) {
	e.size += int64(len(data))
	e.tail = append(e.tail, data[max(len(data)-tailSize, 0):]...)
	e.tail = e.tail[:copy(e.tail, e.tail[max(len(e.tail)-tailSize, 0):])]
}

// check is for the end of the text.
func (e *ending) check(file string) error {
	lastLine := bytes.TrimRight(e.tail, "\r\n")
	if bytes.HasSuffix(lastLine, []byte(rows.BrokenOff[1:])) {
		return errs.Hint(errs.Validation("%s: the lakeql command that wrote it failed, and its output broke off", file),
			"Run that command again, and load its whole output.")
	}
	if e.needLineEnd && e.size >= leastPiped && len(lastLine) == len(e.tail) {
		return errs.Hint(errs.Validation("%s: its last line has no line end, so the program that wrote to the pipe may have died", file),
			"Use a reader that waits for the program, which commits only if it succeeds, or end the last line.")
	}
	return nil
}

// RequireLineEnd refuses the text, now or once it ends, if it is long and stops within a line.
func (t *Text) RequireLineEnd() error {
	t.ending.needLineEnd = true
	if !t.ended {
		return nil
	}
	return t.ending.check(t.File)
}
