//go:build unix

package files

import (
	"io/fs"
	"syscall"
)

func inodeOf(stat fs.FileInfo) inode {
	system, ok := stat.Sys().(*syscall.Stat_t)
	if !ok || system.Nlink < 2 {
		return inode{}
	}
	return inode{uint64(system.Dev), system.Ino} //nolint:unconvert // it is narrower on macOS
}
