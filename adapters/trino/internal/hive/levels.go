package hive

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/zeebo/xxh3"

	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/dialect"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// level is one level of partition folders, "Name=value". Its JSON, in the comment of its partition
// column, is a stored format.
type level struct {
	Name string `json:"name"`
	// Source is the column that gives the value, or empty for the time of the load.
	Source    string              `json:"source,omitempty"`
	Component partition.Component `json:"component,omitempty"`
	// Transform is Bucket or Truncate, if any.
	Transform partition.Transform `json:"transform,omitempty"`
	N         int                 `json:"n,omitempty"`

	// column is the partition column, and empty if the folder is not registered. A real one is the
	// user's own, and has its value from the folder alone.
	column string
	real   bool
}

var components = []partition.Component{partition.YearComponent, partition.MonthComponent, partition.DayComponent, partition.HourComponent}

var layouts = map[partition.Component]string{
	partition.YearComponent: "2006", partition.MonthComponent: "01", partition.DayComponent: "02",
	partition.HourComponent: "15", partition.MinuteComponent: "04", partition.SecondComponent: "05",
}

// levelsFor returns the folders that a change asks for.
func levelsFor(change driver.Change) []level {
	var levels []level
	for _, folder := range change.Folders {
		l := level{Name: string(folder.Component), Source: folder.Column, Component: folder.Component}
		if l.Name == "" {
			l.Name = folder.Column
		}
		levels = append(levels, l)
	}
	if len(levels) > 0 {
		return levels
	}
	for _, field := range change.Partitioning {
		switch field.Transform {
		case partition.Identity:
			levels = append(levels, level{Name: field.Column, Source: field.Column})
		case partition.Bucket, partition.Truncate:
			levels = append(levels, level{Name: field.Column + "_" + string(field.Transform), Source: field.Column, Transform: field.Transform, N: field.N})
		default:
			for _, component := range components[:slices.Index(components, partition.Component(field.Transform))+1] {
				levels = append(levels, level{Name: string(component), Source: field.Column, Component: component})
			}
		}
	}
	return levels
}

// levelsOf returns the folders of a table's partition columns.
func levelsOf(table dialect.Definition, folders partition.Folders, declared schema.Schema) []level {
	var levels []level
	for _, name := range table.Properties.Texts("partitioned_by") {
		c, _ := table.Column(name)
		l := level{Name: name, column: name}
		at := slices.IndexFunc(folders, func(f partition.Folder) bool { return string(f.Component) == name })
		switch {
		case c.IsFolder() && json.Unmarshal([]byte(strings.TrimPrefix(c.Comment, dialect.FolderComment)), &l) == nil:
		case at >= 0 && declared.Index(name) < 0:
			l.Source, l.Component = folders[at].Column, folders[at].Component
		default:
			l.Source, l.real = name, true
		}
		levels = append(levels, l)
	}
	return levels
}

// folderColumns gives the levels of a new table their partition columns. A field is never one
// itself, as Hive would turn its empty strings into null.
func folderColumns(levels []level, fields schema.Schema) []dialect.Column {
	taken := slices.Clone(fields)
	columns := make([]dialect.Column, len(levels))
	for i := range levels {
		l := &levels[i]
		l.real, l.column = false, segment(dialect.Fold(l.Name))
		for taken.Index(l.column) >= 0 {
			l.column += "_partition"
		}
		described, _ := json.Marshal(l) // it has nothing that could fail
		columns[i] = dialect.Column{Field: schema.Field{Name: l.column, Type: schema.Type{Kind: schema.String}}, Comment: dialect.FolderComment + string(described)}
		taken = append(taken, columns[i].Field)
	}
	return columns
}

// paths returns a datafile.Config.Partition whose one value is each row's folder.
func paths(levels []level, columns schema.Schema, loadedAt time.Time) func(arrow.RecordBatch) ([]arrow.Array, error) {
	if len(levels) == 0 {
		return nil
	}
	return func(record arrow.RecordBatch) ([]arrow.Array, error) {
		spellers := make([]speller, len(levels))
		for i, l := range levels {
			var err error
			if spellers[i], err = l.speller(record, columns, loadedAt); err != nil {
				return nil, err
			}
		}
		builder := array.NewBinaryBuilder(memory.DefaultAllocator, arrow.BinaryTypes.Binary)
		var path []byte
		for row := range int(record.NumRows()) {
			path = path[:0]
			for i, l := range levels {
				path = append(spellers[i](l.appendName(path), row), '/')
			}
			builder.Append(path)
		}
		return []arrow.Array{builder.NewArray()}, nil
	}
}

