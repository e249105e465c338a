// Package partition says how a table's rows are grouped into partitions, and computes the values
// that name each group. It does no I/O.
package partition

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lakeqlgo/lakeql-go/schema"
)

// Transform turns a column's value into a partition value, as the Iceberg specification defines it.
type Transform string

// The transforms. Those of time work in UTC.
const (
	Identity Transform = "identity"
	Year     Transform = "year"
	Month    Transform = "month"
	Day      Transform = "day"
	Hour     Transform = "hour"
	Bucket   Transform = "bucket"
	Truncate Transform = "truncate"
)

// Field is one level of partitioning.
type Field struct {
	Column    string
	Transform Transform
	// N is the number of buckets, or the width to truncate to.
	N int
}

// Spec is a table's partitioning. An empty one means none.
type Spec []Field

var bareName = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)

// String spells the field as Trino does.
func (f Field) String() string {
	name := f.Column
	if !bareName.MatchString(name) {
		name = `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
	}
	switch f.Transform {
	case Identity:
		return name
	case Bucket, Truncate:
		return fmt.Sprintf("%s(%s, %d)", f.Transform, name, f.N)
	}
	return fmt.Sprintf("%s(%s)", f.Transform, name)
}

// MarshalText implements [encoding.TextMarshaler].
func (f Field) MarshalText() ([]byte, error) { return []byte(f.String()), nil }

// String spells the spec as Load.PartitionBy takes it.
func (s Spec) String() string {
	fields := make([]string, len(s))
	for i, f := range s {
		fields[i] = f.String()
	}
	return strings.Join(fields, ", ")
}

// Equal reports whether both specs have the same fields in the same order.
func (s Spec) Equal(other Spec) bool {
	return slices.EqualFunc(s, other, func(a, b Field) bool {
		return schema.SameName(a.Column, b.Column) && a.Transform == b.Transform && a.N == b.N
	})
}
