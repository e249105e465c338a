package engine

import (
	"slices"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/base/fold"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

const strangerHint = "If it is not data, leave it out, as with a pattern such as 'FOLDER/*.csv'. If its first line is a row, use Options.NoHeader."

// checkShared refuses a file that has nothing in common with the rest: a README, a manifest, or an
// API's error in place of its records. A stream's batch may have any keys, if they are kept.
func (r request) checkShared(reader rows.Reader, table driver.State) error {
	if r.Writer != "" && r.NewColumns != lakeql.Ignore {
		return nil
	}
	headings, complete := []rows.Heading{{File: "the input", Columns: reader.Columns().Names()}}, true
	if files, ok := reader.(rows.FileReader); ok {
		headings, complete = files.Headings()
	}
	columns, owner := r.kept(table), "table "+table.Name.String()
	if len(columns) == 0 {
		columns, owner = r.Columns, "the endpoint"
	}
	if len(columns) == 0 && complete {
		return checkConnected(headings)
	}
	positions := positionsOf(columns)
	for _, heading := range headings {
		shares := slices.ContainsFunc(heading.Columns, func(name string) bool {
			_, ok := positions[fold.Name(name)]
			return ok
		})
		if !shares && len(columns) > 0 {
			return errs.Hint(errs.Validation("%s shares no column with %s, which has %s", heading.File, owner, errs.Columns(columns.Names())), strangerHint)
		}
	}
	return nil
}

// checkConnected refuses files that fall into groups with no column in common.
func checkConnected(headings []rows.Heading) error {
	if len(headings) < 2 {
		return nil
	}
	holders := map[string][]int{}
	for i, heading := range headings {
		for _, name := range heading.Columns {
			holders[fold.Name(name)] = append(holders[fold.Name(name)], i)
		}
	}
	// The widest file is the likeliest to be data.
	widest := 0
	for i, heading := range headings {
		if len(heading.Columns) > len(headings[widest].Columns) {
			widest = i
		}
	}
	reached := make([]bool, len(headings))
	for queue := []int{widest}; len(queue) > 0; queue = queue[1:] {
		if reached[queue[0]] {
			continue
		}
		reached[queue[0]] = true
		for _, name := range headings[queue[0]].Columns {
			queue = append(queue, holders[fold.Name(name)]...)
			delete(holders, fold.Name(name))
		}
	}
	stranger := slices.Index(reached, false)
	if stranger < 0 {
		return nil
	}
	return errs.Hint(errs.Validation("%s shares no column with %s", headings[stranger].File, headings[widest].File), strangerHint)
}
