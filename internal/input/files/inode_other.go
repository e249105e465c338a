//go:build !unix

package files

import "io/fs"

func inodeOf(fs.FileInfo) inode { return inode{} }
