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

// extendLedger adds a segment for a commit's files, and folds into it the last segments as long as
// they are no larger. A ledger of n lines is then some log n files, and a line is copied as often.
func (j *Journal) extendLedger(ctx context.Context, commit Commit, out object.Batch) error {
	var lines []line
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
	name, err := writeLines(j, "ledger", lines, out)
	j.head.Ledger = slices.Concat(segments, []segment{{name, len(lines)}})
	return err
}
