package partition

import (
	"slices"

	"github.com/lakeqlgo/lakeql-go/schema"
)

// Component is a part of a date or time, in UTC.
type Component string

// The components, from the coarsest to the finest.
const (
	YearComponent   Component = "year"
	MonthComponent  Component = "month"
	DayComponent    Component = "day"
	HourComponent   Component = "hour"
	MinuteComponent Component = "minute"
	SecondComponent Component = "second"
)

// Folder is one level of LakeQL's folder layout: "column=value", or "month=08" with a Component.
type Folder struct {
	// Column is empty for the time of the load.
	Column    string
	Component Component
}

// Folders is partitioning as endpoint.json states it.
type Folders []Folder

// Spec returns the same partitioning for a table that has no folders: the components of one column
// become its finest transform. loadedAt names the column that holds the time of the load.
func (fs Folders) Spec(loadedAt string) Spec {
	byFineness := []Transform{Year, Month, Day, Hour}
	var spec Spec
	for _, folder := range fs {
		field := Field{Column: folder.Column, Transform: Transform(folder.Component)}
		if field.Column == "" {
			field.Column = loadedAt
		}
		switch folder.Component {
		case "":
			field.Transform = Identity
		case MinuteComponent, SecondComponent:
			field.Transform = Hour
		}
		earlier := slices.IndexFunc(spec, func(f Field) bool {
			return schema.SameName(f.Column, field.Column) && (f.Transform == Identity) == (field.Transform == Identity)
		})
		if earlier < 0 {
			spec = append(spec, field)
		} else if slices.Index(byFineness, field.Transform) > slices.Index(byFineness, spec[earlier].Transform) {
			spec[earlier] = field
		}
	}
	return spec
}
