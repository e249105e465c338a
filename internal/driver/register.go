package driver

import "context"

// Registrar is a Driver whose catalog can take in an Iceberg table that exists.
type Registrar interface {
	// Register refuses a name that is taken, and a file that is not fit to be a table's present version.
	// It resolves the name itself, as the catalog may not exist yet, and returns that too.
	Register(ctx context.Context, name Name, metadataFile string) (Name, Update, error)
}
