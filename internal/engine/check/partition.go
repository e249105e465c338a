package check

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// RefuseOverflows reports the values of the named column for which spec has no partition.
func RefuseOverflows(spec partition.Spec, name string, column arrow.Array, report func(row int, reason string)) {
	for _, field := range spec {
		if !schema.SameName(field.Column, name) {
			continue
		}
		for _, row := range field.Overflows(column) {
			report(row, fmt.Sprintf("its partition value, %s, is out of range", field))
		}
	}
}
