package engine

import (
	"cmp"
	"slices"

	"github.com/lakeqlgo/lakeql-go/internal/driver"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/engine/check"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// loadedAtColumn returns the name of the column that gets the time of this load, or "" for none.
func (r request) loadedAtColumn(table driver.State, input schema.Schema) (string, error) {
	own := table.LoadedAtColumn()
	if own != "" && r.LoadedAtColumn != "" && !schema.SameName(own, r.LoadedAtColumn) {
		return "", errs.Hint(errs.Config("%s has the time of its loads in column %q, not %q", table.Name, own, r.LoadedAtColumn),
			"Leave Load.LoadedAtColumn out, or rename the column with `lakeql alter`.")
	}
	name := cmp.Or(own, r.LoadedAtColumn, driver.DefaultLoadedAtColumn)
	inInput := input.Index(name) >= 0
	byWriteTime := r.foldersByWriteTime() ||
		!inInput && slices.ContainsFunc(r.PartitionBy, func(f partition.Field) bool { return schema.SameName(f.Column, name) })
	asked := r.LoadedAt || (r.paired() || byWriteTime) && len(r.kept(table)) == 0
	// In a copy of another table that no load has stamped yet, the column is the input's own.
	inherited := own != "" && (table.Checkpoint.LoadedAtColumn != "" || !inInput)
	if !asked && !inherited {
		return "", nil
	}
	if inInput && r.NewColumns != lakeql.Ignore {
		return "", errs.Hint(errs.Validation("the input has column %q, which is for the time of the load", name),
			"Use Load.NewColumns ignore to leave the input's values out, or Load.LoadedAtColumn to give a new table another name for it.")
	}
	return name, nil
}

func (r request) foldersByWriteTime() bool {
	return slices.ContainsFunc(r.Folders, func(f partition.Folder) bool { return f.Column == "" })
}

// writeTime is the column that LakeQL adds and fills, undeclared, where the folders go by the time of the load.
const writeTime = "load_timestamp"

// writeTimeColumns returns the columns that a new table needs beyond an endpoint's, for LakeQL to read it.
func (r request) writeTimeColumns(table driver.State) schema.Schema {
	if !table.LakeQLLayout || !r.autoFills || !r.foldersByWriteTime() {
		return nil
	}
	number := schema.Type{Kind: schema.Long}
	return schema.Schema{
		{Name: writeTime, Type: schema.Type{Kind: schema.Timestamptz}}, {Name: writeTime + "_year", Type: number}, {Name: writeTime + "_month", Type: number},
	}
}

// generated returns the positions of the columns that the load fills itself.
func (r request) generated(columns, input schema.Schema, loadedAt string) (map[int]check.Generated, error) {
	generated := map[int]check.Generated{}
	if loadedAt != "" {
		i := columns.Index(loadedAt)
		if !driver.IsInstant(columns[i].Type) {
			return nil, errs.Hint(errs.Config("column %q is a %s, and cannot hold the time of the load", loadedAt, columns[i].Type),
				"Name another with Load.LoadedAtColumn.")
		}
		generated[i] = check.Instant
	}
	if !r.autoFills {
		return generated, nil
	}
	parts := map[string]check.Generated{"": check.Instant, "_year": check.Year, "_month": check.Month}
	// Nobody asked for these, so they give way to an input that has the time itself.
	if r.foldersByWriteTime() && input.Index(writeTime) < 0 {
		for suffix, generate := range parts {
			if i := columns.Index(writeTime + suffix); i >= 0 && generate.Fits(columns[i].Type) && input.Index(writeTime+suffix) < 0 {
				generated[i] = generate
			}
		}
	}
	for _, name := range r.AutoFill {
		for suffix, generate := range parts {
			i := columns.Index(name + suffix)
			switch {
			case i < 0:
			case !generate.Fits(columns[i].Type):
				return nil, errs.Config("autoFill cannot stamp column %q, a %s", columns[i].Name, columns[i].Type)
			case r.readOnly(name+suffix) && input.Index(name+suffix) >= 0:
				return nil, errs.Hint(errs.Validation("the input has column %q, which is read-only", columns[i].Name),
					"Take it out of the input: the load fills it.")
			case input.Index(name+suffix) >= 0 && r.NewColumns != lakeql.Ignore:
				return nil, errs.Hint(errs.Validation("the input has column %q, which autoFill fills with the time of the load", columns[i].Name),
					"To keep the input's values, take autoFill out of the endpoint. To leave them out, use Load.NewColumns ignore.")
			default:
				generated[i] = generate
			}
		}
	}
	return generated, nil
}

func (r request) readOnly(column string) bool {
	return slices.ContainsFunc(r.ReadOnlyFields, func(name string) bool { return schema.SameName(name, column) })
}
