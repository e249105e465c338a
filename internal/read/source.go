package read

import (
	"io"

	"github.com/lakeqlgo/lakeql-go/internal/rows"
)

// Files returns the source of files, folders, patterns and URLs.
func Files(Settings, []string) rows.Source { return nil }

// Stream returns the source of a byte stream.
func Stream(Settings, io.Reader) rows.Source { return nil }
