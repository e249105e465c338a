//go:build !unix

package read

import "io/fs"

func inodeOf(fs.FileInfo) inode { return inode{} }
