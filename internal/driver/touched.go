package driver

import "github.com/lakeqlgo/lakeql-go/internal/rows"

// Toucher is a Table whose ledger can be brought up to date without a load.
type Toucher interface {
	// Touch gives the ledger's entries the sizes and versions of these files, where their digests are the same.
	// A rollback takes such an entry back with the load that made it.
	Touch(files []rows.File) Update
}
