// Package spill keeps on disk what does not fit in memory.
package spill

import "os"

// Create returns a temporary file that goes with the process, however that ends. It has no name to
// open it by.
func Create() (*os.File, error) {
	file, err := os.CreateTemp("", "lakeql-")
	if err != nil {
		return nil, err
	}
	return unnamed(file)
}
