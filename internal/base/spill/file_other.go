//go:build !windows

package spill

import "os"

func unnamed(file *os.File) (*os.File, error) {
	if err := os.Remove(file.Name()); err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}
