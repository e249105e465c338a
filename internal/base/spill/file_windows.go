package spill

import (
	"os"

	"golang.org/x/sys/windows"
)

// unnamed opens the file again so that Windows, which cannot remove an open file, does so as it is closed.
func unnamed(file *os.File) (*os.File, error) {
	if err := file.Close(); err != nil {
		return nil, err
	}
	return os.OpenFile(file.Name(), os.O_RDWR|windows.O_FILE_FLAG_DELETE_ON_CLOSE, 0)
}
