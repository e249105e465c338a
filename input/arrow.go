package input

import (
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/internal/input/records"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// Arrow returns the rows of a record reader, which one load can read. The caller still releases it.
//
// Each column gets the narrowest type that holds all values of its Arrow type: uint32 becomes long,
// uint64 decimal(20,0), and a dictionary the type of its values. Where the table has another type,
// values are converted if that changes nothing about them, and are bad rows otherwise.
func Arrow(reader array.RecordReader) lakeql.Input { return rows.InputOf(records.Source(reader)) }
