package journal

import (
	"context"
	"slices"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/object"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
)

// segment is one file of the ledger. It and line are stored formats.
type segment struct {
	File  string `json:"file"`
	Lines int    `json:"lines"`
}

type line struct {
	rows.File
	Number int64 `json:"snapshot_sequence"`
}

// Ledger returns the newest entry for each file that a load put into the table.
func (j *Journal) Ledger(ctx context.Context) (map[string]rows.File, error) {
	ledger := map[string]rows.File{}
	for _, s := range j.head.Ledger {
		lines, err := readLines[line](ctx, j, s.File)
		if err != nil {
			return nil, err
		}
		for _, l := range lines {
			if !j.head.Gaps.has(l.Number) {
				ledger[l.Location] = l.File
			}
		}
	}
	return ledger, nil
}

// touchedLines repeats the last lines of some files with their new versions. They keep their numbers, so
// that they count just as long.
func (j *Journal) touchedLines(ctx context.Context, files []rows.File) (touched []line, err error) {
	if len(files) == 0 {
		return nil, nil
	}
	last := map[string]line{}
	for _, s := range j.head.Ledger {
		lines, err := readLines[line](ctx, j, s.File)
		if err != nil {
			return nil, err
		}
		for _, l := range lines {
			last[l.Location] = l
		}
	}
	for _, file := range files {
		if l, ok := last[file.Location]; ok && l.Digest == file.Digest && !j.head.Gaps.has(l.Number) {
			l.Size, l.Version = file.Size, file.Version
			touched = append(touched, l)
		}
	}
	return touched, nil
}

// extendLedger adds a segment for a commit's files, and folds into it the last segments as long as
// they are no larger. A ledger of n lines is then some log n files, and a line is copied as often.
func (j *Journal) extendLedger(ctx context.Context, commit Commit, out object.Batch) error {
	lines, err := j.touchedLines(ctx, commit.Touched)
	if err != nil {
		return err
	}
	for _, commitRecord := range commit.CommitRecords {
		for _, file := range commitRecord.Files {
			lines = append(lines, line{file, commit.Number})
		}
	}
	if len(lines) == 0 {
		return nil
	}
	segments := j.head.Ledger
	for len(segments) > 0 && segments[len(segments)-1].Lines < 2*len(lines) {
		earlier, err := readLines[line](ctx, j, segments[len(segments)-1].File)
		if err != nil {
			return err
		}
		lines, segments = slices.Concat(earlier, lines), segments[:len(segments)-1]
	}
	lines = withoutRepeats(lines)
	name, err := writeLines(j, "ledger", lines, out)
	j.head.Ledger = slices.Concat(segments, []segment{{name, len(lines)}})
	return err
}

// withoutRepeats keeps the last of the lines that one load has for a file, so that touching does not grow the ledger.
func withoutRepeats(lines []line) (kept []line) {
	type key struct {
		location string
		number   int64
	}
	seen := map[key]bool{}
	for _, l := range slices.Backward(lines) {
		if at := (key{l.Location, l.Number}); !seen[at] {
			kept, seen[at] = append(kept, l), true
		}
	}
	slices.Reverse(kept)
	return kept
}