func (l level) appendName(dst []byte) []byte {
	name := l.Name
	if l.column == "" && strings.ContainsAny(name[:1], "_.") { // Trino would not look inside
		dst, name = fmt.Appendf(dst, "%%%02X", name[0]), name[1:]
	}
	return append(appendEscaped(dst, name, false), '=')
}

// speller appends a row's value for one level, escaped.
type speller func(dst []byte, row int) []byte

func (l level) speller(record arrow.RecordBatch, columns schema.Schema, loadedAt time.Time) (speller, error) {
	if l.Source == "" {
		return func(dst []byte, _ int) []byte { return loadedAt.AppendFormat(dst, layouts[l.Component]) }, nil
	}
	at := columns.Index(l.Source)
	if at < 0 {
		return nil, errs.Config("there is no column %s to partition by", errs.Quote(l.Source))
	}
	column := record.Column(at)
	value, err := l.values(column)
	return func(dst []byte, row int) []byte {
		if column.IsNull(row) {
			return append(dst, dialect.HiveNull...)
		}
		return value(dst, row)
	}, err
}

func (l level) values(column arrow.Array) (_ speller, err error) {
	if layout := layouts[l.Component]; layout != "" {
		switch c := column.(type) {
		case *array.Date32:
			return func(dst []byte, row int) []byte { return c.Value(row).ToTime().AppendFormat(dst, layout) }, nil
		case *array.Timestamp:
			return func(dst []byte, row int) []byte {
				return c.Value(row).ToTime(arrow.Microsecond).AppendFormat(dst, layout)
			}, nil
		case *array.String:
			return l.datesInText(c, layout)
		}
		return nil, errs.Config("column %s is no date or timestamp, so it has no %s", errs.Quote(l.Source), l.Component)
	}
	switch {
	case l.real:
		err = dialect.CheckHivePartition(l.Source, column)
	case l.Transform != "":
		column, err = partition.Field{Transform: l.Transform, N: l.N}.Apply(column)
	}
	var text []byte
	return func(dst []byte, row int) []byte {
		if text = dialect.AppendText(text[:0], column, row); len(text) == 0 {
			return append(dst, emptyValue...)
		}
		return appendEscaped(dst, string(text), l.real)
	}, err
}

// datesInText is for a Date field in a table of LakeQL's, which stores it as text.
func (l level) datesInText(column *array.String, layout string) (speller, error) {
	dates := make([]time.Time, column.Len())
	for row := range dates {
		if column.IsNull(row) {
			continue
		}
		text := column.Value(row)
		date, err := time.Parse(time.DateOnly, text)
		if err != nil {
			date, err = time.Parse(time.RFC3339, text)
		}
		if err != nil {
			return nil, errs.Validation("column %s: %s is not a date such as 2026-08-29, so it has no %s to partition by", errs.Quote(l.Source), errs.Quote(text), l.Component)
		}
		dates[row] = date.UTC()
	}
	return func(dst []byte, row int) []byte { return dates[row].AppendFormat(dst, layout) }, nil
}

// Only a real partition column gets its value from the folder. So elsewhere the empty string, which
// Hive takes for null, can have a name, and a value that no file system would take can be cut.
const (
	emptyValue   = "__EMPTY__"
	longestValue = 100
)

// appendEscaped escapes text as Hive does. Unless it must be exact, a hash stands for the end of a
// long text, and the characters that break metastores are escaped twice, so that they never get there.
func appendEscaped(dst []byte, text string, exact bool) []byte {
	start := len(dst)
	for _, r := range text {
		switch {
		case !exact && len(dst)-start >= longestValue:
			return fmt.Appendf(dst, "~%016x", xxh3.HashString(text))
		case !exact && (r == 0 || r > 0xffff):
			for _, b := range []byte(string(r)) {
				dst = fmt.Appendf(dst, "%%25%02X", b)
			}
		case r < ' ' || r == 0x7f || strings.ContainsRune(`"#%'*/:=?\{[]^`, r):
			dst = fmt.Appendf(dst, "%%%02X", r)
		default:
			dst = append(dst, string(r)...)
		}
	}
	return dst
}

var unusual = regexp.MustCompile(`[^a-z0-9_]`)

// segment turns a name into one that any path or metastore takes, and that no other name gets.
func segment(name string) string {
	plain := unusual.ReplaceAllString(name, "_")
	if plain == name && len(name) <= longestValue {
		return name
	}
	return fmt.Sprintf("%.*s_%08x", longestValue, plain, uint32(xxh3.HashString(name)))
}
