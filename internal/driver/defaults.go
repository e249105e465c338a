package driver

import "github.com/apache/arrow-go/v18/arrow"

// Defaulter is a Table that leaves it to its writers to fill the columns that an input lacks.
type Defaulter interface {
	// Defaults returns an array of one value for each column that has a default, by the column's name.
	Defaults() map[string]arrow.Array
}
