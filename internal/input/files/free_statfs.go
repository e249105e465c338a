//go:build linux || darwin

package files

import (
	"os"

	"golang.org/x/sys/unix"
)

func freeTempBytes() int64 {
	var stat unix.Statfs_t
	if unix.Statfs(os.TempDir(), &stat) != nil {
		return 0
	}
	return int64(stat.Bavail * uint64(stat.Bsize))
}
